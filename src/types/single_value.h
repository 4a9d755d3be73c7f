/* The spec's appendix D: one value as bytes, for bounds, and as JSON, for defaults and REST messages. */
#ifndef SERAC_TYPES_SINGLE_VALUE_H
#define SERAC_TYPES_SINGLE_VALUE_H

#include "arrow/value.h"
#include "base/json.h"

/* Appends the bytes of a primitive that is not null. */
void single_value_append(buffer *out, const data_type *type, const value *item);

/* Reads a bound. The length decides how, so the 4 bytes of an int, float or date that was promoted are widened. The
 * bytes of the result point into `bytes`, and those of a fixed may be truncated. Returns false if no value has that
 * length and type, and the bound is then unknown. */
bool single_value_decode(const data_type *type, slice bytes, value *item);

/* JSON null is a null value. A field that a struct leaves out takes its default: its write default when `for_write`,
 * else its initial default. All is copied into `arena`. */
serac_status single_value_from_json(arena *arena, const data_type *type, const json_t *json, bool for_write,
                                    value *item, serac_error *error);
/* NULL when memory ran out. */
json_t *single_value_to_json(const data_type *type, const value *item);
/* The same for a field's default, where a struct leaves out the fields that hold their own defaults. */
json_t *default_to_json(const data_type *type, const value *item, bool for_write);

#endif
