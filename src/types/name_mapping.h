/* Name mappings, which give field ids to the columns of data files that have none. */
#ifndef SERAC_TYPES_NAME_MAPPING_H
#define SERAC_TYPES_NAME_MAPPING_H

#include "base/json.h"
#include "types/schema.h"

/* A mapped field and those inside it. The root has neither an id nor names. */
typedef struct name_mapping {
    int32_t field_id; /* or FIELD_NO_ID */
    string_list names;
    LIST(struct name_mapping) fields;
} name_mapping;

/* Reads the value of the property schema.name-mapping.default. */
serac_status name_mapping_parse(arena *arena, const char *text, const name_mapping **mapping, serac_error *error);
void name_mapping_append_json(buffer *out, const name_mapping *mapping);

/* `previous`, which may be NULL, brought up to date with the struct `type`. A renamed field keeps its old names, new
 * fields are added, and a name that another field now has moves to that field. */
serac_status name_mapping_update(arena *arena, const name_mapping *previous, const data_type *type,
                                 const name_mapping **mapping, serac_error *error);

/* The field directly inside `parent` that has `name`, or NULL. `parent` may be NULL. */
const name_mapping *name_mapping_find(const name_mapping *parent, const char *name);

/* A copy of a file's row type with the mapping's ids, and FIELD_NO_ID where it has none. The children of lists and maps
 * are matched by position, whatever the file calls them. */
serac_status name_mapping_apply(arena *arena, const name_mapping *mapping, const data_type *file_type,
                                const data_type **mapped, serac_error *error);

#endif
