/* Matching Java's regular expressions, with PCRE2. One thread uses a compiled expression. */
#ifndef SERAC_SQL_FUNCTIONS_TEXT_REGEX_H
#define SERAC_SQL_FUNCTIONS_TEXT_REGEX_H

#include "sql/functions/text/compiled.h"

typedef struct regex regex;

/* Steps through the matches in a text, as Java's Matcher.find() does. */
typedef struct regex_search {
    regex *pattern;
    slice text; /* valid UTF-8 */
    bool is_found;
    size_t start; /* of the latest match */
    size_t end;
} regex_search;

/* `position` is that of the argument that gives the pattern: see sql_compile_argument(). */
serac_status regex_start(const sql_row *row, size_t position, slice pattern, slice text, regex_search *search,
                         serac_error *error);
/* Sets `is_found`. Once that is false, the search is over. */
serac_status regex_find(regex_search *search, serac_error *error);

/* The names of the groups from the first on, with NULL for those that have none. */
const string_list *regex_groups(const regex_search *search);
/* A group of the latest match, which is empty if it took no part. Group 0 is the whole match. */
slice regex_group(const regex_search *search, size_t group);

#endif
