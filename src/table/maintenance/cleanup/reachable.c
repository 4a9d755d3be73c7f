/* Each manifest is read once, however many snapshots hold it. */
#include "table/maintenance/cleanup/reachable.h"

#include "base/hash_map.h"
#include "io/location.h"
#include "manifest/reader.h"

/* Of the snapshots in `wanted`, or of all when that is NULL. */
static serac_status visit_statistics(const reachable_walk *walk, const hash_map *wanted, serac_error *error)
{
    const statistics_list *lists[] = {&walk->metadata->statistics, &walk->metadata->partition_statistics};
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        for (size_t i = 0; i < lists[list]->count; i++) {
            const statistics_file *file = &lists[list]->items[i];
            if (!wanted || hash_map_find(wanted, KEY_OF(file->snapshot_id)))
                TRY(walk->visit(walk->argument, file->path, ROLE_STATISTICS, file->file_size, error));
        }
    }
    return SERAC_OK;
}

static serac_status visit_snapshots(const reachable_walk *walk, const snapshot_range *snapshots, hash_map *ids,
                                    serac_error *error)
{
    for (size_t i = 0; i < snapshots->count; i++) {
        const snapshot *at = snapshots->items[i];
        TRY_ALLOC(hash_map_insert(ids, KEY_OF(at->id), NULL), error);
        if (at->manifest_list)
            TRY(walk->visit(walk->argument, at->manifest_list, ROLE_MANIFEST_LIST, 0, error));
    }
    return visit_statistics(walk, ids, error);
}

serac_status reachable_snapshot_files(const reachable_walk *walk, const snapshot_range *snapshots, serac_error *error)
{
    hash_map ids = {0};
    serac_status status = visit_snapshots(walk, snapshots, &ids, error);
    hash_map_free(&ids);
    return status;
}

static serac_status visit_entry(void *argument, size_t index, size_t worker, const manifest_entry *entry,
                                serac_error *error)
{
    (void)index, (void)worker;
    const reachable_walk *walk = argument;
    const data_file *file = &entry->file;
    return walk->visit(walk->argument, file->file_path, (file_role)file->content, file->file_size_in_bytes, error);
}

serac_status reachable_manifest_files(const reachable_walk *walk, const manifest_list *manifests, serac_error *error)
{
    for (size_t i = 0; i < manifests->count; i++) {
        const manifest_file *manifest = &manifests->items[i];
        TRY(walk->visit(walk->argument, manifest->manifest_path, ROLE_MANIFEST, manifest->manifest_length, error));
    }
    manifest_read_options paths = {
        .live_only = true, .select_metrics = true, .one_at_a_time = true, .ignore_missing = walk->ignore_missing};
    return manifests_visit(walk->io, walk->metadata, manifests->items, manifests->count, &paths, visit_entry,
                           (void *)walk, error);
}

serac_status reachable_from_snapshots(const reachable_walk *walk, const snapshot_range *snapshots, serac_error *error)
{
    TRY(reachable_snapshot_files(walk, snapshots, error));
    arena scratch = {0};
    manifest_list manifests = {0};
    serac_status status = manifest_lists_read_distinct(&scratch, walk->io, snapshots->items, snapshots->count,
                                                       walk->ignore_missing, &manifests, error);
    if (status == SERAC_OK)
        status = reachable_manifest_files(walk, &manifests, error);
    arena_free(&scratch);
    return status;
}

static serac_status visit_version_hint(const reachable_walk *walk, serac_error *error)
{
    arena scratch = {0};
    const char *hint = location_join(&scratch, walk->metadata->location, "metadata/version-hint.text");
    serac_status status = hint ? walk->visit(walk->argument, hint, ROLE_METADATA, 0, error) : fail_no_memory(error);
    arena_free(&scratch);
    return status;
}

serac_status reachable_from_table(const reachable_walk *walk, serac_error *error)
{
    const table_metadata *metadata = walk->metadata;
    for (size_t i = 0; i < metadata->metadata_log.count; i++)
        TRY(walk->visit(walk->argument, metadata->metadata_log.items[i].metadata_file, ROLE_METADATA, 0, error));
    if (metadata->metadata_location)
        TRY(walk->visit(walk->argument, metadata->metadata_location, ROLE_METADATA, 0, error));
    TRY(visit_version_hint(walk, error));
    TRY(visit_statistics(walk, NULL, error));
    return reachable_from_snapshots(walk, &(snapshot_range){metadata->snapshots.items, metadata->snapshots.count},
                                    error);
}
