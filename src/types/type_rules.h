/* What the spec allows of types in each format version. */
#ifndef SERAC_TYPES_TYPE_RULES_H
#define SERAC_TYPES_TYPE_RULES_H

#include "types/schema.h"

/* Whether `to` is `from`, or a promotion of it that tables of `format_version` allow. Nested types never are. */
bool type_can_promote(const data_type *from, const data_type *to, int32_t format_version);
/* The same, but says why not: "a decimal's precision can only grow". */
serac_status type_check_promotion(const data_type *from, const data_type *to, int32_t format_version,
                                  serac_error *error);

/* The lowest format version that can hold a type, with the fields and initial defaults inside it: 1 or 3. */
int32_t type_format_version(const data_type *type);

/* Refuses, by column, what a new schema of a table may not have: types and defaults of a later format version, reserved
 * ids, defaults on types that have none, and a required unknown. */
serac_status schema_check_version(const schema *schema, int32_t format_version, serac_error *error);

#endif
