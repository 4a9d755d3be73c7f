/* The tables of function definitions, one for each file of this folder. */

/* Operators, numbers and aggregates. */
FUNCTION_TABLE(sql_comparison_functions)
FUNCTION_TABLE(sql_arithmetic_functions)
FUNCTION_TABLE(sql_logic_functions)
FUNCTION_TABLE(sql_conditional_functions)
FUNCTION_TABLE(sql_sum_functions)
FUNCTION_TABLE(sql_selection_functions)
FUNCTION_TABLE(sql_cast_functions)
FUNCTION_TABLE(sql_sort_key_functions)
FUNCTION_TABLE(sql_rounding_functions)
FUNCTION_TABLE(sql_maths_functions)
FUNCTION_TABLE(sql_bit_functions)
FUNCTION_TABLE(sql_random_functions)
FUNCTION_TABLE(sql_window_functions)
FUNCTION_TABLE(sql_collecting_functions)
FUNCTION_TABLE(sql_statistic_functions)
FUNCTION_TABLE(sql_percentile_functions)
FUNCTION_TABLE(sql_histogram_functions)
FUNCTION_TABLE(sql_distinct_count_functions)

/* Text and documents. */
FUNCTION_TABLE(sql_substring_functions)
FUNCTION_TABLE(sql_string_functions)
FUNCTION_TABLE(sql_letter_case_functions)
FUNCTION_TABLE(sql_like_functions)
FUNCTION_TABLE(sql_regex_functions)
FUNCTION_TABLE(sql_encoding_functions)
FUNCTION_TABLE(sql_likeness_functions)
FUNCTION_TABLE(sql_url_functions)

/* Times and collections. */
FUNCTION_TABLE(sql_moment_conversion_functions)
FUNCTION_TABLE(sql_date_part_functions)
FUNCTION_TABLE(sql_calendar_step_functions)
FUNCTION_TABLE(sql_moment_constructor_functions)
FUNCTION_TABLE(sql_sequence_functions)
FUNCTION_TABLE(sql_array_functions)
FUNCTION_TABLE(sql_map_functions)
FUNCTION_TABLE(sql_generator_functions)
FUNCTION_TABLE(sql_collection_access_functions)
FUNCTION_TABLE(sql_lambda_functions)
FUNCTION_TABLE(sql_array_search_functions)
FUNCTION_TABLE(sql_transform_functions)

/* The session. */
