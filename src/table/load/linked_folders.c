#include "table/load/linked_folders.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/text.h"
#include "io/location.h"

#define LIMIT_LINKS 100000

/* A folder on the way to the one in hand. */
typedef struct walked_folder {
    const char *location;
    const char *real_path; /* with a closing slash */
    const struct walked_folder *outer;
} walked_folder;

static serac_status walk(arena *arena, const char *location, bool is_link, const walked_folder *outer,
                         string_list *links, serac_error *error);

static serac_status visit(arena *arena, const walked_folder *folder, const struct dirent *entry, string_list *links,
                          serac_error *error)
{
    const char *name = entry->d_name;
    if (entry->d_type == DT_REG || name[0] == '.' || (name[0] == '_' && !strchr(name, '=')))
        return SERAC_OK;
    const char *location = location_join(arena, folder->location, name);
    TRY_ALLOC(location, error);
    struct stat own;
    struct stat target;
    if (lstat(location_local_path(location), &own) != 0 || stat(location_local_path(location), &target) != 0)
        return fail_errno(error, errno, "cannot follow %s", location);
    return S_ISDIR(target.st_mode) ? walk(arena, location, S_ISLNK(own.st_mode), folder, links, error) : SERAC_OK;
}

static serac_status walk(arena *arena, const char *location, bool is_link, const walked_folder *outer,
                         string_list *links, serac_error *error)
{
    char real_path[PATH_MAX];
    if (!realpath(location_local_path(location), real_path))
        return errno == ENOENT || errno == ENOTDIR ? SERAC_OK : fail_errno(error, errno, "cannot list %s", location);
    walked_folder folder = {location, location_join(arena, real_path, ""), outer};
    TRY_ALLOC(folder.real_path, error);
    for (; outer; outer = outer->outer) {
        if (text_starts_with(outer->real_path, folder.real_path))
            return SERAC_OK;
    }
    if (links->count >= LIMIT_LINKS)
        return fail(error, SERAC_LIMIT, "%s is past the limit of %d links to folders", location, LIMIT_LINKS);
    TRY_ALLOC(!is_link || list_push(arena, links, location), error);

    DIR *directory = opendir(real_path);
    if (!directory)
        return errno == ENOTDIR ? SERAC_OK : fail_errno(error, errno, "cannot list %s", location);
    serac_status status = SERAC_OK;
    for (const struct dirent *entry; status == SERAC_OK && (entry = readdir(directory));)
        status = visit(arena, &folder, entry, links, error);
    closedir(directory);
    return status;
}

serac_status linked_folders_find(arena *arena, const char *folder, string_list *links, serac_error *error)
{
    return location_local_path(folder) ? walk(arena, folder, false, NULL, links, error) : SERAC_OK;
}
