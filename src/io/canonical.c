/* Resolves local folders through the file system, and tidies the paths of other stores. */
#include "io/canonical.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#include "base/text.h"

void location_resolver_free(location_resolver *resolver)
{
    hash_map_free(&resolver->folders);
    arena_free(&resolver->memory);
    buffer_free(&resolver->path);
}

/* Resolves the longest part of a folder that exists, and gives the rest, which may yet be made inside that. */
static const char *resolve_existing(char *folder, char real[PATH_MAX])
{
    size_t end = strlen(folder);
    for (;;) {
        char cut = folder[end];
        folder[end] = '\0';
        bool exists = realpath(end ? folder : ".", real) != NULL;
        folder[end] = cut;
        if (exists)
            return folder + end;
        if (end == 0 || (errno != ENOENT && errno != ENOTDIR))
            return NULL;
        do
            end--;
        while (end > 0 && folder[end - 1] != '/');
    }
}

static serac_status resolve_folder(location_resolver *resolver, slice folder, const char **resolved, serac_error *error)
{
    hash_entry *known = hash_map_insert(&resolver->folders, folder, NULL);
    TRY_ALLOC(known, error);
    if (!known->pointer) {
        char real[PATH_MAX];
        char *given = arena_string(&resolver->memory, folder);
        TRY_ALLOC(given, error);
        const char *rest = resolve_existing(given, real);
        if (!rest)
            return fail_errno(error, errno, "cannot resolve %s", given);
        TRY_ALLOC(known->pointer = arena_printf(&resolver->memory, "%s/%s", real, rest), error);
    }
    *resolved = known->pointer;
    return SERAC_OK;
}

static void append_with_single_slashes(buffer *out, const char *path)
{
    for (const char *repeat; (repeat = strstr(path, "//")); path = repeat + 1)
        buffer_append(out, path, (size_t)(repeat - path));
    buffer_append_string(out, path);
}

serac_status location_canonical(location_resolver *resolver, const char *location, location_parts *parts,
                                serac_error *error)
{
    const char *local = location_local_path(location);
    *parts =
        local ? (location_parts){slice_from_string("file"), slice_from_string(""), local} : location_split(location);
    resolver->path.size = 0;
    if (local) {
        const char *slash = strrchr(local, '/');
        const char *folder;
        parts->path = slash ? slash + 1 : local;
        TRY(resolve_folder(resolver, slice_of(local, (size_t)(parts->path - local)), &folder, error));
        append_with_single_slashes(&resolver->path, folder);
    }
    append_with_single_slashes(&resolver->path, parts->path);
    TRY_ALLOC(parts->path = buffer_string(&resolver->path), error);
    return SERAC_OK;
}

serac_status location_canonical_folder(location_resolver *resolver, arena *arena, const char *folder,
                                       location_parts *parts, serac_error *error)
{
    const char *closed = arena_printf(arena, "%s%s", folder, text_ends_with(folder, "/") ? "" : "/");
    TRY_ALLOC(closed, error);
    TRY(location_canonical(resolver, closed, parts, error));
    TRY_ALLOC(parts->path = arena_strdup(arena, parts->path), error);
    return SERAC_OK;
}

static bool is_s3(slice scheme)
{
    return text_is_word(scheme, "s3") || text_is_word(scheme, "s3a") || text_is_word(scheme, "s3n");
}

bool location_same_scheme(slice a, slice b)
{
    return slice_equal(a, b) || (is_s3(a) && is_s3(b));
}

bool location_is_within(const location_parts *location, const location_parts *folder)
{
    return location_same_scheme(location->scheme, folder->scheme) &&
           slice_equal(location->authority, folder->authority) && text_starts_with(location->path, folder->path) &&
           !strstr(location->path, "/../");
}

serac_status folders_add_owned(location_resolver *resolver, arena *arena, const char *folder, folder_list *folders,
                               serac_error *error)
{
    if (!folder || !*folder)
        return SERAC_OK;
    location_parts parts;
    TRY(location_canonical_folder(resolver, arena, folder, &parts, error));
    /* A bucket may be one table's, but a whole machine is not. */
    if (location_local_path(folder) && strcmp(parts.path, "/") == 0)
        return SERAC_OK;
    TRY_ALLOC(list_push(arena, folders, parts), error);
    return SERAC_OK;
}

bool folders_hold(const folder_list *folders, const location_parts *location)
{
    for (size_t i = 0; i < folders->count; i++) {
        if (location_is_within(location, &folders->items[i]))
            return true;
    }
    return false;
}
