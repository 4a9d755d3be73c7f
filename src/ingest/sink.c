#include "ingest/sink.h"

#include "base/calendar.h"
#include "base/text.h"
#include "ingest/json_value.h"
#include "metadata/evolve.h"
#include "table/compact.h"
#include "table/write.h"

/* Files are merged in tiers, so that a row is rewritten a few times however long the ingest runs: after every TIER
 * commits their files, after every TIER of those merges their results, and so on. */
#define TIER 16
#define LARGEST_TIER_FILE ((int64_t)64 << 20)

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
static const data_type dead_letter_type = {TYPE_STRUCT, .fields = dead_letter_columns,
                                           .field_count = COUNT_OF(dead_letter_columns)};

static serac_status create_table(serac_catalog *catalog, table_name name, const data_type *type, arena *scratch,
                                 serac_table **table, serac_error *error)
{
    table_definition definition = {0};
    TRY(table_definition_bind(scratch, type, NULL, NULL, &definition, error));
    /* Otherwise a metadata file would be left for every commit. */
    TRY_ALLOC(properties_set(scratch, &definition.properties, "write.metadata.delete-after-commit.enabled", "true"),
              error);
    TRY(catalog_ensure_namespace(catalog, name.space, error));
    serac_status status = table_create(catalog, name, &definition, table, error);
    return status == SERAC_EXISTS ? table_open(catalog, name, table, error) : status;
}

static serac_status open_table(serac_catalog *catalog, table_name name, const data_type *new_type, serac_table **table,
                               serac_error *error)
{
    serac_status status = table_open(catalog, name, table, error);
    if (status != SERAC_NOT_FOUND || !new_type)
        return status;
    arena scratch = {0};
    status = create_table(catalog, name, new_type, &scratch, table, error);
    arena_free(&scratch);
    return status;
}

serac_status sink_open(table_sink *sink, table_name name, const data_type *new_type, serac_error *error)
{
    TRY(open_table(sink->catalog, name, new_type, &sink->table, error));
    if (sink->options->dead_letter)
        TRY(open_table(sink->catalog, *sink->options->dead_letter, &dead_letter_type, &sink->dead_letter, error));
    return sink_restart(sink, error);
}

static void forget_pending(table_sink *sink)
{
    pending_free(&sink->rows);
    pending_free(&sink->rejected);
    arena_free(&sink->arena);
    table_metadata_release(sink->fitted_to);
    sink->fitted_to = NULL;
    sink->keys = (key_columns){0};
    sink->key_names = (string_list){0};
}

void sink_free(table_sink *sink)
{
    forget_pending(sink);
    serac_table_close(sink->table);
    serac_table_close(sink->dead_letter);
    checkpoint_free(&sink->position);
}

static serac_status find_keys(table_sink *sink, serac_error *error)
{
    const schema *current = sink->fitted_to->schema;
    const string_list *named = &sink->options->keys;
    for (size_t i = 0; i < (named->count ? named->count : current->identifier_count); i++) {
        const schema_column *column = named->count ? NULL : schema_find_id(current, current->identifier_ids[i]);
        if (named->count)
            TRY(schema_resolve(current, named->items[i], &column, error));
        if (column->repeated)
            return fail(error, SERAC_INVALID, "%s cannot be a key: it is inside a list or map", column->path);
        TRY_ALLOC(list_push(&sink->arena, &sink->keys, column), error);
        TRY_ALLOC(list_push(&sink->arena, &sink->key_names, column->path), error);
    }
    return SERAC_OK;
}

serac_status sink_restart(table_sink *sink, serac_error *error)
{
    static const key_columns no_keys;
    forget_pending(sink);
    sink->fitted_to = table_metadata_retain(sink->table->metadata);
    if (sink->topic)
        TRY_ALLOC(sink->position.key = arena_printf(&sink->arena, OFFSETS_PROPERTY_PREFIX "%s", sink->topic), error);
    TRY(find_keys(sink, error));
    TRY(pending_init(&sink->rows, sink->fitted_to->schema->type, &sink->keys, error));
    return pending_init(&sink->rejected, &dead_letter_type, &no_keys, error);
}

static serac_status check_key(const table_sink *sink, value row, serac_error *error)
{
    for (size_t i = 0; i < sink->keys.count; i++) {
        if (pending_key_value(row, sink->keys.items[i]).is_null)
            return fail(error, SERAC_INVALID, "the key column %s is null or missing", sink->keys.items[i]->path);
    }
    return SERAC_OK;
}

serac_status sink_add(table_sink *sink, arena *scratch, const record_change *change, serac_error *error)
{
    if (change->needs_key && sink->keys.count == 0)
        return fail(error, SERAC_INVALID, "the record changes or deletes a row, which needs --key");
    const tape_node *nodes[] = {change->removed, change->row};
    value rows[COUNT_OF(nodes)];
    for (size_t i = 0; i < COUNT_OF(nodes); i++) {
        json_reading reading = {scratch, sink->options->epoch_unit, change->from_avro, .partial = i == 0};
        if (!nodes[i])
            continue;
        TRY(json_to_value(&reading, nodes[i], sink->fitted_to->schema->type, &rows[i], error));
        TRY(check_key(sink, rows[i], error));
    }
    for (size_t i = 0; i < COUNT_OF(nodes); i++) {
        if (nodes[i])
            TRY(pending_add(&sink->rows, rows[i], i == 0, error));
    }
    return SERAC_OK;
}

serac_status sink_reject(table_sink *sink, const source_record *record, const char *reason, serac_error *error)
{
    slice bytes = record->value.data ? record->value : record->key;
    bool is_text = !registry_frames(bytes) && utf8_is_valid(bytes);
    /* A message can be cut in the middle of a character. */
    slice whole_reason = slice_from_string(reason);
    while (!utf8_is_valid(whole_reason))
        whole_reason.size--;
    value cells[] = {VALUE_INTEGER(clock_now_ms() * 1000),
                     value_from_string(sink->topic),
                     sink->topic ? VALUE_INTEGER(record->partition) : VALUE_NULL,
                     VALUE_INTEGER(record->offset),
                     VALUE_BYTES(whole_reason),
                     is_text ? VALUE_BYTES(bytes) : VALUE_NULL,
                     is_text ? VALUE_NULL : VALUE_BYTES(bytes)};
    return pending_add(&sink->rejected, VALUE_NESTED(cells, COUNT_OF(cells)), false, error);
}

static serac_status add_columns(void *argument, arena *arena, const table_metadata *base, metadata_changes *changes,
                                serac_error *error)
{
    const record_change *change = argument;
    const data_type *type = change->row_type ? change->row_type : base->schema->type;
    const tape_node *nodes[] = {change->removed, change->row};
    for (size_t i = 0; i < COUNT_OF(nodes) && !change->row_type; i++) {
        if (nodes[i])
            TRY(json_extend_type(arena, nodes[i], type, false, &type, error));
    }
    return evolve_schema_union(arena, base, type, changes, error);
}

serac_status sink_evolve(table_sink *sink, const record_change *change, serac_error *error)
{
    TRY(table_commit_action(sink->table, add_columns, (void *)change, error));
    return sink_restart(sink, error);
}

/* A commit always makes a snapshot: on a REST catalog, that is what makes two commits of the same offsets conflict. */
static serac_status write_pending(table_sink *sink, pending_rows *pending, serac_table *table,
                                  const write_target *target, write_result *result, serac_error *error)
{
    batch_stream *rows;
    batch_stream *removed = NULL;
    TRY(pending_stream(pending, false, &rows, error));
    serac_status status = pending_stream(pending, true, &removed, error);
    if (status == SERAC_OK && pending->keys->count > 0)
        status = table_apply_changes(table, rows, removed, &sink->key_names, target, result, error);
    else if (status == SERAC_OK)
        status = table_append(table, rows, target, result, error);
    stream_close(removed);
    stream_close(rows);
    if (status != SERAC_OK || result->snapshot_id != SNAPSHOT_NONE)
        return status;
    snapshot_change nothing = {.kind = CHANGE_APPEND, .summary = target->summary};
    return table_commit_snapshot(table, &nothing, &result->snapshot_id, error);
}

static serac_status commit_pending(table_sink *sink, write_result *result, serac_error *error)
{
    write_target target = {0};
    TRY(table_refresh(sink->table, error));
    TRY(table_begin(sink->table, error));
    if (sink->topic) {
        const char *offsets;
        TRY(checkpoint_text(&sink->position, &sink->arena, sink->table->metadata, &offsets, error));
        TRY_ALLOC(properties_set(&sink->arena, &target.summary, sink->position.key, offsets), error);
        TRY(transaction_add_action(sink->table->transaction, checkpoint_action, &sink->position, error));
    }
    TRY(write_pending(sink, &sink->rows, sink->table, &target, result, error));
    serac_table *tables[] = {sink->table, sink->dead_letter};
    if (sink->rejected.count == 0)
        return tables_commit(tables, 1, error);
    TRY(table_begin(sink->dead_letter, error));
    TRY(write_pending(sink, &sink->rejected, sink->dead_letter, &target, &(write_result){0}, error));
    return tables_commit(tables, COUNT_OF(tables), error);
}

serac_status sink_commit(table_sink *sink, int64_t *snapshot_id, serac_error *error)
{
    write_result result;
    serac_status status = commit_pending(sink, &result, error);
    table_rollback(sink->table);
    if (sink->dead_letter)
        table_rollback(sink->dead_letter);
    TRY(status);
    *snapshot_id = result.snapshot_id;
    sink->commit_count++;
    sink->bytes_written = result.bytes_written;
    TRY(checkpoint_settle(&sink->position, error));
    return sink_restart(sink, error);
}

serac_status sink_compact(table_sink *sink, serac_error *error)
{
    if (sink->commit_count % TIER != 0)
        return SERAC_OK;
    /* Larger than the files of this tier, and smaller than what they become. */
    int64_t small = MAX(sink->bytes_written, 1) * 4;
    for (int64_t merges = sink->commit_count / TIER; merges % TIER == 0 && small < LARGEST_TIER_FILE; merges /= TIER)
        small *= TIER;
    compact_options options = {0};
    compact_result result;
    const char *threshold = arena_printf(&sink->arena, "%" PRId64, MIN(small, LARGEST_TIER_FILE));
    TRY_ALLOC(threshold && properties_set(&sink->arena, &options.settings, "min-file-size-bytes", threshold), error);
    serac_status status = table_rewrite_data_files(sink->table, &options, &result, error);
    if (status == SERAC_OK && sink->keys.count > 0 && sink->table->metadata->format_version == 2)
        status = table_rewrite_position_deletes(sink->table, &(compact_options){0}, &result, error);
    /* Losing to another writer only puts it off. */
    return status == SERAC_CONFLICT ? SERAC_OK : status;
}
