/* Loading, creating and registering through a pointer. */
#include "catalog/pointer.h"

#include "base/calendar.h"
#include "io/location.h"
#include "metadata/apply.h"

/* A writer that deletes old metadata can remove a file between the reading of the pointer and of the file. */
#define LOAD_ATTEMPTS 5

static serac_status locate(serac_catalog *catalog, arena *arena, table_name name, catalog_pointer *found,
                           serac_error *error)
{
    *found = (catalog_pointer){0};
    return catalog->type->locate(catalog, arena, name, found, error);
}

static serac_status exists(serac_catalog *catalog, arena *arena, entry_kind kind, table_name name, bool *is_there,
                           serac_error *error)
{
    catalog_pointer found;
    TRY(locate(catalog, arena, name, &found, error));
    *is_there = found.metadata_location && found.kind == kind;
    return SERAC_OK;
}

static serac_status read_table(serac_catalog *catalog, table_name name, const char *location,
                               const loaded_table **table, serac_error *error)
{
    /* A filesystem table that is dropped and made again repeats its file names. */
    if (catalog->type->swap_writes_metadata)
        return loaded_table_read_file(catalog->io, location, table, error);
    *table = table_cache_get(&catalog->cache, name);
    if (*table && strcmp((*table)->metadata->metadata_location, location) == 0)
        return SERAC_OK;
    loaded_table_release(*table);
    *table = NULL;
    TRY(loaded_table_read_file(catalog->io, location, table, error));
    table_cache_put(&catalog->cache, name, *table);
    return SERAC_OK;
}

/* A name whose file is gone is damage, and must not pass for a name that is free. */
static serac_status blame_missing_file(serac_status status, table_name name, serac_error *error)
{
    if (status != SERAC_NOT_FOUND)
        return status;
    if (error)
        error->status = SERAC_CORRUPT;
    return error_prefix(error, SERAC_CORRUPT, "the metadata file of %s is missing", table_name_text(name).text);
}

serac_status pointer_find_table(serac_catalog *catalog, arena *arena, table_name name, const loaded_table **table,
                                catalog_pointer *found, serac_error *error)
{
    *table = NULL;
    serac_status status = SERAC_NOT_FOUND;
    for (int attempt = 0; attempt < LOAD_ATTEMPTS && status == SERAC_NOT_FOUND; attempt++) {
        TRY(locate(catalog, arena, name, found, error));
        if (!found->metadata_location || found->kind != ENTRY_TABLE)
            return SERAC_OK;
        status = read_table(catalog, name, found->metadata_location, table, error);
    }
    return blame_missing_file(status, name, error);
}

static serac_status load_table(serac_catalog *catalog, arena *arena, table_name name, const loaded_table **table,
                               serac_error *error)
{
    catalog_pointer found;
    TRY(pointer_find_table(catalog, arena, name, table, &found, error));
    return *table ? SERAC_OK : fail_no_entry(error, ENTRY_TABLE, name);
}

/* Appends a name as that of one folder, which can neither climb out of its parent nor be taken for a URL's query. */
static void append_folder_name(buffer *out, const char *name)
{
    bool only_dots = name[strspn(name, ".")] == '\0';
    for (const char *at = name; *at; at++) {
        if (only_dots || (uint8_t)*at < ' ' || strchr("/\\%?#", *at))
            buffer_printf(out, "%%%02X", (uint8_t)*at);
        else
            buffer_append_byte(out, (uint8_t)*at);
    }
}

serac_status pointer_usual_location(serac_catalog *catalog, arena *arena, table_name name,
                                    const properties *of_namespace, const char **location, serac_error *error)
{
    const char *own = properties_get(of_namespace, "location", NULL);
    const char *parent = own ? own : properties_get(&catalog->settings, "warehouse", NULL);
    if (!parent)
        return fail(error, SERAC_INVALID, "%s needs a location: catalog %s has no warehouse",
                    table_name_text(name).text, catalog->name);
    TRY(location_absolute(arena, parent, &parent, error));
    buffer path = {0};
    buffer_printf(&path, "%s/", parent);
    if (!own) {
        /* Dots between the levels keep the namespace a.b out of the folder of the table a.b. */
        for (size_t i = 0; i < name.space.count; i++) {
            buffer_append_string(&path, i ? "." : "");
            append_folder_name(&path, name.space.levels[i]);
        }
        buffer_printf(&path, "%s/", catalog->type->folder_suffix ? catalog->type->folder_suffix : "");
    }
    append_folder_name(&path, name.name);
    TRY_ALLOC(*location = buffer_finish(&path, arena), error);
    return SERAC_OK;
}

static serac_status check_free(serac_catalog *catalog, arena *arena, table_name name, serac_error *error)
{
    catalog_pointer found;
    TRY(locate(catalog, arena, name, &found, error));
    return found.metadata_location ? fail_entry_exists(error, found.kind, name) : SERAC_OK;
}

/* Checks that the namespace exists and the name is free, and settles `*location`, which may be NULL. */
static serac_status find_place(serac_catalog *catalog, arena *arena, table_name name, const char **location,
                               serac_error *error)
{
    properties of_namespace = {0};
    TRY(catalog_load_namespace(catalog, name.space, arena, &of_namespace, error));
    TRY(check_free(catalog, arena, name, error));
    if (*location)
        return location_absolute(arena, *location, location, error);
    TRY(pointer_usual_location(catalog, arena, name, &of_namespace, location, error));
    return catalog->type->place ? catalog->type->place(catalog, arena, name, location, error) : SERAC_OK;
}

static serac_status publish_new(serac_catalog *catalog, arena *arena, pointer_swap *swap, serac_error *error)
{
    serac_status status = pointer_publish(catalog, arena, swap, 1, error);
    return status == SERAC_CONFLICT && !swap->from ? fail_entry_exists(error, swap->kind, swap->name) : status;
}

static serac_status create_table(serac_catalog *catalog, arena *arena, table_name name, table_definition definition,
                                 bool staged, const loaded_table **table, serac_error *error)
{
    TRY(find_place(catalog, arena, name, &definition.location, error));
    metadata_changes changes = {0};
    TRY(changes_create_table(arena, &definition, &changes, error));
    const table_metadata *metadata;
    TRY(table_metadata_apply(NULL, &changes, clock_now_ms(), &metadata, error));
    serac_status status = loaded_table_new(metadata, catalog->io, NULL, table, error);
    table_metadata_release(metadata);
    if (status != SERAC_OK || staged)
        return status;

    status = publish_new(catalog, arena, &(pointer_swap){ENTRY_TABLE, name, .table = (*table)->metadata}, error);
    if (status == SERAC_OK)
        table_cache_put(&catalog->cache, name, *table);
    else
        loaded_table_release(*table);
    return status;
}

static serac_status read_view(serac_catalog *catalog, const char *location, const view_metadata **view,
                              serac_error *error)
{
    buffer bytes = {0};
    serac_status status = io_read_all(catalog->io, location, &bytes, error);
    if (status == SERAC_OK)
        status = view_metadata_parse(buffer_slice(&bytes), location, view, error);
    buffer_free(&bytes);
    return status;
}

static serac_status load_view(serac_catalog *catalog, arena *arena, table_name name, const view_metadata **view,
                              serac_error *error)
{
    catalog_pointer found;
    TRY(locate(catalog, arena, name, &found, error));
    if (!found.metadata_location || found.kind != ENTRY_VIEW)
        return fail_no_entry(error, ENTRY_VIEW, name);
    return blame_missing_file(read_view(catalog, found.metadata_location, view, error), name, error);
}

/* Applies the changes to `base`, which is NULL for a new view, and makes the result current. */
static serac_status publish_view(serac_catalog *catalog, arena *arena, table_name name, const view_metadata *base,
                                 const metadata_changes *changes, const view_metadata **view, serac_error *error)
{
    TRY(view_metadata_apply(base, changes, clock_now_ms(), view, error));
    if (*view == base)
        return SERAC_OK;
    pointer_swap swap = {ENTRY_VIEW, name, base ? base->metadata_location : NULL, .view = *view};
    serac_status status = publish_new(catalog, arena, &swap, error);
    if (status != SERAC_OK)
        view_metadata_release(*view);
    return status;
}

static serac_status create_view(serac_catalog *catalog, arena *arena, table_name name, view_definition definition,
                                const view_metadata **view, serac_error *error)
{
    TRY(find_place(catalog, arena, name, &definition.location, error));
    metadata_changes changes = {0};
    TRY(changes_define_view(arena, NULL, &definition, &changes, error));
    return publish_view(catalog, arena, name, NULL, &changes, view, error);
}

static serac_status commit_view(serac_catalog *catalog, arena *arena, table_name name, const metadata_changes *changes,
                                const view_metadata **view, serac_error *error)
{
    const char *tried = NULL;
    for (int attempt = 1;; attempt++) {
        const view_metadata *base;
        TRY(load_view(catalog, arena, name, &base, error));
        /* A conflict on a version that has not moved is a failed requirement. */
        bool moved = !tried || strcmp(tried, base->metadata_location) != 0;
        tried = arena_strdup(arena, base->metadata_location);
        serac_status status = publish_view(catalog, arena, name, base, changes, view, error);
        view_metadata_release(base);
        if (status != SERAC_CONFLICT || !moved || attempt == POINTER_SWAP_ATTEMPTS)
            return status;
        TRY(pointer_back_off(catalog, attempt, error));
    }
}

static serac_status adopt(serac_catalog *catalog, arena *arena, entry_kind kind, table_name name, const char *location,
                          bool overwrite, serac_error *error)
{
    TRY(catalog_load_namespace(catalog, name.space, arena, &(properties){0}, error));
    catalog_pointer found;
    TRY(locate(catalog, arena, name, &found, error));
    if (found.metadata_location && (!overwrite || found.kind != kind))
        return fail_entry_exists(error, found.kind, name);

    pointer_swap swap = {kind, name, found.metadata_location};
    TRY(location_absolute(arena, location, &swap.to, error));
    const loaded_table *table = NULL;
    TRY(kind == ENTRY_VIEW ? read_view(catalog, swap.to, &swap.view, error)
                           : loaded_table_read_file(catalog->io, swap.to, &table, error));
    swap.table = table ? table->metadata : NULL;
    serac_status status = publish_new(catalog, arena, &swap, error);
    loaded_table_release(table);
    view_metadata_release(swap.view);
    return status;
}

const metadata_operations pointer_operations = {
    .exists = exists,
    .adopt = adopt,
    .load_table = load_table,
    .create_table = create_table,
    .commit = pointer_commit,
    .load_view = load_view,
    .create_view = create_view,
    .commit_view = commit_view,
};
