/* Keeping the properties that name columns in step with the schema. */
#include "base/text.h"
#include "metadata/evolve_steps.h"
#include "metadata/table_properties.h"

static const char *const column_prefixes[] = {
    METRICS_COLUMN_PREFIX,          BLOOM_FILTER_COLUMN_PREFIX, BLOOM_FILTER_FPP_COLUMN_PREFIX,
    BLOOM_FILTER_NDV_COLUMN_PREFIX, DICTIONARY_COLUMN_PREFIX,   PARQUET_STATS_COLUMN_PREFIX,
};

static serac_status follow_name_mapping(const evolution *steps, const schema *next, properties *set, serac_error *error)
{
    const name_mapping *mapping;
    TRY(table_metadata_name_mapping(steps->arena, steps->base, &mapping, error));
    if (!mapping)
        return SERAC_OK;
    TRY(name_mapping_update(steps->arena, mapping, next->type, &mapping, error));
    buffer json = {0};
    name_mapping_append_json(&json, mapping);
    const char *text = buffer_finish(&json, steps->arena);
    TRY_ALLOC(text && properties_set(steps->arena, set, table_property_name(PROPERTY_NAME_MAPPING), text), error);
    return SERAC_OK;
}

static serac_status follow_column(const evolution *steps, const schema *next, const property *setting,
                                  const char *prefix, string_list *removed, properties *set, serac_error *error)
{
    const schema_column *before = schema_find_name(steps->base->schema, setting->key + strlen(prefix));
    const schema_column *after = before ? schema_find_id(next, before->field->id) : NULL;
    if (!before || (after && strcmp(before->path, after->path) == 0))
        return SERAC_OK;
    TRY_ALLOC(list_push(steps->arena, removed, setting->key), error);
    if (!after)
        return SERAC_OK;
    const char *key = arena_printf(steps->arena, "%s%s", prefix, after->path);
    TRY_ALLOC(key && properties_set(steps->arena, set, key, setting->value), error);
    return SERAC_OK;
}

serac_status evolution_follow_columns(const evolution *steps, const schema *next, serac_error *error)
{
    string_list removed = {0};
    properties set = {0};
    for (size_t i = 0; i < steps->base->properties.count; i++) {
        const property *setting = &steps->base->properties.items[i];
        for (size_t j = 0; j < COUNT_OF(column_prefixes); j++)
            if (text_starts_with(setting->key, column_prefixes[j]))
                TRY(follow_column(steps, next, setting, column_prefixes[j], &removed, &set, error));
    }
    TRY(follow_name_mapping(steps, next, &set, error));
    if (removed.count)
        TRY(evolution_add(steps, (metadata_update){UPDATE_REMOVE_PROPERTIES, .keys = removed}, error));
    if (set.count)
        TRY(evolution_add(steps, (metadata_update){UPDATE_SET_PROPERTIES, .properties = set}, error));
    return SERAC_OK;
}
