/* Expressions as SQL text. */
#ifndef SERAC_EXPR_TEXT_H
#define SERAC_EXPR_TEXT_H

#include "expr/expression.h"

/* What "double quotes" enclose. `Backticks` always enclose a name, and 'single quotes' a string. */
typedef enum double_quotes {
    QUOTES_ARE_NAMES,
    QUOTES_ARE_STRINGS,
} double_quotes;

/* Reads AND, OR, NOT, parentheses and predicates that hold one column against literals: comparisons (either way round,
 * with <=> and IS [NOT] DISTINCT FROM), [NOT] IN, [NOT] BETWEEN, IS [NOT] NULL, NAN, TRUE or FALSE, [NOT] LIKE
 * 'prefix%', isnan(), starts_with() and a boolean column alone. Literals are numbers, strings, TRUE, FALSE, NULL,
 * X'0A', and a string after DATE, TIME, TIMESTAMP, TIMESTAMPTZ or UUID. Anything else is SERAC_INVALID, with its place.
 * The unbound result does not refer to `text`. */
serac_status expression_parse(arena *arena, slice text, double_quotes quotes, const expression **filter,
                              serac_error *error);

/* Appends a filter, bound or not, for people to read. Long IN lists are cut short. */
void expression_append_text(buffer *out, const expression *filter);

#endif
