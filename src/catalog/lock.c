/* Each lock is one byte, chosen by the table's name, of a shared empty file. The kernel releases it when its holder
 * dies. Waiting is done by polling, since a blocking wait could neither time out nor be cancelled. */
#include "catalog/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/calendar.h"
#include "base/system.h"
#include "catalog/backend.h"
#include "codec/codec.h"

#define LOCK_PATIENCE_MS 60000
#define PRIORITY_PATIENCE_MS 30000
#define POLL_MS 2
/* The bytes of commit locks come first in the file, and those of priorities follow. */
#define PRIORITY_OFFSET ((int64_t)1 << 32)

static serac_status open_lock_file(const serac_catalog *catalog, commit_lock *lock, serac_error *error)
{
    char shared[PATH_MAX];
    (void)snprintf(shared, sizeof shared, "%s/serac-%u.lock", context_temp_directory(catalog->context), getuid());
    const char *path = catalog->lock_path ? catalog->lock_path : shared;
    lock->descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, catalog->lock_path ? 0666 : 0600);
    if (lock->descriptor >= 0)
        return SERAC_OK;
    /* A missing folder must not pass for a missing table. */
    (void)fail_errno(error, errno, "cannot open the commit lock %s", path);
    if (error)
        error->status = SERAC_IO;
    return SERAC_IO;
}

static int64_t byte_of(const serac_catalog *catalog, table_name name)
{
    const char *home = properties_get(&catalog->settings, "uri", properties_get(&catalog->settings, "warehouse", ""));
    uint32_t hash = catalog->lock_path ? 0 : codec_crc32(0, slice_from_string(home));
    for (size_t i = 0; i < name.space.count; i++)
        hash = codec_crc32(hash, slice_of(name.space.levels[i], strlen(name.space.levels[i]) + 1));
    return codec_crc32(hash, slice_from_string(name.name));
}

static serac_status take_byte(serac_catalog *catalog, const commit_lock *lock, int64_t byte, int64_t patience_ms,
                              bool *taken, serac_error *error)
{
    int64_t deadline = clock_steady_ms() + patience_ms;
    while (!(*taken = system_try_lock_byte(lock->descriptor, byte))) {
        if (errno != EAGAIN && errno != EACCES)
            return fail_errno(error, errno, "cannot take the commit lock");
        if (clock_steady_ms() > deadline)
            break;
        TRY(context_sleep(catalog->context, POLL_MS, error));
    }
    return SERAC_OK;
}

static bool thread_has_priority(serac_catalog *catalog)
{
    bool found = false;
    pthread_mutex_lock(&catalog->priorities_mutex);
    for (const commit_priority *held = catalog->priorities; held; held = held->next)
        found |= pthread_equal(held->thread, pthread_self()) != 0;
    pthread_mutex_unlock(&catalog->priorities_mutex);
    return found;
}

static serac_status wait_for_turn(serac_catalog *catalog, table_name name, const commit_lock *lock, serac_error *error)
{
    int64_t byte = byte_of(catalog, name);
    int64_t yields_until = thread_has_priority(catalog) ? 0 : clock_steady_ms() + PRIORITY_PATIENCE_MS;
    for (;;) {
        bool taken;
        TRY(take_byte(catalog, lock, byte, LOCK_PATIENCE_MS, &taken, error));
        if (!taken)
            return fail(error, SERAC_IO, "another writer has held the commit lock of %s for more than a minute",
                        table_name_text(name).text);
        if (clock_steady_ms() >= yields_until || !system_byte_is_locked(lock->descriptor, PRIORITY_OFFSET + byte))
            return SERAC_OK;
        system_unlock_byte(lock->descriptor, byte);
        TRY(context_sleep(catalog->context, POLL_MS, error));
    }
}

serac_status catalog_lock(serac_catalog *catalog, table_name name, commit_lock *lock, serac_error *error)
{
    TRY(open_lock_file(catalog, lock, error));
    serac_status status = wait_for_turn(catalog, name, lock, error);
    if (status != SERAC_OK)
        catalog_unlock(lock);
    return status;
}

void catalog_unlock(commit_lock *lock)
{
    if (lock->descriptor < 0)
        return;
    /* Closing alone would leave it held by any child that was forked meanwhile. */
    system_unlock_bytes(lock->descriptor);
    close(lock->descriptor);
    lock->descriptor = -1;
}

serac_status catalog_take_priority(serac_catalog *catalog, table_name name, commit_priority *priority,
                                   serac_error *error)
{
    commit_lock lock;
    TRY(open_lock_file(catalog, &lock, error));
    int64_t byte = byte_of(catalog, name);
    bool taken;
    serac_status status = take_byte(catalog, &lock, PRIORITY_OFFSET + byte, PRIORITY_PATIENCE_MS, &taken, error);
    /* A commit that is under way must end before the caller reads the table again. */
    if (status == SERAC_OK && taken)
        status = take_byte(catalog, &lock, byte, PRIORITY_PATIENCE_MS, &taken, error);
    if (status != SERAC_OK || !taken) {
        catalog_unlock(&lock);
        return status;
    }
    system_unlock_byte(lock.descriptor, byte);
    pthread_mutex_lock(&catalog->priorities_mutex);
    *priority = (commit_priority){catalog, lock, pthread_self(), catalog->priorities};
    catalog->priorities = priority;
    pthread_mutex_unlock(&catalog->priorities_mutex);
    return SERAC_OK;
}

void catalog_release_priority(commit_priority *priority)
{
    serac_catalog *catalog = priority->catalog;
    if (!catalog)
        return;
    pthread_mutex_lock(&catalog->priorities_mutex);
    commit_priority **link = &catalog->priorities;
    while (*link != priority)
        link = &(*link)->next;
    *link = priority->next;
    pthread_mutex_unlock(&catalog->priorities_mutex);
    catalog_unlock(&priority->lock);
    priority->catalog = NULL;
}
