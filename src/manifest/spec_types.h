/* Each partition spec of a table with the struct of its tuples, worked out once. */
#ifndef SERAC_MANIFEST_SPEC_TYPES_H
#define SERAC_MANIFEST_SPEC_TYPES_H

#include "manifest/data_file.h"
#include "metadata/table_metadata.h"

typedef struct typed_spec {
    const partition_spec *spec;
    const data_type *type;
} typed_spec;

/* In the order of the metadata's specs. */
typedef LIST(typed_spec) spec_types;

/* The result is in `arena` and refers to `metadata`. */
serac_status spec_types_init(arena *arena, const table_metadata *metadata, spec_types *specs, serac_error *error);
/* An id that the table does not list is SERAC_CORRUPT. */
serac_status spec_types_find(const spec_types *specs, int32_t spec_id, const typed_spec **found, serac_error *error);

/* A file's tuple as a struct of the union of the table's specs; false when memory ran out. It refers to the file. */
bool partition_as_union(arena *arena, const table_metadata *metadata, const data_type *union_type,
                        const data_file *file, value *tuple);

#endif
