#include "ingest/checkpoint.h"

#include "base/memory.h"
#include "metadata/evolve.h"

#define OFFSETS_PROPERTY_PREFIX "serac.ingest.offsets."

static serac_status read_offsets(arena *arena, const table_metadata *table, const char *key, partition_offsets *offsets,
                                 serac_error *error)
{
    json_t *array;
    slice text = slice_from_string(properties_get(&table->properties, key, "[]"));
    TRY(error_prefix(error, json_parse(text, &array, error), "the property %s", key));
    offsets->count = 0;
    bool allocated = offsets_extend(arena, offsets, json_array_size(array));
    bool valid = json_is_array(array);
    for (size_t i = 0; i < offsets->count; i++) {
        offsets->items[i] = json_integer_value(json_array_get(array, i));
        valid = valid && json_is_integer(json_array_get(array, i)) && offsets->items[i] >= 0;
    }
    json_decref(array);
    TRY_ALLOC(allocated, error);
    return valid ? SERAC_OK : fail(error, SERAC_CORRUPT, "the property %s must be an array of offsets", key);
}

serac_status checkpoint_init(checkpoint *position, const char *topic, serac_error *error)
{
    *position = (checkpoint){memory_printf(OFFSETS_PROPERTY_PREFIX "%s", topic)};
    TRY_ALLOC(position->key, error);
    return SERAC_OK;
}

serac_status checkpoint_load(checkpoint *position, const table_metadata *table, serac_error *error)
{
    position->overtaken = false;
    return read_offsets(NULL, table, position->key, &position->stored, error);
}

serac_status checkpoint_settle(checkpoint *position, serac_error *error)
{
    const partition_offsets *reached = position->reached;
    TRY_ALLOC(offsets_extend(NULL, &position->stored, reached->count), error);
    for (size_t i = 0; i < reached->count; i++)
        position->stored.items[i] = MAX(position->stored.items[i], reached->items[i]);
    return SERAC_OK;
}

void checkpoint_free(checkpoint *position)
{
    memory_free(position->key);
    memory_free(position->stored.items);
}

serac_status checkpoint_text(checkpoint *position, arena *arena, const table_metadata *table, const char **text,
                             serac_error *error)
{
    partition_offsets current = {0};
    TRY(read_offsets(arena, table, position->key, &current, error));
    TRY_ALLOC(offsets_extend(arena, &current, position->reached->count), error);
    for (size_t i = 0; i < position->reached->count; i++) {
        if (position->reached->items[i] == 0)
            continue;
        position->overtaken = current.items[i] != offset_of_partition(&position->stored, i);
        if (position->overtaken)
            return fail(error, SERAC_CONFLICT, "another ingest has committed records of partition %zu", i);
        current.items[i] = position->reached->items[i];
    }
    buffer array = {0};
    buffer_append_byte(&array, '[');
    for (size_t i = 0; i < current.count; i++)
        buffer_printf(&array, "%s%" PRId64, i > 0 ? "," : "", current.items[i]);
    buffer_append_byte(&array, ']');
    TRY_ALLOC(*text = buffer_finish(&array, arena), error);
    return SERAC_OK;
}

serac_status checkpoint_action(void *argument, arena *arena, const table_metadata *base, metadata_changes *changes,
                               serac_error *error)
{
    checkpoint *position = argument;
    const char *text;
    TRY(checkpoint_text(position, arena, base, &text, error));
    properties *updated = arena_new(arena, properties, 1);
    TRY_ALLOC(updated && properties_set(arena, updated, position->key, text), error);
    return evolve_properties(arena, base, updated, NULL, changes, error);
}
