/* Groups manifest entries by partition. */
#include "table/partition_totals.h"

#include <stdlib.h>

#include "base/hash_map.h"
#include "base/system.h"
#include "manifest/manifest_list.h"
#include "manifest/reader.h"
#include "manifest/spec_types.h"

typedef struct grouping {
    arena *arena;
    const table_metadata *metadata;
    bool by_spec;
    partition_report *report;
    hash_map positions; /* in the report */
    buffer key;
    arena scratch;
} grouping;

/* As in Java, a null value and a field that the file's spec lacks are told apart by the spec's number of fields. */
static serac_status find_totals(grouping *groups, const data_file *file, partition_totals **totals, serac_error *error)
{
    partition_report *report = groups->report;
    partition_totals fresh = {.spec_id = file->spec_id};
    arena_reset(&groups->scratch);
    TRY_ALLOC(partition_as_union(&groups->scratch, groups->metadata, report->type, file, &fresh.partition), error);
    groups->key.size = 0;
    buffer_append_varint(&groups->key, groups->by_spec ? (size_t)file->spec_id : file->partition_count);
    value_append_key(&groups->key, report->type, &fresh.partition);
    TRY(buffer_check(&groups->key, error));

    bool added;
    hash_entry *entry = hash_map_insert(&groups->positions, buffer_slice(&groups->key), &added);
    TRY_ALLOC(entry, error);
    if (added) {
        value tuple = fresh.partition;
        entry->number = (int64_t)report->partitions.count;
        TRY_ALLOC(value_copy(groups->arena, report->type, &tuple, &fresh.partition), error);
        TRY_ALLOC(list_push(groups->arena, &report->partitions, fresh), error);
    }
    *totals = &report->partitions.items[entry->number];
    return SERAC_OK;
}

static serac_status add_entry(void *argument, size_t index, size_t worker, const manifest_entry *entry,
                              serac_error *error)
{
    (void)index, (void)worker;
    grouping *groups = argument;
    const data_file *file = &entry->file;
    partition_totals *totals;
    TRY(find_totals(groups, file, &totals, error));

    const snapshot *by = table_metadata_snapshot(groups->metadata, entry->snapshot_id);
    if (by && (!totals->last_updated || by->timestamp_ms > totals->last_updated->timestamp_ms)) {
        totals->last_updated = by;
        totals->spec_id = file->spec_id;
    }
    if (entry->status == ENTRY_DELETED)
        return SERAC_OK;
    totals->files[file->content]++;
    totals->deletion_vectors += data_file_is_deletion_vector(file);
    count_add(&totals->records[file->content], file->record_count);
    if (file->content == CONTENT_DATA)
        count_add(&totals->data_bytes, file->file_size_in_bytes);
    return SERAC_OK;
}

static int compare_totals(const void *left, const void *right, void *type)
{
    const partition_totals *a = left;
    const partition_totals *b = right;
    int order = value_compare(type, &a->partition, &b->partition);
    return order ? order : (a->spec_id > b->spec_id) - (a->spec_id < b->spec_id);
}

serac_status partition_report_collect(arena *arena, file_io *io, const table_metadata *metadata,
                                      const snapshot *snapshot, bool by_spec, partition_report *report,
                                      serac_error *error)
{
    *report = (partition_report){0};
    manifest_list manifests = {0};
    TRY(table_metadata_partition_union(arena, metadata, &report->type, error));
    TRY(manifest_list_read(arena, io, snapshot, &manifests, error));

    grouping groups = {.arena = arena, .metadata = metadata, .by_spec = by_spec, .report = report};
    manifest_read_options options = {.live_only = !by_spec, .select_metrics = true, .one_at_a_time = true};
    serac_status status =
        manifests_visit(io, metadata, manifests.items, manifests.count, &options, add_entry, &groups, error);
    hash_map_free(&groups.positions);
    buffer_free(&groups.key);
    arena_free(&groups.scratch);
    if (status == SERAC_OK)
        system_sort(report->partitions.items, report->partitions.count, sizeof(partition_totals), compare_totals,
                    (void *)report->type);
    return status;
}
