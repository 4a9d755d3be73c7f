/* The tables of function definitions, one for each file of this folder. */

/* Operators, numbers and aggregates. */

/* Text and documents. */

/* Times and collections. */

/* The session. */
