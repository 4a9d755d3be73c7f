/* The tables of function definitions, one for each file of this folder. */

/* Operators, numbers and aggregates. */
FUNCTION_TABLE(sql_comparison_functions)
FUNCTION_TABLE(sql_arithmetic_functions)
FUNCTION_TABLE(sql_logic_functions)
FUNCTION_TABLE(sql_conditional_functions)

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

/* The session. */
