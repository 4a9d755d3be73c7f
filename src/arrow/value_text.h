/* Values as text, and text as values. */
#ifndef SERAC_ARROW_VALUE_TEXT_H
#define SERAC_ARROW_VALUE_TEXT_H

#include "arrow/value.h"

/* Appends a value as people read it: ISO 8601 dates and times with a fraction only when there is one, "+00:00" after a
 * timestamptz, UUIDs with dashes, other bytes in hexadecimal, nested values and variants as JSON, null as "null". */
void value_append_text(buffer *out, const data_type *type, const value *item);
/* Appends a value as JSON: booleans and finite numbers bare, structs and maps as objects, the rest as strings. */
void value_append_json(buffer *out, const data_type *type, const value *item);
/* value_append_text() cut to fit, for messages. */
short_text value_text(const data_type *type, const value *item);

/* Reads a primitive as value_append_text() writes it. A timestamp may also be a date alone, have a space for its "T",
 * lack seconds, or end in "Z" or an offset; without one, a timestamptz is in UTC. Text that would lose digits or does
 * not fit is SERAC_INVALID. The result may refer to `text` or to `arena`. */
serac_status value_parse(arena *arena, const data_type *type, slice text, value *item, serac_error *error);

#endif
