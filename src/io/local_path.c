#include "io/local_path.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/system.h"
#include "io/location.h"

static bool find(const char *location, struct stat *status)
{
    const char *path = location_local_path(location);
    return path && stat(path, status) == 0;
}

bool local_path_is_stream(const char *path)
{
    struct stat status;
    return find(path, &status) && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

bool local_path_exists(const char *location)
{
    return find(location, &(struct stat){0});
}

bool local_paths_are_same(const char *a, const char *b)
{
    struct stat one;
    struct stat other;
    return find(a, &one) && find(b, &other) && one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

bool local_path_is_writable(const char *location)
{
    const char *path = location_local_path(location);
    return path && access(path, W_OK) == 0;
}

int64_t file_created_ms(const file_info *info)
{
    const char *path = location_local_path(info->location);
    int64_t created_ms;
    return path && system_created_ms(path, &created_ms) ? created_ms : info->modified_ms;
}
