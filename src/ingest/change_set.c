#include "ingest/change_set.h"

#include "base/calendar.h"
#include "base/memory.h"
#include "base/text.h"
#include "ingest/json_value.h"

static const data_type text_type = {TYPE_STRING};
static const field dead_letter_columns[] = {
    {1, "rejected_at", &(const data_type){TYPE_TIMESTAMPTZ}},
    {2, "topic", &text_type},
    {3, "partition", &(const data_type){TYPE_INT}},
    {4, "offset", &(const data_type){TYPE_LONG}},
    {5, "reason", &text_type},
    {6, "record", &text_type},
    {7, "record_bytes", &(const data_type){TYPE_BINARY}},
};
const data_type dead_letter_type = {TYPE_STRUCT, .fields = dead_letter_columns,
                                    .field_count = COUNT_OF(dead_letter_columns)};

static serac_status find_keys(change_set *changes, serac_error *error)
{
    const schema *current = changes->fitted_to->schema;
    const string_list *named = &changes->options->keys;
    for (size_t i = 0; i < (named->count ? named->count : current->identifier_count); i++) {
        const schema_column *column = named->count ? NULL : schema_find_id(current, current->identifier_ids[i]);
        if (named->count)
            TRY(schema_resolve(current, named->items[i], &column, error));
        if (column->repeated)
            return fail(error, SERAC_INVALID, "%s cannot be a key: it is inside a list or map", column->path);
        TRY_ALLOC(list_push(&changes->arena, &changes->keys, column), error);
    }
    return SERAC_OK;
}

static serac_status prepare(change_set *changes, serac_error *error)
{
    static const key_columns no_keys;
    TRY(find_keys(changes, error));
    TRY_ALLOC(changes->cells = arena_new(&changes->arena, value, 2 * changes->fitted_to->schema->type->field_count),
              error);
    TRY(pending_init(&changes->rows, changes->fitted_to->schema->type, &changes->keys, error));
    return pending_init(&changes->rejected, &dead_letter_type, &no_keys, error);
}

serac_status change_set_new(const table_metadata *table, const ingest_options *options, change_set **changes,
                            serac_error *error)
{
    change_set *made = memory_new(change_set, 1);
    TRY_ALLOC(made, error);
    *made = (change_set){options, table_metadata_retain(table)};
    serac_status status = prepare(made, error);
    if (status == SERAC_OK)
        *changes = made;
    else
        change_set_free(made);
    return status;
}

void change_set_free(change_set *changes)
{
    if (!changes)
        return;
    pending_free(&changes->rows);
    pending_free(&changes->rejected);
    memory_free(changes->reached.items);
    arena_free(&changes->arena);
    table_metadata_release(changes->fitted_to);
    memory_free(changes);
}

static serac_status read_row(const change_set *changes, const json_reading *reading, const tape_node *node,
                             value *cells, serac_error *error)
{
    TRY(json_to_fields(reading, node, changes->rows.open.type, cells, error));
    for (size_t i = 0; i < changes->keys.count; i++) {
        if (pending_key_value(cells, changes->keys.items[i]).is_null)
            return fail(error, SERAC_INVALID, "the key column %s is null or missing", changes->keys.items[i]->path);
    }
    return SERAC_OK;
}

serac_status change_set_add(change_set *changes, arena *scratch, const record_change *change, serac_error *error)
{
    if (change->needs_key && changes->keys.count == 0)
        return fail(error, SERAC_INVALID, "the record changes or deletes a row, which needs --key");
    json_reading reading = {scratch, changes->options->epoch_unit, change->from_avro};
    value *row = changes->cells;
    if (change->row)
        TRY(read_row(changes, &reading, change->row, row, error));
    value *removed = row + changes->rows.open.child_count;
    reading.partial = true;
    if (change->removed)
        TRY(read_row(changes, &reading, change->removed, removed, error));
    return pending_change(&changes->rows, change->removed ? removed : NULL, change->row ? row : NULL, NULL, error);
}

serac_status change_set_reject(change_set *changes, const char *topic, const source_record *record, const char *reason,
                               serac_error *error)
{
    slice bytes = record->value.data ? record->value : record->key;
    bool is_text = !registry_frames(bytes) && utf8_is_valid(bytes);
    /* A message can be cut in the middle of a character. */
    slice whole_reason = slice_from_string(reason);
    while (!utf8_is_valid(whole_reason))
        whole_reason.size--;
    value cells[] = {VALUE_INTEGER(clock_now_ms() * 1000),
                     value_from_string(topic),
                     topic ? VALUE_INTEGER(record->partition) : VALUE_NULL,
                     VALUE_INTEGER(record->offset),
                     VALUE_BYTES(whole_reason),
                     is_text ? VALUE_BYTES(bytes) : VALUE_NULL,
                     is_text ? VALUE_NULL : VALUE_BYTES(bytes)};
    return pending_change(&changes->rejected, NULL, cells, NULL, error);
}

serac_status change_set_reach(change_set *changes, const source_record *record, serac_error *error)
{
    TRY_ALLOC(offsets_extend(NULL, &changes->reached, (size_t)record->partition + 1), error);
    changes->reached.items[record->partition] = record->offset + 1;
    return SERAC_OK;
}

serac_status change_set_check_keys(const change_set *changes, const schema *later, serac_error *error)
{
    for (size_t i = 0; i < changes->keys.count; i++) {
        const schema_column *was = changes->keys.items[i];
        const schema_column *now = schema_find_id(later, was->field->id);
        if (!now || now->field->type->kind != was->field->type->kind || now->depth != was->depth ||
            memcmp(now->positions, was->positions, was->depth * sizeof *was->positions) != 0)
            return fail(error, SERAC_CONFLICT, "the key column %s was moved or changed while records waited",
                        was->path);
    }
    return SERAC_OK;
}
