/* Schemas and types in the JSON of the spec's appendix C. */
#ifndef SERAC_TYPES_SCHEMA_JSON_H
#define SERAC_TYPES_SCHEMA_JSON_H

#include "base/json.h"
#include "types/schema.h"

/* A primitive or variant in the spec's spelling, such as "decimal(9, 2)" or "fixed[16]". Others are SERAC_UNSUPPORTED.
 */
serac_status type_parse(arena *arena, const char *text, const data_type **type, serac_error *error);

serac_status type_from_json(arena *arena, const json_t *json, const data_type **type, serac_error *error);
/* A missing "schema-id" is 0. */
serac_status schema_from_json(arena *arena, const json_t *json, const schema **result, serac_error *error);

/* Each gives NULL when memory ran out. */
json_t *schema_to_json(const schema *schema);

void schema_append_json(buffer *out, const schema *schema);

/* An array of field ids, which may be NULL, and back. */
serac_status field_ids_from_json(arena *arena, const json_t *array, const int32_t **ids, serac_error *error);
json_t *field_ids_to_json(const int32_t *ids, size_t count);

#endif
