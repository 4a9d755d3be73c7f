/* The inner loop of planning: most of a manifest's bytes are in these maps. Each is an array of key-value records. */
#include "manifest/metrics_decoder.h"

#include "base/memory.h"

static metrics_slot *add_other_slot(metrics_table *table, int32_t field_id)
{
    hash_entry *entry = hash_map_insert(&table->others, KEY_OF(field_id), NULL);
    if (entry && !entry->pointer)
        entry->pointer = arena_new(&table->memory, metrics_slot, 1);
    table->out_of_memory |= !entry || !entry->pointer;
    return entry ? entry->pointer : NULL;
}

serac_status metrics_table_select(metrics_table *table, const int32_t *field_ids, size_t count, serac_error *error)
{
    table->is_selective = true;
    for (size_t i = 0; i < count; i++) {
        int32_t id = field_ids[i];
        metrics_slot *slot = (uint32_t)id < DIRECT_FIELD_IDS ? &table->direct[id] : add_other_slot(table, id);
        TRY_ALLOC(slot, error);
        table->wanted_count += !slot->wanted;
        slot->wanted = true;
    }
    return SERAC_OK;
}

void metrics_table_free(metrics_table *table)
{
    memory_free(table->columns.items);
    hash_map_free(&table->others);
    arena_free(&table->memory);
}

static metrics_slot *find_other_slot(metrics_table *table, int32_t field_id)
{
    if (!table->is_selective)
        return add_other_slot(table, field_id);
    const hash_entry *entry = hash_map_find(&table->others, KEY_OF(field_id));
    return entry ? entry->pointer : NULL;
}

static void *claim_member(const metrics_map *map, metrics_slot *slot, int32_t field_id)
{
    metrics_table *table = map->table;
    if (slot->generation != table->generation) {
        if (!list_push(NULL, &table->columns, COLUMN_METRICS_UNKNOWN(field_id))) {
            table->out_of_memory = true;
            return NULL;
        }
        slot->generation = table->generation;
        slot->position = (uint32_t)table->columns.count - 1;
    }
    return (char *)&table->columns.items[slot->position] + map->offset;
}

/* Where the map's value for a column goes, or NULL when the column is not wanted. */
static inline void *find_member(const metrics_map *map, int64_t key)
{
    metrics_table *table = map->table;
    metrics_slot *slot = (uint64_t)key < DIRECT_FIELD_IDS ? &table->direct[key] : find_other_slot(table, (int32_t)key);
    if (!slot || (table->is_selective && !slot->wanted))
        return NULL;
    return claim_member(map, slot, (int32_t)key);
}

/* Once every wanted column was seen, the rest of the map is skipped in bulk. */
static bool decode_counts(cursor *outer, const avro_type *type, void *member)
{
    (void)type;
    metrics_map *map = member;
    map->was_written = true;
    size_t missing = map->table->is_selective ? map->table->wanted_count : SIZE_MAX;
    for (;;) {
        size_t count;
        if (!avro_read_item_count(outer, &count))
            return false;
        if (count == 0)
            return true;
        cursor in = *outer;
        for (; count > 0 && missing > 0; count--) {
            int64_t key;
            int64_t number;
            if (!avro_read_long(&in, &key) || !avro_read_long(&in, &number))
                return false;
            int64_t *into = find_member(map, key);
            if (into) {
                *into = MAX(number, MANIFEST_NULL);
                missing--;
            }
        }
        *outer = in;
        if (count > 0 && !avro_skip_varints(outer, 2 * count))
            return false;
    }
}

/* A key and a size of one byte each are by far the commonest. */
static bool skip_bounds(cursor *outer, size_t count)
{
    cursor in = *outer;
    for (; count > 0; count--) {
        int64_t key;
        slice bytes;
        if (cursor_remaining(&in) > 2 + 63 && (in.at[0] & 0x80) == 0 && (in.at[1] & 0x81) == 0)
            in.at += 2 + in.at[1] / 2;
        else if (!avro_read_long(&in, &key) || !avro_read_bytes(&in, &bytes))
            return false;
    }
    *outer = in;
    return true;
}

static bool decode_bounds(cursor *in, const avro_type *type, void *member)
{
    (void)type;
    metrics_map *map = member;
    map->was_written = true;
    size_t missing = map->table->is_selective ? map->table->wanted_count : SIZE_MAX;
    for (;;) {
        size_t count;
        if (!avro_read_item_count(in, &count))
            return false;
        if (count == 0)
            return true;
        for (; count > 0 && missing > 0; count--) {
            int64_t key;
            slice bytes;
            if (!avro_read_long(in, &key) || !avro_read_bytes(in, &bytes))
                return false;
            slice *into = find_member(map, key);
            if (into) {
                *into = bytes;
                missing--;
            }
        }
        if (count > 0 && !skip_bounds(in, count))
            return false;
    }
}

static bool is_map_of(const avro_type *type, const avro_decoder *values)
{
    const avro_type *pair = type->kind == AVRO_ARRAY ? type->fields[0].type : NULL;
    return pair && pair->kind == AVRO_RECORD && pair->field_count == 2 &&
           avro_int32_decoder.accepts(pair->fields[0].type) && values->accepts(pair->fields[1].type);
}

static bool is_count_map(const avro_type *type)
{
    return is_map_of(type, &avro_int64_decoder);
}

static bool is_bound_map(const avro_type *type)
{
    return is_map_of(type, &avro_bytes_decoder);
}

const avro_decoder count_map_decoder = {is_count_map, decode_counts};
const avro_decoder bound_map_decoder = {is_bound_map, decode_bounds};
