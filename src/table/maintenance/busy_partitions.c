/* Notes each partition's files and whether any is recent. */
#include "table/maintenance/busy_partitions.h"

#include "manifest/manifest_list.h"
#include "manifest/reader.h"

typedef struct activity {
    int64_t files;
    bool is_recent;
} activity;

static serac_status note_entry(void *argument, size_t index, size_t worker, const manifest_entry *entry,
                               serac_error *error)
{
    (void)index, (void)worker;
    busy_partitions *busy = argument;
    TRY(partition_types_key(&busy->types, &entry->file, &busy->key, error));
    hash_entry *known = hash_map_insert(&busy->partitions, buffer_slice(&busy->key), NULL);
    TRY_ALLOC(known, error);
    if (!known->pointer)
        TRY_ALLOC(known->pointer = arena_new(&busy->memory, activity, 1), error);
    activity *partition = known->pointer;
    const snapshot *by = table_metadata_snapshot(busy->metadata, entry->snapshot_id);
    partition->files++;
    partition->is_recent |= by && by->operation != OPERATION_REPLACE && by->timestamp_ms > busy->since_ms;
    return SERAC_OK;
}

serac_status busy_partitions_find(const serac_table *table, int64_t since_ms, busy_partitions *busy, serac_error *error)
{
    *busy = (busy_partitions){.metadata = table_metadata_retain(table->metadata), .since_ms = since_ms};
    const snapshot *current = busy->metadata->current_snapshot;
    if (!current || current->timestamp_ms <= since_ms)
        return SERAC_OK;
    manifest_list manifests = {0};
    busy->types = (partition_types){&busy->memory, busy->metadata};
    TRY(manifest_list_read(&busy->memory, table->io, current, &manifests, error));
    manifest_read_options options = {.live_only = true, .select_metrics = true, .one_at_a_time = true};
    return manifests_visit(table->io, busy->metadata, manifests.items, manifests.count, &options, note_entry, busy,
                           error);
}

void busy_partitions_free(busy_partitions *busy)
{
    table_metadata_release(busy->metadata);
    hash_map_free(&busy->partitions);
    buffer_free(&busy->key);
    arena_free(&busy->memory);
}

bool busy_partitions_hold(void *argument, const data_file *file)
{
    busy_partitions *busy = argument;
    if (busy->partitions.entries.count == 0 || partition_types_key(&busy->types, file, &busy->key, NULL) != SERAC_OK)
        return false;
    const hash_entry *known = hash_map_find(&busy->partitions, buffer_slice(&busy->key));
    const activity *partition = known ? known->pointer : NULL;
    return partition && partition->is_recent && partition->files < BUSY_PARTITION_MAX_FILES;
}
