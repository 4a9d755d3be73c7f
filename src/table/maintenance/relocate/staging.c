/* Swaps prefixes, and keeps the list of files to copy. */
#include "table/maintenance/relocate/staging.h"

#include "io/location.h"

/* Spark spells one local folder as "file:/a" and as "file:///a" in the same table. */
static slice without_local_scheme(slice location)
{
    static const char *const spellings[] = {"file:///", "file:/"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        size_t size = strlen(spellings[i]) - 1;
        if (slice_starts_with(location, slice_from_string(spellings[i])))
            return slice_of(location.data + size, location.size - size);
    }
    return location;
}

static serac_status relative_part(const staging *stage, slice location, slice *rest, serac_error *error)
{
    slice path = without_local_scheme(location);
    slice prefix = without_local_scheme(stage->source);
    if (!slice_starts_with(path, prefix) || (path.size > prefix.size && path.data[prefix.size] != '/'))
        return fail(error, SERAC_INVALID, "%.*s is not under the source prefix %.*s", SLICE_ARGS(location),
                    SLICE_ARGS(stage->source));
    *rest = slice_of(path.data + prefix.size, path.size - prefix.size);
    return SERAC_OK;
}

serac_status staging_append_target(const staging *stage, slice location, buffer *out, serac_error *error)
{
    slice rest;
    TRY(relative_part(stage, location, &rest, error));
    buffer_append_string(out, stage->target);
    buffer_append(out, rest.data, rest.size);
    return buffer_check(out, error);
}

serac_status staging_target(const staging *stage, arena *arena, const char *location, const char **target,
                            serac_error *error)
{
    slice rest;
    TRY(relative_part(stage, slice_from_string(location), &rest, error));
    TRY_ALLOC(*target = arena_printf(arena, "%s%s", stage->target, (const char *)rest.data), error);
    return SERAC_OK;
}

static void append_cell(buffer *out, const char *text, char end)
{
    bool quoted = strpbrk(text, ",\"\r\n") != NULL;
    buffer_append_string(out, quoted ? "\"" : "");
    for (; *text; text++)
        buffer_append(out, *text == '"' ? "\"\"" : text, *text == '"' ? 2 : 1);
    buffer_append_string(out, quoted ? "\"" : "");
    buffer_append_byte(out, (uint8_t)end);
}

static serac_status list_file(staging *stage, const char *from, const char *location, serac_error *error)
{
    const char *target;
    TRY(staging_target(stage, &stage->memory, location, &target, error));
    append_cell(&stage->file_list, from, ',');
    append_cell(&stage->file_list, target, '\n');
    return buffer_check(&stage->file_list, error);
}

serac_status staging_copy(staging *stage, const char *location, serac_error *error)
{
    bool added;
    TRY_ALLOC(hash_map_insert(&stage->listed, slice_from_string(location), &added), error);
    return added ? list_file(stage, location, location, error) : SERAC_OK;
}

serac_status staging_place(staging *stage, const char *location, const char **staged, serac_error *error)
{
    slice rest;
    TRY(relative_part(stage, slice_from_string(location), &rest, error));
    const char *path = (const char *)rest.data;
    if (rest.size == 0 || strstr(path, "/../"))
        return fail(error, SERAC_INVALID, "%s cannot be staged: it is no file under the source prefix", location);
    TRY_ALLOC(*staged = location_join(&stage->memory, stage->folder, path + 1), error);

    file_info existing;
    serac_status status = io_stat(stage->io, *staged, &existing, error);
    if (status == SERAC_OK)
        return fail(error, SERAC_EXISTS, "%s exists already: stage into a new folder", *staged);
    return status == SERAC_NOT_FOUND ? list_file(stage, *staged, location, error) : status;
}

serac_status staging_written(staging *stage, const char *staged, serac_error *error)
{
    TRY_ALLOC(list_push(&stage->memory, &stage->written, staged), error);
    return SERAC_OK;
}
