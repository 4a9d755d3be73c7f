/* Bringing a staged or abandoned snapshot onto main. */
#include "commit/summary.h"
#include "commit/validation.h"
#include "manifest/manifest_list.h"
#include "manifest/reader.h"
#include "table/refs.h"

serac_status table_find_staged(const serac_table *table, const char *wap_id, int64_t *snapshot_id, serac_error *error)
{
    const table_metadata *metadata = table->metadata;
    *snapshot_id = SNAPSHOT_NONE;
    for (size_t i = 0; i < metadata->snapshots.count; i++) {
        const snapshot *candidate = metadata->snapshots.items[i];
        const char *staged = properties_get(&candidate->summary, SUMMARY_WAP_ID, NULL);
        if (!staged || strcmp(staged, wap_id) != 0)
            continue;
        if (*snapshot_id != SNAPSHOT_NONE)
            return fail(error, SERAC_INVALID, "snapshots %" PRId64 " and %" PRId64 " were both staged as %s",
                        *snapshot_id, candidate->id, wap_id);
        *snapshot_id = candidate->id;
    }
    return *snapshot_id == SNAPSHOT_NONE ? fail(error, SERAC_NOT_FOUND, "no snapshot was staged as %s", wap_id)
                                         : SERAC_OK;
}

static serac_status read_added_files(arena *arena, const serac_table *table, const snapshot *picked,
                                     data_file_list *added, serac_error *error)
{
    manifest_list manifests = {0};
    manifest_entry_list entries = {0};
    TRY(manifest_list_read(arena, table->io, picked, &manifests, error));
    for (size_t i = 0; i < manifests.count; i++) {
        const manifest_file *manifest = &manifests.items[i];
        if (manifest->content == MANIFEST_DATA && manifest->added_snapshot_id == picked->id)
            TRY(manifest_read(arena, table->io, table->metadata, manifest, NULL, &entries, error));
    }
    for (size_t i = 0; i < entries.count; i++) {
        if (entries.items[i].status == ENTRY_ADDED && entries.items[i].snapshot_id == picked->id)
            TRY_ALLOC(list_push(arena, added, entries.items[i].file), error);
    }
    return SERAC_OK;
}

static bool is_dynamic_overwrite(const snapshot *picked)
{
    return picked->operation == OPERATION_OVERWRITE &&
           strcmp(properties_get(&picked->summary, SUMMARY_REPLACE_PARTITIONS, ""), "true") == 0;
}

static serac_status pick(arena *arena, serac_table *table, const snapshot *picked, head_move *move, serac_error *error)
{
    const snapshot *head = table->metadata->current_snapshot;
    const char *wap_id = properties_get(&picked->summary, SUMMARY_WAP_ID, NULL);
    snapshot_change change = {CHANGE_APPEND};
    TRY_ALLOC(summary_set_number(arena, &change.summary, SUMMARY_SOURCE_SNAPSHOT_ID, picked->id), error);
    TRY(validate_not_published(table->metadata, head, change.summary.items[0].value, wap_id, error));
    TRY_ALLOC(!wap_id || properties_set(arena, &change.summary, SUMMARY_PUBLISHED_WAP_ID, wap_id), error);

    bool repeatable = picked->operation == OPERATION_APPEND || is_dynamic_overwrite(picked);
    move->from = head ? head->id : SNAPSHOT_NONE;
    if (picked->parent_id == move->from) {
        serac_status status = table_advance_to_child(table, picked->id, move, error);
        if (status != SERAC_CONFLICT || !repeatable)
            return status;
    }
    if (!repeatable)
        return fail(error, SERAC_INVALID,
                    "snapshot %" PRId64 " is not an append or a dynamic overwrite, and main has moved since its parent",
                    picked->id);
    /* An expired parent is still where the validation of an overwrite stops. */
    snapshot parent = {.id = picked->parent_id};
    if (is_dynamic_overwrite(picked)) {
        change.kind = CHANGE_REPLACE_PARTITIONS;
        change.isolation = ISOLATION_SERIALIZABLE;
        change.read_snapshot = &parent;
    }
    TRY(read_added_files(arena, table, picked, &change.added, error));
    return table_commit_snapshot(table, &change, &move->to, error);
}

serac_status table_cherry_pick(serac_table *table, int64_t snapshot_id, head_move *move, serac_error *error)
{
    const snapshot *picked;
    TRY(table_metadata_find_snapshot(table->metadata, snapshot_id, &picked, error));
    arena scratch = {0};
    serac_status status = pick(&scratch, table, picked, move, error);
    arena_free(&scratch);
    return status;
}
