/* Partition specs. Immutable, in an arena, and tied to no schema: fields name their sources by id. */
#ifndef SERAC_TYPES_PARTITION_SPEC_H
#define SERAC_TYPES_PARTITION_SPEC_H

#include "base/json.h"
#include "types/term.h"

#define PARTITION_FIRST_FIELD_ID 1000

typedef struct partition_field {
    int32_t source_id;
    int32_t field_id;
    const char *name;
    transform transform;
} partition_field;

typedef struct partition_spec {
    int32_t id;
    const partition_field *fields;
    size_t field_count;
    const char *json; /* as a metadata file holds it, with members that serac does not know; or NULL */
} partition_spec;

/* The spec of a new table: id 0, field ids from 1000, and Java's names, such as "shipped_month" and "id_bucket". */
serac_status partition_spec_bind(arena *arena, const term_list *terms, const schema *schema,
                                 const partition_spec **spec, serac_error *error);
/* The name of a field that was given none; NULL when memory ran out. Java puts the parameter in the names of fields
 * that are added later: "id_bucket_8". */
const char *partition_field_default_name(arena *arena, transform function, const char *column, bool with_parameter);
/* A deep copy under the id given; NULL when memory ran out. */
const partition_spec *partition_spec_copy(arena *arena, const partition_spec *from, int32_t id);

/* Refuses missing or unfit sources, repeated ids and names, and names that belong to another column. */
serac_status partition_spec_check(const partition_spec *spec, const schema *schema, serac_error *error);
/* Refuses two fields that one request should not add together, such as day(ts) and hour(ts). */
serac_status partition_fields_check_redundancy(const partition_field *a, const partition_field *b, serac_error *error);
/* Refuses, by name, a spec with an unknown transform. */
serac_status partition_spec_check_writable(const partition_spec *spec, serac_error *error);

/* Whether it has no fields but void ones. */
bool partition_spec_is_unpartitioned(const partition_spec *spec);
/* The same sources, transforms and names in the same order, whatever the ids. */
bool partition_spec_equivalent(const partition_spec *a, const partition_spec *b);
/* The highest field id, or 999. */
int32_t partition_spec_last_field_id(const partition_spec *spec);

/* One field of a partition tuple. `source` is NULL when the column is gone. */
field partition_field_result(const partition_field *member, const schema_column *source);

/* Appends "shipped_month=2024-06/region=a%2Fb" for a tuple of one value for each field. Very long values are
 * cut, so a path does not identify a partition. */
void partition_spec_append_path(buffer *out, const partition_spec *spec, const data_type *partition_type,
                                const value *tuple);
/* Appends "month(shipped), bucket(8, id)", without void fields. */
void partition_spec_append_text(buffer *out, const partition_spec *spec, const schema *schema);

/* Reads the object, or a bare array of fields, whose id is then 0. Missing field ids count from 1000. */
serac_status partition_spec_from_json(arena *arena, const json_t *json, const partition_spec **spec,
                                      serac_error *error);
/* The object, and the bare array that a manifest's header holds. NULL when memory ran out. */
json_t *partition_spec_to_json(const partition_spec *spec);
json_t *partition_fields_to_json(const partition_spec *spec);

#endif
