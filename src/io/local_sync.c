#include "io/local_sync.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include "base/hash_map.h"
#include "base/memory.h"
#include "base/pool.h"
#include "base/text.h"

/* An entry's number is one of these, or the errno of a sync that failed. After such a failure the system has dropped
 * the dirty pages, and a second sync would succeed falsely: the file keeps failing until it is deleted. */
enum {
    UNSYNCED = 0,
    SYNCED = -1
};

#define MOST_ANCHORED 100000

struct sync_set {
    serac_context *context;
    pthread_mutex_t lock; /* held throughout a flush, so that nobody returns before their files are synced */
    hash_map paths;
    hash_map anchored; /* folders whose own names have been noted, with those of all above them */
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
    hash_map_free(&set->anchored);
    pthread_mutex_destroy(&set->lock);
    memory_free(set);
}

serac_context *sync_set_context(const sync_set *set)
{
    return set->context;
}

static bool add(sync_set *set, slice path)
{
    hash_entry *entry = hash_map_insert(&set->paths, path, NULL);
    if (entry)
        entry->number = UNSYNCED;
    return entry != NULL;
}

serac_status sync_set_add_content(sync_set *set, const char *path, serac_error *error)
{
    pthread_mutex_lock(&set->lock);
    bool added = add(set, slice_from_string(path));
    pthread_mutex_unlock(&set->lock);
    return added ? SERAC_OK : fail_no_memory(error);
}

void sync_set_forget(sync_set *set, const char *path)
{
    pthread_mutex_lock(&set->lock);
    hash_entry *entry = hash_map_find(&set->paths, slice_from_string(path));
    if (entry)
        entry->number = SYNCED;
    pthread_mutex_unlock(&set->lock);
}

/* With its closing slash; empty for the working directory. */
static slice folder_of(slice path)
{
    size_t size = path.size > 0 ? path.size - 1 : 0;
    while (size > 0 && path.data[size - 1] != '/')
        size--;
    return slice_of(path.data, size);
}

/* Whoever made a folder may not have synced its name, so the first use of one notes every folder above it too. */
static bool add_name(sync_set *set, slice path)
{
    slice folder = folder_of(path);
    if (!add(set, folder.size > 0 ? folder : slice_from_string("./")))
        return false;
    if (folder.size <= 1 || hash_map_find(&set->anchored, folder))
        return true;
    return add_name(set, folder) && hash_map_insert(&set->anchored, folder, NULL);
}

serac_status sync_set_add_name(sync_set *set, const char *path, serac_error *error)
{
    pthread_mutex_lock(&set->lock);
    if (set->anchored.entries.count > MOST_ANCHORED)
        hash_map_free(&set->anchored);
    bool added = add_name(set, slice_from_string(path));
    pthread_mutex_unlock(&set->lock);
    return added ? SERAC_OK : fail_no_memory(error);
}

static serac_status sync_entry(void *argument, size_t index, size_t worker, serac_error *error)
{
    (void)worker;
    hash_entry *entry = &((sync_set *)argument)->paths.entries.items[index];
    const char *path = (const char *)entry->key.data;
    if (entry->number == SYNCED)
        return SERAC_OK;
    bool is_folder = text_ends_with(path, "/");
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    /* A folder that is gone matters only through its files. One that cannot be read is somebody else's. */
    if (descriptor < 0 && is_folder && (errno == ENOENT || errno == EACCES))
        return SERAC_OK;
    if (descriptor < 0 && errno == ENOENT)
        return fail(error, SERAC_IO, "%s was deleted before it could be committed", path);
    if (descriptor < 0)
        return fail_errno(error, errno, "cannot sync %s", path);
    int number = entry->number != UNSYNCED ? (int)entry->number : fsync(descriptor) == 0 ? 0 : errno;
    close(descriptor);
    /* Some file systems, read-only ones among them, have no way to sync a folder. */
    if (number == 0 || (is_folder && (number == EINVAL || number == EROFS))) {
        entry->number = SYNCED;
        return SERAC_OK;
    }
    if (!is_folder)
        entry->number = number;
    return fail_errno(error, number, "cannot sync %s", path);
}

serac_status sync_set_flush(sync_set *set, serac_error *error)
{
    TRY(context_check(set->context, error));
    pthread_mutex_lock(&set->lock);
    serac_status status = pool_for_waiting(set->context, set->paths.entries.count, sync_entry, set, error);
    if (status == SERAC_OK)
        hash_map_free(&set->paths);
    pthread_mutex_unlock(&set->lock);
    return status;
}
