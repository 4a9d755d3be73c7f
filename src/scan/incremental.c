/* Finds the snapshots of a range, and the manifests of their appends. */
#include "scan/incremental.h"

serac_status snapshots_between(arena *arena, const table_metadata *metadata, int64_t after_id, const snapshot *last,
                               snapshot_range *range, serac_error *error)
{
    *range = (snapshot_range){0};
    int64_t reached = last ? last->id : SNAPSHOT_NONE;
    for (const snapshot *at = last; at && at->id != after_id; at = table_metadata_parent(metadata, at)) {
        TRY_ALLOC(list_push(arena, range, at), error);
        reached = at->parent_id;
    }
    if (after_id != SNAPSHOT_NONE && reached != after_id)
        return fail(error, SERAC_INVALID,
                    "snapshot %" PRId64 " is not an ancestor of snapshot %" PRId64 ", or those between have expired",
                    after_id, last ? last->id : SNAPSHOT_NONE);
    for (size_t i = 0; i < range->count / 2; i++) {
        const snapshot *newer = range->items[i];
        range->items[i] = range->items[range->count - 1 - i];
        range->items[range->count - 1 - i] = newer;
    }
    return SERAC_OK;
}

typedef struct own_manifests {
    arena *arena;
    int64_t snapshot_id;
    manifest_list *manifests;
} own_manifests;

static serac_status collect_own(void *argument, const manifest_file *manifest, serac_error *error)
{
    const own_manifests *into = argument;
    if (manifest->content != MANIFEST_DATA || manifest->added_snapshot_id != into->snapshot_id ||
        manifest->added_files_count == 0)
        return SERAC_OK;
    manifest_file copy;
    TRY_ALLOC(manifest_file_copy(into->arena, manifest, &copy), error);
    TRY_ALLOC(list_push(into->arena, into->manifests, copy), error);
    return SERAC_OK;
}

serac_status appended_manifests(arena *arena, file_io *io, const snapshot_range *range, manifest_list *manifests,
                                serac_error *error)
{
    manifest_list_reader *reader = NULL;
    serac_status status = SERAC_OK;
    for (size_t i = 0; i < range->count && status == SERAC_OK; i++) {
        const snapshot *at = range->items[i];
        status = context_check(io_context(io), error);
        if (status == SERAC_OK && at->operation == OPERATION_APPEND)
            status =
                manifest_list_visit(&reader, io, at, collect_own, &(own_manifests){arena, at->id, manifests}, error);
    }
    manifest_list_reader_free(reader);
    return status;
}
