/* Decides what may be deleted. */
#include "table/maintenance/cleanup/guard.h"

#include "base/text.h"
#include "catalog/own_files.h"
#include "metadata/table_properties.h"

const char *const table_folder_properties[] = {"write.data.path", "write.metadata.path", "write.object-storage.path",
                                               "write.folder-storage.path", NULL};

serac_status table_folders(location_resolver *resolver, arena *arena, const table_metadata *metadata,
                           folder_list *folders, serac_error *error)
{
    TRY(folders_add_owned(resolver, arena, metadata->location, folders, error));
    for (const char *const *key = table_folder_properties; *key; key++)
        TRY(folders_add_owned(resolver, arena, properties_get(&metadata->properties, *key, NULL), folders, error));
    return SERAC_OK;
}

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

serac_status guard_init(deletion_guard *guard, const serac_table *table, const char *activity, bool allow_outside,
                        serac_error *error)
{
    *guard = (deletion_guard){.io = io_retain(table->io), .allow_outside = allow_outside};
    TRY(table_check_writable(table, error));
    if (table_in_transaction(table))
        return fail(error, SERAC_INVALID, "cannot %s in a transaction: deleted files cannot be rolled back", activity);
    bool gc_enabled;
    TRY(table_property_boolean(&table->metadata->properties, PROPERTY_GC_ENABLED, &gc_enabled, error));
    if (!gc_enabled)
        return fail(error, SERAC_INVALID, "cannot %s: %s has gc.enabled=false, as other tables may use its files",
                    activity, table_name_text(table->name).text);
    TRY(find_catalog_files(guard, table->catalog, error));
    return table_folders(&guard->resolver, &guard->memory, table->metadata, &guard->folders, error);
}

void guard_free(deletion_guard *guard)
{
    io_release(guard->io);
    location_resolver_free(&guard->resolver);
    arena_free(&guard->memory);
}

serac_status guard_allows(deletion_guard *guard, const char *location, bool *allowed, serac_error *error)
{
    location_parts parts;
    TRY(location_canonical(&guard->resolver, location, &parts, error));
    bool is_catalog = guard->catalog_prefix && text_starts_with(parts.path, guard->catalog_prefix);
    *allowed = !is_catalog && (guard->allow_outside || folders_hold(&guard->folders, &parts));
    return SERAC_OK;
}

serac_status guard_delete(deletion_guard *guard, const string_list *locations, serac_error *error)
{
    string_list deletable = {0};
    for (size_t i = 0; i < locations->count; i++) {
        bool allowed;
        TRY(guard_allows(guard, locations->items[i], &allowed, error));
        if (allowed)
            TRY_ALLOC(list_push(&guard->memory, &deletable, locations->items[i]), error);
    }
    return deletable.count > 0 ? io_delete(guard->io, deletable.items, deletable.count, error) : SERAC_OK;
}
