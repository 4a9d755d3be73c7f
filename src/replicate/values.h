/* PostgreSQL's types as Iceberg's, and its values from the text of the log and the binary of COPY. */
#ifndef SERAC_REPLICATE_VALUES_H
#define SERAC_REPLICATE_VALUES_H

#include "arrow/value.h"

#define OID_TEXT 25
#define OID_VARCHAR 1043

/* For a type that is no domain, or for an array of it. A type whose every value Iceberg cannot hold becomes a string,
 * as PostgreSQL spells it. NULL when memory ran out. */
const data_type *source_type_of(arena *arena, int64_t oid, int64_t modifier, int64_t dimensions);
/* Whether source_read_binary() reads the type. */
bool source_type_is_binary(int64_t oid, const data_type *type);

/* The value may refer to the input and to `arena`. One that the type cannot hold is SERAC_INVALID. */
serac_status source_read_text(arena *arena, const data_type *type, slice text, value *item, serac_error *error);
serac_status source_read_binary(const data_type *type, slice bytes, value *item, serac_error *error);

#endif
