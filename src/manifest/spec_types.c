/* Pairs partition specs with their types. */
#include "manifest/spec_types.h"

serac_status spec_types_init(arena *arena, const table_metadata *metadata, spec_types *specs, serac_error *error)
{
    *specs = (spec_types){0};
    for (size_t i = 0; i < metadata->specs.count; i++) {
        typed_spec typed = {.spec = metadata->specs.items[i]};
        TRY(table_metadata_partition_type(arena, metadata, typed.spec, &typed.type, error));
        TRY_ALLOC(list_push(arena, specs, typed), error);
    }
    return SERAC_OK;
}

serac_status spec_types_find(const spec_types *specs, int32_t spec_id, const typed_spec **found, serac_error *error)
{
    for (size_t i = 0; i < specs->count; i++) {
        *found = &specs->items[i];
        if ((*found)->spec->id == spec_id)
            return SERAC_OK;
    }
    return fail(error, SERAC_CORRUPT, "the table has no partition spec %" PRId32, spec_id);
}

bool partition_as_union(arena *arena, const table_metadata *metadata, const data_type *union_type,
                        const data_file *file, value *tuple)
{
    value *items = arena_new(arena, value, union_type->field_count);
    if (!items)
        return false;
    for (size_t i = 0; i < union_type->field_count; i++)
        items[i] = VALUE_NULL;
    const partition_spec *spec = table_metadata_spec(metadata, file->spec_id);
    for (size_t i = 0; i < file->partition_count; i++) {
        ptrdiff_t position = type_find_id(union_type, spec->fields[i].field_id);
        if (position >= 0 && union_type->fields[position].type->kind != TYPE_UNKNOWN)
            items[position] = file->partition[i];
    }
    *tuple = VALUE_NESTED(items, union_type->field_count);
    return true;
}
