#include "io/local_sync.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include "base/hash_map.h"
#include "base/memory.h"
#include "base/pool.h"

/* An entry's number is one of these, or the errno of a sync that failed. After such a failure the system has dropped
 * the dirty pages, and a second sync would succeed falsely: the file keeps failing until it is deleted. */
enum {
    UNSYNCED = 0,
    SYNCED = -1
};

struct sync_set {
    serac_context *context;
    pthread_mutex_t lock; /* held throughout a flush, so that nobody returns before their files are synced */
    hash_map paths;
};

sync_set *sync_set_new(serac_context *context)
{
    sync_set *set = memory_new(sync_set, 1);
    if (!set)
        return NULL;
    set->context = context;
    pthread_mutex_init(&set->lock, NULL);
    return set;
}

void sync_set_free(sync_set *set)
{
    hash_map_free(&set->paths);
    pthread_mutex_destroy(&set->lock);
    memory_free(set);
}

static serac_status add(sync_set *set, slice path, serac_error *error)
{
    pthread_mutex_lock(&set->lock);
    hash_entry *entry = hash_map_insert(&set->paths, path, NULL);
    if (entry)
        entry->number = UNSYNCED;
    pthread_mutex_unlock(&set->lock);
    return entry ? SERAC_OK : fail_no_memory(error);
}

serac_status sync_set_add_content(sync_set *set, const char *path, serac_error *error)
{
    return add(set, slice_from_string(path), error);
}

serac_status sync_set_add_name(sync_set *set, const char *path, serac_error *error)
{
    const char *slash = strrchr(path, '/');
    return add(set, slash ? slice_of(path, (size_t)(slash - path) + 1) : slice_from_string("."), error);
}

static serac_status sync_entry(void *argument, size_t index, size_t worker, serac_error *error)
{
    (void)worker;
    hash_entry *entry = &((sync_set *)argument)->paths.entries.items[index];
    const char *path = (const char *)entry->key.data;
    if (entry->number == SYNCED)
        return SERAC_OK;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    /* A file that is gone belonged to work that was abandoned. */
    if (descriptor < 0)
        return errno == ENOENT ? SERAC_OK : fail_errno(error, errno, "cannot sync %s", path);
    if (entry->number == UNSYNCED)
        entry->number = fsync(descriptor) == 0 ? SYNCED : errno;
    close(descriptor);
    return entry->number == SYNCED ? SERAC_OK : fail_errno(error, (int)entry->number, "cannot sync %s", path);
}

serac_status sync_set_flush(sync_set *set, serac_error *error)
{
    pthread_mutex_lock(&set->lock);
    serac_status status = pool_for(set->context, set->paths.entries.count, sync_entry, set, error);
    if (status == SERAC_OK)
        hash_map_free(&set->paths);
    pthread_mutex_unlock(&set->lock);
    return status;
}
