/* The tables of function definitions, one for each file of this folder. */

/* Operators, numbers and aggregates. */
FUNCTION_TABLE(sql_comparison_functions)
FUNCTION_TABLE(sql_arithmetic_functions)
FUNCTION_TABLE(sql_logic_functions)
FUNCTION_TABLE(sql_conditional_functions)

/* Text and documents. */

/* Times and collections. */

/* The session. */
