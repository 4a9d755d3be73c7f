#include "table/overwrite_check.h"

#include <limits.h>
#include <stdlib.h>

#include "base/text.h"
#include "catalog/table_folders.h"
#include "io/local_path.h"
#include "table/maintenance/cleanup/census.h"
#include "table/maintenance/relocate/warehouse.h"

static serac_status is_in_database(arena *scratch, file_io *io, const char *path, bool *found, serac_error *error)
{
    static const char magic[] = "SQLite format 3";
    static const char *const companions[] = {"-wal", "-shm", "-journal", ".lock"};
    slice database = slice_from_string(path);
    for (size_t i = 0; i < COUNT_OF(companions); i++)
        database.size -= text_ends_with(path, companions[i]) ? strlen(companions[i]) : 0;
    const char *location = arena_string(scratch, database);
    TRY_ALLOC(location, error);
    *found = false;
    /* Closing a descriptor drops the locks that SQLite holds on the same file in this process. A database that may be
     * open has its shared memory beside it, and needs no look. */
    const char *memory = arena_printf(scratch, "%s-shm", location);
    TRY_ALLOC(memory, error);
    input_file *file;
    if (local_path_exists(memory)) {
        *found = true;
    } else if (!local_path_is_stream(location) && io_open(io, location, &file, NULL) == SERAC_OK) {
        char head[sizeof magic];
        *found = input_read(file, 0, sizeof head, head, NULL) == SERAC_OK && memcmp(head, magic, sizeof head) == 0;
        input_close(file);
    }
    return SERAC_OK;
}

static serac_status is_in_table_folder(arena *scratch, file_io *io, const char *path, bool *found, serac_error *error)
{
    const char *folder;
    TRY(table_folder_above(scratch, io, path, &folder, error));
    /* A partitioned export replaces a whole folder. */
    const char *inside = arena_printf(scratch, "%s/", folder ? path + strlen(folder) : "elsewhere");
    TRY_ALLOC(inside, error);
    *found = !inside[1] || text_starts_with(inside, "/data/") || text_starts_with(inside, "/metadata/");
    return SERAC_OK;
}

/* Only a catalog of local tables is asked, and only about a file that is not known to be text or Arrow. */
static serac_status is_reached(catalog_set *catalogs, const char *path, bool *found, serac_error *error)
{
    static const char *const exports[] = {".csv", ".tsv", ".txt", ".jsonl", ".arrow"};
    const char *extension = strrchr(path, '.');
    const properties *settings = catalog_set_settings(catalogs, NULL);
    const char *uri = properties_get(settings, "uri", "sqlite");
    *found = false;
    if ((extension && text_is_among(extension, exports, COUNT_OF(exports))) || !strstr(uri, "sqlite") ||
        !location_local_path(properties_get(settings, "warehouse", ".")) ||
        text_equal(properties_get(settings, "type", NULL), "glue"))
        return SERAC_OK;
    serac_catalog *catalog;
    TRY(warehouse_open(catalogs, NULL, &catalog, error));
    return catalog_uses_file(catalog, path, found, error);
}

static serac_status check(arena *scratch, file_io *io, catalog_set *catalogs, const char *given, serac_error *error)
{
    char real[PATH_MAX];
    bool exists = realpath(given, real) != NULL;
    bool found;
    TRY(is_in_database(scratch, io, exists ? real : given, &found, error));
    if (found)
        return fail(error, SERAC_INVALID, "%s belongs to a catalog's database: write to another file", given);
    if (!exists || local_path_is_stream(real))
        return SERAC_OK;
    TRY(is_in_table_folder(scratch, io, real, &found, error));
    if (!found && catalogs)
        TRY(is_reached(catalogs, real, &found, error));
    return found ? fail(error, SERAC_INVALID, "%s belongs to a table: write to another file", given) : SERAC_OK;
}

serac_status check_safe_to_overwrite(serac_context *context, catalog_set *catalogs, const char *path,
                                     serac_error *error)
{
    const char *local = location_local_path(path);
    if (!local)
        return SERAC_OK;
    file_io *io;
    TRY(io_new(context, NULL, &io, error));
    arena scratch = {0};
    serac_status status = check(&scratch, io, catalogs, local, error);
    arena_free(&scratch);
    io_release(io);
    return status;
}
