/* The metadata tables that come from the metadata file alone. */
#include "table/metadata_tables/rows.h"

#include "base/hash_map.h"

enum {
    HISTORY,
    METADATA_LOG_ENTRIES,
    SNAPSHOTS,
    REFS,
    PROPERTIES
};

static const data_type string_type = {TYPE_STRING};
static const field summary_fields[] = {{FIELD_NO_ID, "key", &string_type, true},
                                       {FIELD_NO_ID, "value", &string_type, true}};
static const data_type summary_type = {.kind = TYPE_MAP, .fields = summary_fields, .field_count = 2};

static const column_layout columns[][7] = {
    [HISTORY] = {{"made_current_at", TYPE_TIMESTAMPTZ, true},
                 {"snapshot_id", TYPE_LONG, true},
                 {"parent_id", TYPE_LONG},
                 {"is_current_ancestor", TYPE_BOOLEAN, true}},
    [METADATA_LOG_ENTRIES] = {{"timestamp", TYPE_TIMESTAMPTZ, true},
                              {"file", TYPE_STRING, true},
                              {"latest_snapshot_id", TYPE_LONG},
                              {"latest_schema_id", TYPE_INT},
                              {"latest_sequence_number", TYPE_LONG}},
    [SNAPSHOTS] = {{"committed_at", TYPE_TIMESTAMPTZ, true},
                   {"snapshot_id", TYPE_LONG, true},
                   {"parent_id", TYPE_LONG},
                   {"operation", TYPE_STRING},
                   {"manifest_list", TYPE_STRING},
                   {"summary", TYPE_MAP, false, &summary_type}},
    [REFS] = {{"name", TYPE_STRING, true},
              {"type", TYPE_STRING, true},
              {"snapshot_id", TYPE_LONG, true},
              {"max_reference_age_in_ms", TYPE_LONG},
              {"min_snapshots_to_keep", TYPE_INT},
              {"max_snapshot_age_in_ms", TYPE_LONG}},
    [PROPERTIES] = {{"key", TYPE_STRING, true}, {"value", TYPE_STRING, true}},
};

static serac_status row_type(arena *arena, const metadata_table *kind, const table_metadata *metadata,
                             const data_type **type, serac_error *error)
{
    (void)metadata;
    return type_of_columns(arena, columns[kind->variant], type, error);
}

static serac_status fill_history(metadata_rows *rows, serac_error *error)
{
    const table_metadata *metadata = rows->metadata;
    hash_map ancestors = {0};
    bool whole = true;
    for (const snapshot *at = metadata->current_snapshot; at && whole; at = table_metadata_parent(metadata, at))
        whole = hash_map_insert(&ancestors, KEY_OF(at->id), NULL) != NULL;
    for (size_t i = 0; i < metadata->snapshot_log.count; i++) {
        const snapshot_log_entry *entry = &metadata->snapshot_log.items[i];
        const snapshot *made = table_metadata_snapshot(metadata, entry->snapshot_id);
        metadata_rows_add(rows,
                          (value[]){timestamp_of_ms(entry->timestamp_ms), VALUE_INTEGER(entry->snapshot_id),
                                    made ? optional_snapshot_id(made->parent_id) : VALUE_NULL,
                                    VALUE_INTEGER(hash_map_find(&ancestors, KEY_OF(entry->snapshot_id)) != NULL)});
    }
    hash_map_free(&ancestors);
    rows->done = true;
    return whole ? SERAC_OK : fail_no_memory(error);
}

static void add_log_entry(metadata_rows *rows, int64_t timestamp_ms, const char *file)
{
    const snapshot *latest = table_metadata_snapshot_at(rows->metadata, timestamp_ms);
    metadata_rows_add(rows, (value[]){timestamp_of_ms(timestamp_ms), value_from_string(file),
                                      latest ? VALUE_INTEGER(latest->id) : VALUE_NULL,
                                      latest ? optional_count(latest->schema_id) : VALUE_NULL,
                                      latest ? VALUE_INTEGER(latest->sequence_number) : VALUE_NULL});
}

static serac_status fill_metadata_log(metadata_rows *rows, serac_error *error)
{
    (void)error;
    const table_metadata *metadata = rows->metadata;
    for (size_t i = 0; i < metadata->metadata_log.count; i++)
        add_log_entry(rows, metadata->metadata_log.items[i].timestamp_ms,
                      metadata->metadata_log.items[i].metadata_file);
    if (metadata->metadata_location)
        add_log_entry(rows, metadata->last_updated_ms, metadata->metadata_location);
    rows->done = true;
    return SERAC_OK;
}

static serac_status fill_snapshots(metadata_rows *rows, serac_error *error)
{
    rows->done = rows->position == rows->metadata->snapshots.count;
    if (rows->done)
        return SERAC_OK;
    const snapshot *at = rows->metadata->snapshots.items[rows->position++];
    value *pairs = arena_new(&rows->scratch, value, 2 * at->summary.count);
    TRY_ALLOC(pairs, error);
    for (size_t i = 0; i < at->summary.count; i++) {
        pairs[2 * i] = value_from_string(at->summary.items[i].key);
        pairs[2 * i + 1] = value_from_string(at->summary.items[i].value);
    }
    const char *operation = snapshot_operation_name(at->operation);
    bool has_summary = operation || at->summary.count > 0;
    metadata_rows_add(rows, (value[]){timestamp_of_ms(at->timestamp_ms), VALUE_INTEGER(at->id),
                                      optional_snapshot_id(at->parent_id), value_from_string(operation),
                                      value_from_string(at->manifest_list),
                                      has_summary ? VALUE_NESTED(pairs, 2 * at->summary.count) : VALUE_NULL});
    return SERAC_OK;
}

static value retention(int64_t setting)
{
    return setting > 0 ? VALUE_INTEGER(setting) : VALUE_NULL;
}

static serac_status fill_refs(metadata_rows *rows, serac_error *error)
{
    (void)error;
    for (size_t i = 0; i < rows->metadata->refs.count; i++) {
        const snapshot_ref *ref = &rows->metadata->refs.items[i];
        metadata_rows_add(rows,
                          (value[]){value_from_string(ref->name), value_from_string(ref->is_tag ? "TAG" : "BRANCH"),
                                    VALUE_INTEGER(ref->snapshot_id), retention(ref->max_ref_age_ms),
                                    retention(ref->min_snapshots_to_keep), retention(ref->max_snapshot_age_ms)});
    }
    rows->done = true;
    return SERAC_OK;
}

static serac_status fill_properties(metadata_rows *rows, serac_error *error)
{
    (void)error;
    for (size_t i = 0; i < rows->metadata->properties.count; i++) {
        const property *setting = &rows->metadata->properties.items[i];
        metadata_rows_add(rows, (value[]){value_from_string(setting->key), value_from_string(setting->value)});
    }
    rows->done = true;
    return SERAC_OK;
}

const metadata_table history_tables[] = {
    {"history", false, row_type, fill_history, HISTORY},
    {"metadata_log_entries", false, row_type, fill_metadata_log, METADATA_LOG_ENTRIES},
    {"snapshots", false, row_type, fill_snapshots, SNAPSHOTS},
    {"refs", false, row_type, fill_refs, REFS},
    {"properties", false, row_type, fill_properties, PROPERTIES},
    {NULL},
};
