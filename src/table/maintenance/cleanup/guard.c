/* Decides what may be deleted. The cheap tests come first, since each later one is skipped when no file is left. */
#include "table/maintenance/cleanup/guard.h"

#include "base/text.h"
#include "catalog/own_files.h"
#include "catalog/table_folders.h"
#include "metadata/table_properties.h"

static serac_status find_catalog_files(deletion_guard *guard, const serac_catalog *catalog, serac_error *error)
{
    slice prefix = catalog_own_files_prefix(catalog);
    if (prefix.size == 0)
        return SERAC_OK;
    const char *path = arena_string(&guard->memory, prefix);
    location_parts parts;
    TRY_ALLOC(path, error);
    TRY(location_canonical(&guard->resolver, path, &parts, error));
    TRY_ALLOC(guard->catalog_prefix = arena_strdup(&guard->memory, parts.path), error);
    return SERAC_OK;
}

serac_status guard_init(deletion_guard *guard, const serac_table *table, guard_options options, serac_error *error)
{
    *guard = (deletion_guard){table, options};
    TRY(table_check_writable(table, error));
    if (table_in_transaction(table))
        return fail(error, SERAC_INVALID, "cannot %s in a transaction: deleted files cannot be rolled back",
                    options.activity);
    bool gc_enabled;
    TRY(table_property_boolean(&table->metadata->properties, PROPERTY_GC_ENABLED, &gc_enabled, error));
    if (!gc_enabled)
        return fail(error, SERAC_INVALID, "cannot %s: %s has gc.enabled=false, as other tables may use its files",
                    options.activity, table_name_text(table->name).text);
    TRY(find_catalog_files(guard, table->catalog, error));
    return table_folders(&guard->resolver, &guard->memory, table->metadata, &guard->folders, error);
}

void guard_free(deletion_guard *guard)
{
    location_resolver_free(&guard->resolver);
    arena_free(&guard->memory);
}

static serac_status spare_outsiders(deletion_guard *guard, garbage *files, serac_error *error)
{
    for (size_t i = 0; i < garbage_size(files); i++) {
        garbage_file *file = garbage_at(files, i);
        if (file->spared)
            continue;
        location_parts parts;
        TRY(location_canonical(&guard->resolver, file->location, &parts, error));
        bool is_catalog = guard->catalog_prefix && text_starts_with(parts.path, guard->catalog_prefix);
        bool allowed = !is_catalog && (guard->options.allow_outside || folders_hold(&guard->folders, &parts));
        file->spared = !allowed;
        /* The walk of a table names a version hint whether or not there is one. */
        guard->counts.outside += !allowed && file->role != ROLE_METADATA;
    }
    return SERAC_OK;
}

static serac_status spare_registered_version(file_io *io, const char *note, garbage *files, serac_error *error)
{
    const table_metadata *version;
    TRY(sharing_read_version(io, note, &version, error));
    reachable_walk spare = {io, version, garbage_spare, files, .ignore_missing = true};
    serac_status status = reachable_from_table(&spare, error);
    table_metadata_release(version);
    return status;
}

/* What another name has written since it was registered looks just like an orphan, so no listed file is safe to delete.
 */
static serac_status spare_other_names(deletion_guard *guard, garbage *files, serac_error *error)
{
    int64_t doomed = garbage_doomed(files);
    if (guard->options.listing)
        garbage_spare_folder(files, &(location_parts){.path = ""});
    for (size_t i = 0; i < guard->sharing.registered.count && garbage_doomed(files) > 0; i++)
        TRY(spare_registered_version(guard->table->io, guard->sharing.registered.items[i], files, error));
    guard->counts.shared = doomed - garbage_doomed(files);
    return SERAC_OK;
}

static serac_status spare_foreign_files(deletion_guard *guard, garbage *files, serac_error *error)
{
    const serac_table *table = guard->table;
    const guard_options *options = &guard->options;
    TRY(spare_outsiders(guard, files, error));
    if (garbage_doomed(files) == 0)
        return SERAC_OK;

    provenance origin = {0};
    if (options->listing)
        TRY(provenance_review(files, table, options->listing, options->allow_outside, &origin, error));
    TRY(sharing_read(&guard->memory, table->io, table->metadata, &guard->sharing, error));
    /* Where there are notes, they tell whether a name that has committed is still there. */
    bool has_notes = guard->sharing.registered.count + guard->sharing.others.count > 0;
    if (has_notes ? guard->sharing.is_shared : origin.has_fork)
        TRY(spare_other_names(guard, files, error));

    int64_t doomed = garbage_doomed(files);
    if (doomed > 0)
        TRY(census_spare(options->census, table, origin.has_unmarked ? CENSUS_EVERY_FILE : CENSUS_FOLDERS, files,
                         error));
    guard->counts.borrowed = doomed - garbage_doomed(files);
    return SERAC_OK;
}

serac_status guard_review(deletion_guard *guard, garbage *files, serac_error *error)
{
    TRY(spare_foreign_files(guard, files, error));
    for (size_t i = 0; i < garbage_size(files); i++) {
        const garbage_file *file = garbage_at(files, i);
        if (file->spared)
            continue;
        guard->counts.files[file->role]++;
        count_add(&guard->counts.bytes, file->size);
    }
    guard->reviewed = files;
    return SERAC_OK;
}

serac_status guard_delete(deletion_guard *guard, serac_error *error)
{
    string_list by_role[ROLE_COUNT] = {0};
    for (size_t i = 0; i < garbage_size(guard->reviewed); i++) {
        const garbage_file *file = garbage_at(guard->reviewed, i);
        if (!file->spared)
            TRY_ALLOC(list_push(&guard->memory, &by_role[file->role], file->location), error);
    }
    for (file_role role = 0; role < ROLE_COUNT; role++)
        TRY(io_delete(guard->table->io, by_role[role].items, by_role[role].count, error));
    return SERAC_OK;
}

serac_status table_take_ownership(const serac_table *table, int64_t *note_count, serac_error *error)
{
    arena scratch = {0};
    table_sharing sharing;
    serac_status status = sharing_read(&scratch, table->io, table->metadata, &sharing, error);
    if (status == SERAC_OK)
        status = sharing_forget(table->io, &sharing, error);
    if (status == SERAC_OK)
        status = sharing_note(&scratch, table->io, table->metadata, NAME_CLAIMED, NULL, error);
    *note_count = (int64_t)sharing.registered.count;
    arena_free(&scratch);
    return status;
}
