#include "catalog/version_file.h"

#include <stdlib.h>

#include "base/text.h"
#include "catalog/table_cache.h"
#include "io/location.h"

static const char *const version_suffixes[] = {".metadata.json", ".gz.metadata.json", ".metadata.json.gz"};

int64_t version_file_number(const char *location)
{
    const char *slash = strrchr(location, '/');
    const char *name = slash ? slash + 1 : location;
    size_t digits = *name == 'v' ? strspn(name + 1, "0123456789") : 0;
    for (size_t i = 0; digits > 0 && digits < 18 && i < COUNT_OF(version_suffixes); i++) {
        if (strcmp(name + 1 + digits, version_suffixes[i]) == 0)
            return strtoll(name + 1, NULL, 10);
    }
    return 0;
}

typedef struct version_search {
    file_io *io;
    arena *arena;
    const char *folder; /* of the metadata files */
    int64_t version;
    const char *location;
} version_search;

/* Moves the search to a version if its file exists. */
static serac_status probe(version_search *search, int64_t version, bool *found, serac_error *error)
{
    *found = false;
    for (size_t i = 0; i < COUNT_OF(version_suffixes) && !*found; i++) {
        char *location = arena_printf(search->arena, "%s/v%" PRId64 "%s", search->folder, version, version_suffixes[i]);
        TRY_ALLOC(location, error);
        serac_status status = io_stat(search->io, location, &(file_info){0}, error);
        if (status == SERAC_NOT_FOUND)
            continue;
        TRY(status);
        *found = true;
        search->version = version;
        search->location = location;
    }
    return SERAC_OK;
}

static serac_status keep_highest(void *argument, const file_info *info, serac_error *error)
{
    version_search *search = argument;
    int64_t version = version_file_number(info->location);
    if (version > search->version && !strchr(info->location + strlen(search->folder) + 1, '/')) {
        search->version = version;
        TRY_ALLOC(search->location = arena_strdup(search->arena, info->location), error);
    }
    return SERAC_OK;
}

/* 0 when the hint is missing or is no number. */
static serac_status read_hint(version_search *search, int64_t *version, serac_error *error)
{
    const char *location = location_join(search->arena, search->folder, VERSION_HINT_FILE);
    TRY_ALLOC(location, error);
    buffer bytes = {0};
    serac_status status = io_read_all(search->io, location, &bytes, error);
    const char *text = status == SERAC_OK ? buffer_string(&bytes) : NULL;
    if (!text || !text_to_integer(slice_of(text, strcspn(text, " \r\n")), version) || *version > INT32_MAX)
        *version = 0;
    buffer_free(&bytes);
    return status == SERAC_NOT_FOUND ? SERAC_OK : status;
}

serac_status version_file_newest(file_io *io, arena *arena, const char *folder, const char **location,
                                 serac_error *error)
{
    version_search search = {io, arena, location_join(arena, folder, "metadata")};
    TRY_ALLOC(search.folder, error);
    int64_t hint;
    TRY(read_hint(&search, &hint, error));
    bool found = false;
    if (hint > 0)
        TRY(probe(&search, hint, &found, error));
    if (!found)
        TRY(io_list(io, search.folder, keep_highest, &search, error));
    while (found)
        TRY(probe(&search, search.version + 1, &found, error));
    *location = search.location;
    return SERAC_OK;
}

serac_status loaded_table_read(file_io *io, const char *location, const loaded_table **table, serac_error *error)
{
    arena scratch = {0};
    const char *newest = NULL;
    serac_status status = SERAC_OK;
    if (!text_ends_with(location, ".json") && !text_ends_with(location, ".gz"))
        status = version_file_newest(io, &scratch, location, &newest, error);
    if (status == SERAC_OK)
        status = loaded_table_read_file(io, newest ? newest : location, table, error);
    arena_free(&scratch);
    return status;
}
