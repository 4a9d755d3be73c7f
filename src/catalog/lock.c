/* The queue of this machine's writers: a lock on one byte, chosen by the table's name, of a shared empty file. The
 * kernel releases it when its holder dies. */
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

static int open_lock_file(const serac_catalog *catalog)
{
    int flags = O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW;
    if (catalog->lock_path)
        return open(catalog->lock_path, flags, 0666);
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/serac-%u.lock", context_temp_directory(catalog->context), getuid());
    return open(path, flags, 0600);
}

static off_t byte_of(const serac_catalog *catalog, table_name name)
{
    const char *home = properties_get(&catalog->settings, "uri", properties_get(&catalog->settings, "warehouse", ""));
    uint32_t hash = catalog->lock_path ? 0 : codec_crc32(0, slice_from_string(home));
    for (size_t i = 0; i < name.space.count; i++)
        hash = codec_crc32(hash, slice_of(name.space.levels[i], strlen(name.space.levels[i]) + 1));
    return codec_crc32(hash, slice_from_string(name.name));
}

serac_status catalog_lock(serac_catalog *catalog, table_name name, commit_lock *lock, serac_error *error)
{
    lock->descriptor = open_lock_file(catalog);
    if (lock->descriptor < 0)
        return SERAC_OK;
    int64_t byte = byte_of(catalog, name);
    int64_t deadline = clock_steady_ms() + LOCK_PATIENCE_MS;
    /* A blocking wait could neither time out nor be cancelled. */
    while (!system_try_lock_byte(lock->descriptor, byte)) {
        if ((errno != EAGAIN && errno != EACCES) || clock_steady_ms() > deadline)
            break;
        serac_status status = context_sleep(catalog->context, 2, error);
        if (status != SERAC_OK) {
            catalog_unlock(lock);
            return status;
        }
    }
    return SERAC_OK;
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
