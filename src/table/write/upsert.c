/* Upsert by key. The source's keys are held in a hash map, which the table's key columns are probed against. A new row
 * must wait for its match when it takes something from the row that it replaces: the row id in version 3, and the
 * columns that the source lacks. A source that outgrows the memory budget is then matched a part at a time. */
#include "arrow/select.h"
#include "arrow/value_text.h"
#include "base/memory.h"
#include "data/read/reader.h"
#include "table/write/key_filter.h"
#include "table/write/partial_rows.h"
#include "table/write/row_change.h"
#include "types/metadata_columns.h"

#define NO_ROW_ID (-1)
/* In place of a row id: the source row has been written, with the other columns of its match. */
#define WRITTEN (-2)
/* The waiting rows of a partial source become one batch, whose offsets have 32 bits. */
#define MOST_PARTIAL_BYTES (UINT64_C(1) << 30)

typedef struct upsert_key {
    const schema_column *in_table;
    const schema_column *in_scan;
    key_filter values;
    vector *column; /* of the batch in hand */
} upsert_key;

typedef struct upsert {
    row_change change;
    bool prefers_merge_on_read;
    batch_stream *removed; /* or NULL */
    LIST(upsert_key) keys;
    const data_type *scan_type; /* the key columns and the kept ones, and then _file, _pos and _row_id */
    size_t scan_column_count;
    partial_rows partial;
    vector *source; /* all waiting rows, while those of a partial source are matched */
    bool planned;
    hash_map source_keys; /* one entry for each source row, with the row id that it takes */
    size_t matched_count; /* of those, how many have been matched and written */
    LIST(vector *) waiting;
    uint64_t waiting_bytes;
    uint64_t reserved; /* of those */
    buffer key;
} upsert;

static serac_status add_key(upsert *state, const schema_column *column, serac_error *error)
{
    type_kind kind = column->field->type->kind;
    if (column->repeated || kind >= TYPE_GEOMETRY || kind == TYPE_FLOAT || kind == TYPE_DOUBLE || kind == TYPE_UNKNOWN)
        return fail(error, SERAC_INVALID, "%s cannot be a key: it is %s %s", column->path,
                    column->repeated ? "inside a list or map, of" : "a", type_kind_name(kind));
    if (partial_rows_lack(&state->partial, column))
        return fail(error, SERAC_INVALID, "the rows to upsert lack the key column %s", column->path);
    arena *arena = &state->change.arena;
    upsert_key key = {column, .values = {arena, column->field->id, column->field->type}};
    TRY_ALLOC(list_push(arena, &state->keys, key), error);
    return SERAC_OK;
}

static serac_status choose_keys(upsert *state, const string_list *names, serac_error *error)
{
    const schema *schema = state->change.metadata->schema;
    bool named = names && names->count;
    for (size_t i = 0; i < (named ? names->count : schema->identifier_count); i++) {
        const schema_column *column = NULL;
        if (named)
            TRY(schema_resolve(schema, names->items[i], &column, error));
        TRY(add_key(state, named ? column : schema_find_id(schema, schema->identifier_ids[i]), error));
    }
    if (state->keys.count == 0)
        return fail(error, SERAC_INVALID, "an upsert needs key columns, and the table has no identifier fields");
    return SERAC_OK;
}

static serac_status choose_scan_type(upsert *state, serac_error *error)
{
    arena *arena = &state->change.arena;
    const field_id_list *kept = &state->partial.kept;
    size_t id_count = state->keys.count + kept->count;
    int32_t *ids;
    TRY_ALLOC(ids = arena_new(arena, int32_t, id_count), error);
    for (size_t i = 0; i < kept->count; i++)
        ids[state->keys.count + i] = kept->items[i];
    for (size_t i = 0; i < state->keys.count; i++)
        ids[i] = state->keys.items[i].values.field_id;
    const data_type *selected;
    const schema *indexed;
    TRY(type_select(arena, state->change.metadata->schema->type, ids, id_count, &selected, error));
    TRY(schema_new(arena, 0, selected, NULL, 0, &indexed, error));
    for (size_t i = 0; i < state->keys.count; i++)
        state->keys.items[i].in_scan = schema_find_id(indexed, ids[i]);

    size_t count = state->scan_column_count = selected->field_count;
    field *columns;
    TRY_ALLOC(columns = arena_new(arena, field, count + 3), error);
    memcpy(columns, selected->fields, count * sizeof *columns);
    metadata_column_by_id(FIELD_ID_FILE, &columns[count++]);
    metadata_column_by_id(FIELD_ID_POS, &columns[count++]);
    if (state->change.has_lineage)
        metadata_column_by_id(FIELD_ID_ROW_ID, &columns[count++]);
    TRY_ALLOC(state->scan_type = type_nested(arena, TYPE_STRUCT, columns, count), error);
    return SERAC_OK;
}

static serac_status take_key_columns(upsert *state, vector *batch, bool of_scan, serac_error *error)
{
    for (size_t i = 0; i < state->keys.count; i++) {
        upsert_key *key = &state->keys.items[i];
        const schema_column *place = of_scan ? key->in_scan : key->in_table;
        vector_release(key->column);
        key->column = NULL;
        TRY(vector_descend(batch, place->positions, place->depth, &key->column, error));
    }
    return SERAC_OK;
}

static serac_status make_key(upsert *state, size_t row, serac_error *error)
{
    state->key.size = 0;
    for (size_t i = 0; i < state->keys.count; i++) {
        value item = vector_primitive(state->keys.items[i].column, row);
        value_append_key(&state->key, state->keys.items[i].values.type, &item);
    }
    return buffer_check(&state->key, error);
}

/* ---- The table's side. */

/* `sources` gets, for each match in turn, the position of its source row among those that wait. */
static serac_status mark_matches(upsert *state, vector *batch, uint8_t *matches, uint32_t *sources, serac_error *error)
{
    TRY(take_key_columns(state, batch, true, error));
    const hash_entry *first_waiting = state->source_keys.entries.items + state->matched_count;
    for (size_t row = 0; row < batch->length; row++) {
        TRY(make_key(state, row, error));
        hash_entry *source = hash_map_find(&state->source_keys, buffer_slice(&state->key));
        if (!source || source < first_waiting)
            continue;
        bitmap_set(matches, row, true);
        *sources++ = (uint32_t)(source - first_waiting);
        if (state->source)
            source->number = WRITTEN;
        if (state->source || !state->change.has_lineage)
            continue;
        value row_id = vector_primitive(batch->children[state->scan_column_count + 2], row);
        if (!row_id.is_null)
            source->number = row_id.integer;
    }
    return SERAC_OK;
}

static serac_status write_updated(upsert *state, vector *matched, const uint32_t *sources, serac_error *error)
{
    vector *rows;
    TRY(partial_rows_update(&state->partial, state->source, sources, matched, state->scan_type, &rows, error));
    vector *row_ids = state->change.has_lineage ? matched->children[state->scan_column_count + 2] : NULL;
    serac_status status = row_change_write(&state->change, rows, row_ids, error);
    vector_release(rows);
    return status;
}

static serac_status delete_matches(void *argument, vector *batch, serac_error *error)
{
    upsert *state = argument;
    uint8_t *matches = memory_zeroed(bitmap_size(batch->length), 1);
    uint32_t *sources = memory_new(uint32_t, batch->length);
    vector *matched = NULL;
    serac_status status =
        matches && sources ? mark_matches(state, batch, matches, sources, error) : fail_no_memory(error);
    if (status == SERAC_OK)
        status = vector_filter(batch, matches, &matched, error);
    if (status == SERAC_OK)
        status = position_set_add(&state->change.deleted, matched->children[state->scan_column_count],
                                  matched->children[state->scan_column_count + 1], error);
    if (status == SERAC_OK && state->source && matched->length > 0)
        status = write_updated(state, matched, sources, error);
    vector_release(matched);
    memory_free(sources);
    memory_free(matches);
    return status;
}

static serac_status probe_table(upsert *state, serac_error *error)
{
    row_change *change = &state->change;
    read_options options = {.row_type = state->scan_type, .keep_dictionaries = true, .unordered = true};
    data_reader *reader;
    TRY(data_reader_new(change->table->io, change->metadata, &change->plan, &options, &reader, error));
    batch_stream *rows = NULL;
    serac_status status = data_reader_stream(reader, change->plan.tasks, change->plan.task_count, &rows, error);
    if (status == SERAC_OK)
        status = stream_for_each(rows, delete_matches, state, error);
    stream_close(rows);
    data_reader_free(reader);
    return status;
}

/* ---- The source's side. */

static serac_status write_waiting_batch(upsert *state, vector *batch, serac_error *error)
{
    vector *row_ids = vector_new(type_of(TYPE_LONG), batch->length, 0);
    serac_status status = row_ids && vector_add_validity(row_ids) ? SERAC_OK : fail_no_memory(error);
    if (status == SERAC_OK) {
        for (size_t row = 0; row < batch->length; row++) {
            int64_t row_id = state->source_keys.entries.items[state->matched_count++].number;
            ((int64_t *)row_ids->data)[row] = row_id;
            bitmap_set(row_ids->validity, row, row_id != NO_ROW_ID);
        }
        vector_count_nulls(row_ids);
        status = row_change_write(&state->change, batch, row_ids, error);
    }
    vector_release(row_ids);
    return status;
}

/* The rows of a partial source that matched none. */
static serac_status write_inserted(upsert *state, serac_error *error)
{
    uint8_t *is_new;
    TRY_ALLOC(is_new = memory_zeroed(bitmap_size(state->source->length), 1), error);
    for (size_t row = 0; row < state->source->length; row++)
        bitmap_set(is_new, row, state->source_keys.entries.items[state->matched_count++].number != WRITTEN);
    vector *rows = NULL;
    serac_status status = vector_filter(state->source, is_new, &rows, error);
    if (status == SERAC_OK && rows->length > 0)
        status = partial_rows_check_insert(&state->partial, error);
    if (status == SERAC_OK)
        status = row_change_write(&state->change, rows, NULL, error);
    vector_release(rows);
    memory_free(is_new);
    return status;
}

static void release_waiting(upsert *state)
{
    vector_release(state->source);
    state->source = NULL;
    for (; state->waiting.count > 0; state->waiting.count--)
        vector_release(state->waiting.items[state->waiting.count - 1]);
    context_unreserve(state->change.table->context, state->reserved);
    state->reserved = 0;
    state->waiting_bytes = 0;
}

/* The source's keys can prune the table only once all of them are known. */
static serac_status match_waiting(upsert *state, bool source_ended, serac_error *error)
{
    if (!state->planned) {
        const expression *filter = expression_constant(true);
        for (size_t i = 0; source_ended && i < state->keys.count; i++)
            filter =
                expression_and(&state->change.arena, filter, key_filter_finish(&state->keys.items[i].values, true));
        TRY_ALLOC(filter, error);
        TRY(row_change_plan(&state->change, filter, error));
        state->planned = true;
    }
    if (state->partial.kept.count > 0 && state->waiting.count > 0)
        TRY(vector_concat(state->partial.type, state->waiting.items, state->waiting.count, &state->source, error));
    if (state->matched_count < state->source_keys.entries.count)
        TRY(probe_table(state, error));
    if (state->source)
        TRY(write_inserted(state, error));
    for (size_t i = 0; !state->source && i < state->waiting.count; i++)
        TRY(write_waiting_batch(state, state->waiting.items[i], error));
    release_waiting(state);
    return SERAC_OK;
}

static serac_status fail_repeated_key(upsert *state, size_t row, serac_error *error)
{
    buffer text = {0};
    for (size_t i = 0; i < state->keys.count; i++) {
        const upsert_key *key = &state->keys.items[i];
        value item = vector_primitive(key->column, row);
        buffer_printf(&text, "%s%s = %s", i ? ", " : "", key->in_table->path, value_text(key->values.type, &item).text);
    }
    const char *shown;
    TRY_ALLOC(shown = buffer_finish(&text, &state->change.arena), error);
    return fail(error, SERAC_INVALID, "more than one row to upsert has the key %s", shown);
}

static serac_status take_keys(void *argument, vector *batch, serac_error *error)
{
    upsert *state = argument;
    TRY(context_check(state->change.table->context, error));
    TRY(take_key_columns(state, batch, false, error));
    for (size_t i = 0; i < state->keys.count; i++)
        TRY_ALLOC(key_filter_add(&state->keys.items[i].values, state->keys.items[i].column), error);
    for (size_t row = 0; row < batch->length; row++) {
        bool added;
        hash_entry *entry;
        TRY(make_key(state, row, error));
        TRY_ALLOC(entry = hash_map_insert(&state->source_keys, buffer_slice(&state->key), &added), error);
        if (!added)
            return fail_repeated_key(state, row, error);
        entry->number = NO_ROW_ID;
    }
    return SERAC_OK;
}

static serac_status take_batch(void *argument, vector *batch, serac_error *error)
{
    upsert *state = argument;
    serac_context *context = state->change.table->context;
    TRY(take_keys(state, batch, error));
    if (!state->change.has_lineage && state->partial.kept.count == 0)
        return row_change_write(&state->change, batch, NULL, error);

    TRY_ALLOC(list_push(&state->change.arena, &state->waiting, batch), error);
    size_t size = vector_memory(vector_retain(batch));
    state->waiting_bytes += size;
    if (context_reserve(context, size))
        state->reserved += size;
    uint64_t most = context_memory(context) / 4;
    if (state->partial.kept.count > 0)
        most = MIN(most / 2, MOST_PARTIAL_BYTES);
    return state->waiting_bytes < most ? SERAC_OK : match_waiting(state, false, error);
}

static serac_status run_upsert(upsert *state, batch_stream *rows, const string_list *keys, serac_error *error)
{
    state->change.merge_on_read |= state->prefers_merge_on_read && state->change.metadata->format_version >= 2;
    TRY(partial_rows_prepare(&state->change.arena, rows->type, state->change.metadata->schema->type, &state->partial,
                             error));
    TRY(choose_keys(state, keys, error));
    TRY(choose_scan_type(state, error));
    TRY(stream_for_each_conformed(rows, state->partial.type, take_batch, state, error));
    if (state->removed)
        TRY(stream_for_each(state->removed, take_keys, state, error));
    TRY(match_waiting(state, true, error));
    return row_change_finish(&state->change, error);
}

static serac_status upsert_rows(upsert state, serac_table *table, batch_stream *rows, const string_list *keys,
                                const write_target *target, write_result *result, serac_error *error)
{
    serac_status status = row_change_start(table, COMMAND_MERGE, target, &state.change, error);
    if (status == SERAC_OK)
        status = run_upsert(&state, rows, keys, error);
    if (result)
        *result = state.change.result;
    release_waiting(&state);
    for (size_t i = 0; i < state.keys.count; i++)
        vector_release(state.keys.items[i].column);
    hash_map_free(&state.source_keys);
    buffer_free(&state.key);
    row_change_free(&state.change);
    return status;
}

serac_status table_upsert(serac_table *table, batch_stream *rows, const string_list *keys, const write_target *target,
                          write_result *result, serac_error *error)
{
    return upsert_rows((upsert){0}, table, rows, keys, target, result, error);
}

serac_status table_apply_changes(serac_table *table, batch_stream *rows, batch_stream *removed, const string_list *keys,
                                 const write_target *target, write_result *result, serac_error *error)
{
    upsert state = {.prefers_merge_on_read = true, .removed = removed};
    return upsert_rows(state, table, rows, keys, target, result, error);
}
