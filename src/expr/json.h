/* Converts expressions to and from the JSON of the REST protocol. That protocol has two-valued logic (not-eq matches a
 * null) and an unordered NaN, so both directions add the tests that are needed to match the same rows. */
#ifndef SERAC_EXPR_JSON_H
#define SERAC_EXPR_JSON_H

#include "base/json.h"
#include "expr/expression.h"

/* Reads either form, with terms or with references, and binds it to `row_type`. Malformed JSON is SERAC_INVALID; a
 * transform or a function of a column is SERAC_UNSUPPORTED. */
serac_status expression_from_json(arena *arena, const json_t *json, const data_type *row_type, const expression **bound,
                                  serac_error *error);

/* Writes a bound filter in the form with terms, which every version of the protocol reads. NULL when memory ran out. */
json_t *expression_to_json(const expression *bound);

#endif
