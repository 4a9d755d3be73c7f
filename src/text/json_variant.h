/* From parsed JSON to a variant. */
#ifndef SERAC_TEXT_JSON_VARIANT_H
#define SERAC_TEXT_JSON_VARIANT_H

#include "arrow/value.h"
#include "text/json_tape.h"

/* Numbers become what Spark's parse_json() makes of them: the narrowest integer, else a decimal with every digit, else
 * a double. An object that repeats a key is SERAC_INVALID. The value lives in `arena`. */
serac_status json_to_variant(arena *arena, const tape_node *node, value *item, serac_error *error);

#endif
