/* Upsert by key. The source's keys are held in a hash map, which the table's key columns are probed against. A new row
 * must wait for its match when it takes something from the row that it replaces: the row id in version 3, and the
 * columns that the source lacks. When the keys and the waiting rows outgrow the memory budget, the source and the table
 * are both dealt into shares by key, and matched a share at a time. */
#include "arrow/batch_size.h"
#include "arrow/select.h"
#include "arrow/value_text.h"
#include "base/memory.h"
#include "data/read/reader.h"
#include "data/write/buffer/key_dealer.h"
#include "table/write/key_filter.h"
#include "table/write/partial_rows.h"
#include "table/write/row_change.h"
#include "types/metadata_columns.h"

#define NO_ROW_ID (-1)
/* In place of a row id: the source row has been written, with the other columns of its match. */
#define WRITTEN (-2)
/* The waiting rows of a partial source become one batch, whose offsets have 32 bits. */
#define MOST_PARTIAL_BYTES (UINT64_C(1) << 30)
/* About what an entry of a hash map takes besides its key, while the map grows. */
#define ENTRY_BYTES 96

typedef struct upsert_key {
    const schema_column *in_table;
    const schema_column *in_scan;
    key_filter values;
} upsert_key;

/* The shapes in which rows are matched. */
typedef enum row_shape {
    SOURCE_ROWS, /* that wait for their match */
    SOURCE_KEYS, /* of rows that are already written, and of those to remove */
    TABLE_ROWS,
    SHAPE_COUNT,
} row_shape;

typedef LIST(vector *) batch_list;

typedef struct upsert {
    row_change change;
    bool prefers_merge_on_read;
    batch_stream *removed; /* or NULL */
    LIST(upsert_key) keys;
    const data_type *key_type;
    const data_type *scan_type; /* the key columns and the kept ones, and then _file, _pos and _row_id */
    size_t scan_column_count;
    partial_rows partial;

    /* All of the source, or the share that is being matched. */
    batch_list held[TABLE_ROWS];
    uint64_t held_bytes;  /* with their hash map */
    uint64_t reserved;    /* of those */
    vector *source;       /* all waiting rows, while those of a partial source are matched */
    hash_map source_keys; /* one entry for each source row, the waiting ones first, with the row id that it takes */
    buffer key;

    /* Past the budget. */
    key_dealer dealer;
    row_shares *dealt[SHAPE_COUNT];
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

static serac_status choose_key_type(upsert *state, serac_error *error)
{
    field *columns;
    TRY_ALLOC(columns = arena_new(&state->change.arena, field, state->keys.count), error);
    for (size_t i = 0; i < state->keys.count; i++)
        columns[i] = *state->keys.items[i].in_table->field;
    TRY_ALLOC(state->key_type = type_nested(&state->change.arena, TYPE_STRUCT, columns, state->keys.count), error);
    return SERAC_OK;
}

static serac_status take_key_columns(const upsert *state, vector *batch, row_shape shape, vector **keys,
                                     serac_error *error)
{
    if (shape == SOURCE_KEYS)
        return vector_hand_over(SERAC_OK, vector_retain(batch), keys);
    vector *made = vector_new_batch(state->keys.count, batch->length);
    TRY_ALLOC(made, error);
    serac_status status = SERAC_OK;
    for (size_t i = 0; status == SERAC_OK && i < state->keys.count; i++) {
        const upsert_key *key = &state->keys.items[i];
        const schema_column *place = shape == TABLE_ROWS ? key->in_scan : key->in_table;
        status = vector_descend(batch, place->positions, place->depth, &made->children[i], error);
    }
    return vector_hand_over(status, made, keys);
}

static serac_status make_key(upsert *state, const vector *keys, size_t row, serac_error *error)
{
    return key_spell(state->key_type->fields, state->keys.count, keys, row, &state->key, error);
}

static serac_status deal(upsert *state, vector *batch, row_shape shape, serac_error *error)
{
    vector *keys;
    TRY(take_key_columns(state, batch, shape, &keys, error));
    join_side side = shape == TABLE_ROWS ? JOIN_PROBE : JOIN_BUILD;
    serac_status status = key_dealer_deal(&state->dealer, side, batch, keys, state->dealt[shape], error);
    vector_release(keys);
    return status;
}

/* ---- The table's side. */

/* `sources` gets, for each match in turn, the position of its source row among those that wait. */
static serac_status mark_matches(upsert *state, vector *batch, const vector *keys, uint8_t *matches, uint32_t *sources,
                                 serac_error *error)
{
    for (size_t row = 0; row < batch->length; row++) {
        TRY(make_key(state, keys, row, error));
        hash_entry *source = hash_map_find(&state->source_keys, buffer_slice(&state->key));
        if (!source)
            continue;
        bitmap_set(matches, row, true);
        *sources++ = (uint32_t)(source - state->source_keys.entries.items);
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
    vector *keys;
    TRY(take_key_columns(state, batch, TABLE_ROWS, &keys, error));
    uint8_t *matches = memory_zeroed(bitmap_size(batch->length), 1);
    uint32_t *sources = memory_new(uint32_t, batch->length);
    vector *matched = NULL;
    serac_status status =
        matches && sources ? mark_matches(state, batch, keys, matches, sources, error) : fail_no_memory(error);
    if (status == SERAC_OK)
        status = vector_filter(batch, matches, &matched, error);
    if (status == SERAC_OK)
        status = position_set_add(&state->change.deleted, matched->children[state->scan_column_count],
                                  matched->children[state->scan_column_count + 1], error);
    if (status == SERAC_OK && state->source && matched->length > 0)
        status = write_updated(state, matched, sources, error);
    vector_release(matched);
    vector_release(keys);
    memory_free(sources);
    memory_free(matches);
    return status;
}

static serac_status deal_table_rows(void *state, vector *batch, serac_error *error)
{
    return deal(state, batch, TABLE_ROWS, error);
}

static serac_status scan_table(upsert *state, batch_visitor *visit, serac_error *error)
{
    row_change *change = &state->change;
    read_options options = {.row_type = state->scan_type, .keep_dictionaries = true, .unordered = true};
    data_reader *reader;
    TRY(data_reader_new(change->table->io, change->metadata, &change->plan, &options, &reader, error));
    batch_stream *rows = NULL;
    serac_status status = data_reader_stream(reader, change->plan.tasks, change->plan.task_count, &rows, error);
    if (status == SERAC_OK)
        status = stream_for_each(rows, visit, state, error);
    stream_close(rows);
    data_reader_free(reader);
    return status;
}

/* ---- The source's side. */

static serac_status write_waiting_batch(upsert *state, vector *batch, const hash_entry *matches, serac_error *error)
{
    vector *row_ids = vector_new(type_of(TYPE_LONG), batch->length, 0);
    serac_status status = row_ids && vector_add_validity(row_ids) ? SERAC_OK : fail_no_memory(error);
    if (status == SERAC_OK) {
        for (size_t row = 0; row < batch->length; row++) {
            int64_t row_id = matches[row].number;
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
        bitmap_set(is_new, row, state->source_keys.entries.items[row].number != WRITTEN);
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

static serac_status write_waiting(upsert *state, serac_error *error)
{
    const batch_list *waiting = &state->held[SOURCE_ROWS];
    if (state->source)
        return write_inserted(state, error);
    for (size_t i = 0, row = 0; i < waiting->count; row += waiting->items[i++]->length)
        TRY(write_waiting_batch(state, waiting->items[i], state->source_keys.entries.items + row, error));
    return SERAC_OK;
}

static void release_held(upsert *state)
{
    vector_release(state->source);
    state->source = NULL;
    for (batch_list *held = state->held; held < state->held + COUNT_OF(state->held); held++) {
        while (held->count > 0)
            vector_release(held->items[--held->count]);
    }
    hash_map_free(&state->source_keys);
    state->source_keys = (hash_map){0};
    context_unreserve(state->change.table->context, state->reserved);
    state->reserved = state->held_bytes = 0;
}

static serac_status hold(upsert *state, vector *batch, row_shape shape, serac_error *error)
{
    TRY_ALLOC(list_push(&state->change.arena, &state->held[shape], batch), error);
    vector_retain(batch);
    return SERAC_OK;
}

static serac_status fail_repeated_key(upsert *state, const vector *keys, size_t row, serac_error *error)
{
    buffer text = {0};
    for (size_t i = 0; i < state->keys.count; i++) {
        const upsert_key *key = &state->keys.items[i];
        value item = vector_primitive(keys->children[i], row);
        buffer_printf(&text, "%s%s = %s", i ? ", " : "", key->in_table->path, value_text(key->values.type, &item).text);
    }
    const char *shown;
    TRY_ALLOC(shown = buffer_finish(&text, &state->change.arena), error);
    return fail(error, SERAC_INVALID, "more than one row to upsert has the key %s", shown);
}

static serac_status map_keys(upsert *state, const vector *keys, serac_error *error)
{
    TRY(context_check(state->change.table->context, error));
    for (size_t row = 0; row < keys->length; row++) {
        bool added;
        hash_entry *entry;
        TRY(make_key(state, keys, row, error));
        TRY_ALLOC(entry = hash_map_insert(&state->source_keys, buffer_slice(&state->key), &added), error);
        if (!added)
            return fail_repeated_key(state, keys, row, error);
        entry->number = NO_ROW_ID;
    }
    return SERAC_OK;
}

/* Makes the held rows ready for the table's. */
static serac_status map_held(upsert *state, serac_error *error)
{
    for (row_shape shape = SOURCE_ROWS; shape < TABLE_ROWS; shape++) {
        for (size_t i = 0; i < state->held[shape].count; i++) {
            vector *keys;
            TRY(take_key_columns(state, state->held[shape].items[i], shape, &keys, error));
            serac_status status = map_keys(state, keys, error);
            vector_release(keys);
            TRY(status);
        }
    }
    const batch_list *waiting = &state->held[SOURCE_ROWS];
    if (state->partial.kept.count == 0 || waiting->count == 0)
        return SERAC_OK;
    return vector_concat(state->partial.type, waiting->items, waiting->count, &state->source, error);
}

/* ---- Past the budget. */

static serac_status start_dealing(upsert *state, serac_error *error)
{
    serac_context *context = state->change.table->context;
    const data_type *types[SHAPE_COUNT] = {state->partial.type, state->key_type, state->scan_type};
    TRY(key_dealer_init(&state->dealer, context, state->key_type->fields, state->keys.count, error));
    for (size_t shape = 0; shape < SHAPE_COUNT; shape++)
        TRY(row_shares_new(context, types[shape], &state->dealt[shape], error));
    for (row_shape shape = SOURCE_ROWS; shape < TABLE_ROWS; shape++)
        for (size_t i = 0; i < state->held[shape].count; i++)
            TRY(deal(state, state->held[shape].items[i], shape, error));
    release_held(state);
    return SERAC_OK;
}

static serac_status hold_rows(void *state, vector *batch, serac_error *error)
{
    return hold(state, batch, SOURCE_ROWS, error);
}

static serac_status hold_keys(void *state, vector *batch, serac_error *error)
{
    return hold(state, batch, SOURCE_KEYS, error);
}

static serac_status match_shares(upsert *state, serac_error *error)
{
    TRY(row_shares_finish(state->dealt[SOURCE_ROWS], error));
    TRY(row_shares_finish(state->dealt[SOURCE_KEYS], error));
    TRY(scan_table(state, deal_table_rows, error));
    TRY(row_shares_finish(state->dealt[TABLE_ROWS], error));
    for (size_t share = 0; share < state->dealer.share_count; share++) {
        TRY(row_shares_visit(state->dealt[SOURCE_ROWS], share, hold_rows, state, error));
        TRY(row_shares_visit(state->dealt[SOURCE_KEYS], share, hold_keys, state, error));
        TRY(map_held(state, error));
        TRY(row_shares_visit(state->dealt[TABLE_ROWS], share, delete_matches, state, error));
        TRY(write_waiting(state, error));
        release_held(state);
    }
    return SERAC_OK;
}

/* ---- The whole. */

static serac_status keep_source(upsert *state, vector *batch, row_shape shape, const vector *keys, serac_error *error)
{
    serac_context *context = state->change.table->context;
    TRY(context_check(context, error));
    for (size_t i = 0; i < state->keys.count; i++)
        TRY_ALLOC(key_filter_add(&state->keys.items[i].values, keys->children[i]), error);
    if (state->dealer.share_count)
        return deal(state, batch, shape, error);
    TRY(hold(state, batch, shape, error));
    uint64_t size = vector_flat_size(batch) + vector_flat_size(keys) + batch->length * ENTRY_BYTES;
    state->held_bytes += size;
    if (context_reserve(context, size))
        state->reserved += size;
    uint64_t most = context_memory(context) / 4;
    if (state->partial.kept.count > 0)
        most = MIN(most / 2, MOST_PARTIAL_BYTES);
    return state->held_bytes < most ? SERAC_OK : start_dealing(state, error);
}

static serac_status take_source(upsert *state, vector *batch, bool waits, serac_error *error)
{
    vector *keys;
    TRY(take_key_columns(state, batch, SOURCE_ROWS, &keys, error));
    serac_status status = keep_source(state, waits ? batch : keys, waits ? SOURCE_ROWS : SOURCE_KEYS, keys, error);
    vector_release(keys);
    return status;
}

static serac_status take_removed(void *state, vector *batch, serac_error *error)
{
    return take_source(state, batch, false, error);
}

static serac_status take_batch(void *argument, vector *batch, serac_error *error)
{
    upsert *state = argument;
    bool waits = state->change.has_lineage || state->partial.kept.count > 0;
    TRY(take_source(state, batch, waits, error));
    return waits ? SERAC_OK : row_change_write(&state->change, batch, NULL, error);
}

static serac_status match_source(upsert *state, serac_error *error)
{
    const expression *filter = expression_constant(true);
    for (size_t i = 0; i < state->keys.count; i++)
        filter = expression_and(&state->change.arena, filter, key_filter_finish(&state->keys.items[i].values, true));
    TRY_ALLOC(filter, error);
    TRY(row_change_plan(&state->change, filter, error));
    if (state->dealer.share_count)
        return match_shares(state, error);
    TRY(map_held(state, error));
    if (state->source_keys.entries.count > 0)
        TRY(scan_table(state, delete_matches, error));
    return write_waiting(state, error);
}

static void release_source(upsert *state)
{
    release_held(state);
    for (size_t shape = 0; shape < SHAPE_COUNT; shape++) {
        row_shares_free(state->dealt[shape]);
        state->dealt[shape] = NULL;
    }
    key_dealer_free(&state->dealer);
}

static serac_status run_upsert(upsert *state, batch_stream *rows, const string_list *keys, serac_error *error)
{
    state->change.merge_on_read |= state->prefers_merge_on_read && state->change.metadata->format_version >= 2;
    TRY(partial_rows_prepare(&state->change.arena, rows->type, state->change.metadata->schema->type, &state->partial,
                             error));
    TRY(choose_keys(state, keys, error));
    TRY(choose_key_type(state, error));
    TRY(choose_scan_type(state, error));
    TRY(stream_for_each_conformed(rows, state->partial.type, take_batch, state, error));
    if (state->removed)
        TRY(stream_for_each(state->removed, take_removed, state, error));
    TRY(match_source(state, error));
    release_source(state);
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
    release_source(&state);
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
