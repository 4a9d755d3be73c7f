#include "io/location.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "base/text.h"

location_parts location_split(const char *location)
{
    location_parts parts = {.path = location};
    size_t length = strspn(location, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-.");
    if (length == 0 || !text_starts_with(location + length, ":/"))
        return parts;
    parts.scheme = slice_of(location, length);
    parts.path = location + length + 1;
    if (text_starts_with(parts.path, "//")) {
        parts.authority = slice_of(parts.path + 2, strcspn(parts.path + 2, "/"));
        parts.path += 2 + parts.authority.size;
    }
    return parts;
}

const char *location_local_path(const char *location)
{
    location_parts parts = location_split(location);
    if (parts.scheme.size > 0 && !text_is_word(parts.scheme, "file"))
        return NULL;
    /* PyIceberg reads "file://warehouse/t" as a relative path, and writes such locations. */
    if (parts.authority.size > 0 && !text_is_word(parts.authority, "localhost"))
        return (const char *)parts.authority.data;
    return parts.path;
}

slice location_key(const char *location)
{
    location_parts parts = location_split(location);
    const char *local = location_local_path(location);
    return slice_from_string(local ? local : parts.authority.size ? (const char *)parts.authority.data : location);
}

char *location_join(arena *arena, const char *folder, const char *name)
{
    return arena_printf(arena, "%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", name);
}

char *location_parent(arena *arena, const char *location)
{
    const char *slash = strrchr(location, '/');
    return arena_string(arena, slice_of(location, slash ? (size_t)(slash - location) : 0));
}

/* Drops empty and "." steps of an absolute path in place, and each ".." with the step before it. */
static void simplify(char *path)
{
    char *end = path;
    for (const char *step = path; *step;) {
        step += strspn(step, "/");
        slice name = slice_of(step, strcspn(step, "/"));
        step += name.size;
        if (text_is_word(name, "..")) {
            while (end > path && *--end != '/')
                continue;
        } else if (name.size > 0 && !text_is_word(name, ".")) {
            *end++ = '/';
            memmove(end, name.data, name.size);
            end += name.size;
        }
    }
    if (end == path)
        *end++ = '/';
    *end = '\0';
}

serac_status location_absolute(arena *arena, const char *location, const char **absolute, serac_error *error)
{
    location_parts parts = location_split(location);
    const char *path = location_local_path(location);
    if (!path || (parts.scheme.size > 0 && path[0] == '/')) {
        const char *shortest = parts.authority.size > 0 ? parts.path : parts.path + 1;
        size_t length = strlen(location);
        while (location + length > shortest && location[length - 1] == '/')
            length--;
        TRY_ALLOC(*absolute = arena_string(arena, slice_of(location, length)), error);
        return SERAC_OK;
    }

    char directory[PATH_MAX] = "";
    if (path[0] != '/' && !getcwd(directory, sizeof directory))
        return fail_errno(error, errno, "cannot find the working directory");
    char *whole = arena_printf(arena, "file://%s/%s", directory, path);
    TRY_ALLOC(whole, error);
    simplify(whole + strlen("file://"));
    *absolute = whole;
    return SERAC_OK;
}
