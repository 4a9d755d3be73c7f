#include "commit/partition_types.h"

serac_status partition_types_get(partition_types *known, int32_t spec_id, const data_type **type, serac_error *error)
{
    const table_metadata *metadata = known->metadata;
    if (!known->types)
        TRY_ALLOC(known->types = arena_new(known->arena, const data_type *, metadata->specs.count), error);
    for (size_t i = 0; i < metadata->specs.count; i++) {
        if (metadata->specs.items[i]->id != spec_id)
            continue;
        if (!known->types[i])
            TRY(table_metadata_partition_type(known->arena, metadata, metadata->specs.items[i], &known->types[i],
                                              error));
        *type = known->types[i];
        return SERAC_OK;
    }
    return fail(error, SERAC_INVALID, "the table has no partition spec %" PRId32, spec_id);
}

serac_status partition_types_key(partition_types *known, const data_file *file, buffer *key, serac_error *error)
{
    const data_type *type;
    TRY(partition_types_get(known, file->spec_id, &type, error));
    key->size = 0;
    data_file_append_partition_key(key, type, file);
    return buffer_check(key, error);
}
