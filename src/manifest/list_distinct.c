/* Reads many manifest lists at once. Neighbouring snapshots share most of their manifests, so each is kept once. */
#include "manifest/manifest_list.h"

#include <pthread.h>

#include "base/hash_map.h"
#include "base/memory.h"
#include "base/pool.h"

typedef struct distinct_job {
    file_io *io;
    const snapshot *const *snapshots;
    bool ignore_missing;
    manifest_list_reader **readers; /* one for each worker */

    pthread_mutex_t lock; /* of the rest */
    hash_map seen;
    arena *arena;
    manifest_list *manifests;
} distinct_job;

static bool add_if_new(distinct_job *job, const manifest_file *manifest)
{
    bool added;
    manifest_file copy;
    if (!hash_map_insert(&job->seen, slice_from_string(manifest->manifest_path), &added))
        return false;
    return !added || (manifest_file_copy(job->arena, manifest, &copy) && list_push(job->arena, job->manifests, copy));
}

static serac_status add_manifest(void *argument, const manifest_file *manifest, serac_error *error)
{
    distinct_job *job = argument;
    pthread_mutex_lock(&job->lock);
    bool added = add_if_new(job, manifest);
    pthread_mutex_unlock(&job->lock);
    return added ? SERAC_OK : fail_no_memory(error);
}

static serac_status read_list(void *argument, size_t index, size_t worker, serac_error *error)
{
    distinct_job *job = argument;
    serac_status status =
        manifest_list_visit(&job->readers[worker], job->io, job->snapshots[index], add_manifest, job, error);
    return status == SERAC_NOT_FOUND && job->ignore_missing ? SERAC_OK : status;
}

serac_status manifest_lists_read_distinct(arena *arena, file_io *io, const snapshot *const *snapshots, size_t count,
                                          bool ignore_missing, manifest_list *manifests, serac_error *error)
{
    size_t workers = pool_workers(io_context(io));
    distinct_job job = {.io = io,
                        .snapshots = snapshots,
                        .ignore_missing = ignore_missing,
                        .readers = memory_new(manifest_list_reader *, workers),
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .arena = arena,
                        .manifests = manifests};
    TRY_ALLOC(job.readers, error);
    const char *first = count && snapshots[0]->manifest_list ? snapshots[0]->manifest_list : "";
    serac_status status = io_for(io, first, count, read_list, &job, error);
    for (size_t i = 0; i < workers; i++)
        manifest_list_reader_free(job.readers[i]);
    memory_free((void *)job.readers);
    hash_map_free(&job.seen);
    pthread_mutex_destroy(&job.lock);
    return status;
}
