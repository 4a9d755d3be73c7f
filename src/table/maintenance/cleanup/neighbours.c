/* Finds neighbours in two ways: through the catalog, and by the metadata files that a listing turns up. */
#include "table/maintenance/cleanup/neighbours.h"

#include "base/text.h"
#include "catalog/walk.h"

/* Writers put "table-uuid" among the first members of a metadata file. */
#define UUID_SEARCH_BYTES 4096

typedef struct search {
    garbage *files;
    const serac_table *table;
    const folder_list *folders;
    arena memory;
    buffer bytes;
    hash_map newest; /* from the UUID of another table to its newest table_metadata so far */
} search;

static serac_status finish(search *state, serac_status status)
{
    for (size_t i = 0; i < state->newest.entries.count; i++)
        table_metadata_release(state->newest.entries.items[i].pointer);
    hash_map_free(&state->newest);
    buffer_free(&state->bytes);
    arena_free(&state->memory);
    return status;
}

static serac_status spare_table(search *state, file_io *io, const table_metadata *other, serac_error *error)
{
    reachable_walk spare = {io, other, garbage_spare, state->files};
    return error_prefix(error, reachable_from_table(&spare, error), "another table, %s, has files in the same place",
                        other->metadata_location);
}

/* ---- Through the catalog. */

static serac_status spare_if_overlapping(search *state, const loaded_table *other, serac_error *error)
{
    folder_list theirs = {0};
    TRY(table_folders(&state->files->resolver, &state->memory, other->metadata, &theirs, error));
    bool overlaps = false;
    for (size_t i = 0; i < theirs.count; i++)
        overlaps |= folders_hold(state->folders, &theirs.items[i]);
    for (size_t i = 0; i < state->folders->count; i++)
        overlaps |= folders_hold(&theirs, &state->folders->items[i]);
    return overlaps ? spare_table(state, other->io, other->metadata, error) : SERAC_OK;
}

/* One table that is broken, or hidden from this user, must not stop the maintenance of all others. If it keeps metadata
 * files here, the listing finds it. */
static bool can_pass_over(serac_status status)
{
    return status == SERAC_NOT_FOUND || status == SERAC_DENIED || status == SERAC_CORRUPT ||
           status == SERAC_UNSUPPORTED;
}

static serac_status search_table(void *argument, table_name name, serac_error *error)
{
    search *state = argument;
    if (table_name_equal(name, state->table->name))
        return SERAC_OK;
    const loaded_table *other;
    serac_status status = catalog_load_table(state->table->catalog, name, &other, error);
    if (status != SERAC_OK)
        return can_pass_over(status) ? SERAC_OK : status;
    status = spare_if_overlapping(state, other, error);
    loaded_table_release(other);
    return status;
}

serac_status spare_catalog_neighbours(garbage *files, const serac_table *table, const folder_list *folders,
                                      serac_error *error)
{
    search state = {.files = files, .table = table, .folders = folders};
    return finish(&state, catalog_visit_tables(table->catalog, search_table, &state, error));
}

/* ---- By metadata files. */

static bool names_uuid(slice json, const char *uuid)
{
    static const char key[] = "\"table-uuid\"";
    const uint8_t *at = json.size > 0 ? memmem(json.data, json.size, key, sizeof key - 1) : NULL;
    if (!at || !uuid)
        return false;
    const uint8_t *end = json.data + json.size;
    for (at += sizeof key - 1; at < end && *at && strchr(" \t\r\n:\"", *at); at++)
        continue;
    return slice_starts_with(slice_of(at, (size_t)(end - at)), slice_from_string(uuid));
}

/* A table may have thousands of old versions, which are too many to parse. */
static serac_status starts_as_own(search *state, const char *location, bool *is_own, serac_error *error)
{
    uint8_t start[UUID_SEARCH_BYTES];
    input_file *file;
    TRY(io_open(state->table->io, location, &file, error));
    serac_status status = input_read(file, 0, sizeof start, start, error);
    input_close(file);
    *is_own = status == SERAC_OK && names_uuid(slice_of(start, sizeof start), state->table->metadata->uuid);
    return status == SERAC_CORRUPT ? SERAC_OK : status; /* the file is shorter than that */
}

static serac_status keep_if_newest(search *state, const table_metadata *other, serac_error *error)
{
    hash_entry *entry = hash_map_insert(&state->newest, slice_from_string(other->uuid ? other->uuid : ""), NULL);
    TRY_ALLOC(entry, error);
    const table_metadata *known = entry->pointer;
    if (!known || known->last_updated_ms < other->last_updated_ms ||
        (known->last_updated_ms == other->last_updated_ms && known->metadata_log.count < other->metadata_log.count)) {
        table_metadata_release(known);
        entry->pointer = (void *)table_metadata_retain(other);
    }
    return garbage_spare(state->files, other->metadata_location, ROLE_METADATA, 0, error);
}

/* A file that is neither a table's metadata nor a view's is what a crash left of one of this table's versions. */
static serac_status spare_if_view(search *state, const char *location, serac_error *error)
{
    const view_metadata *view;
    serac_status status = view_metadata_parse(buffer_slice(&state->bytes), location, &view, error);
    if (status != SERAC_OK)
        return status == SERAC_NO_MEMORY ? status : SERAC_OK;
    view_metadata_release(view);
    return garbage_spare(state->files, location, ROLE_METADATA, 0, error);
}

static serac_status identify(search *state, const char *location, serac_error *error)
{
    bool is_own;
    TRY(starts_as_own(state, location, &is_own, error));
    if (is_own)
        return SERAC_OK;
    state->bytes.size = 0;
    TRY(io_read_all(state->table->io, location, &state->bytes, error));
    const table_metadata *other;
    serac_status status = table_metadata_parse(buffer_slice(&state->bytes), location, &other, error);
    if (status != SERAC_OK)
        return status == SERAC_CORRUPT ? spare_if_view(state, location, error) : status;

    const char *uuid = state->table->metadata->uuid;
    is_own = uuid && other->uuid ? strcmp(uuid, other->uuid) == 0 : !uuid && !other->uuid;
    status = is_own ? SERAC_OK : keep_if_newest(state, other, error);
    table_metadata_release(other);
    return status;
}

/* The folder of the table that a metadata file belongs to: the file's own, or the one above if that is "metadata". */
static serac_status home_of(search *state, const char *location, location_parts *home, serac_error *error)
{
    TRY(location_canonical(&state->files->resolver, location, home, error));
    char *path = arena_strdup(&state->memory, home->path);
    TRY_ALLOC(path, error);
    char *slash = strrchr(path, '/');
    *(slash ? slash + 1 : path) = 0;
    if (text_ends_with(path, "/metadata/"))
        path[strlen(path) - strlen("metadata/")] = 0;
    home->path = path;
    return SERAC_OK;
}

static bool is_nested(const folder_list *own, const location_parts *home)
{
    for (size_t i = 0; i < own->count; i++) {
        if (location_is_within(&own->items[i], home))
            return false;
    }
    return true;
}

static serac_status search_files(search *state, const string_list *metadata_files, serac_error *error)
{
    folder_list own = {0};
    folder_list nested = {0};
    TRY(table_folders(&state->files->resolver, &state->memory, state->table->metadata, &own, error));
    for (size_t i = 0; i < metadata_files->count; i++) {
        location_parts home;
        TRY(context_check(state->table->context, error));
        TRY(home_of(state, metadata_files->items[i], &home, error));
        if (!is_nested(&own, &home)) {
            serac_status status = identify(state, metadata_files->items[i], error);
            TRY(status == SERAC_NOT_FOUND ? SERAC_OK : status); /* a commit has just deleted it */
        } else if (!folders_hold(&nested, &home)) {
            TRY_ALLOC(list_push(&state->memory, &nested, home), error);
            garbage_spare_folder(state->files, &home);
        }
    }
    for (size_t i = 0; i < state->newest.entries.count; i++)
        TRY(spare_table(state, state->table->io, state->newest.entries.items[i].pointer, error));
    return SERAC_OK;
}

serac_status spare_listed_neighbours(garbage *files, const serac_table *table, const string_list *metadata_files,
                                     serac_error *error)
{
    search state = {.files = files, .table = table};
    return finish(&state, search_files(&state, metadata_files, error));
}
