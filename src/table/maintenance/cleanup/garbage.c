/* A set of files to delete. */
#include "table/maintenance/cleanup/garbage.h"

#include "base/text.h"

void garbage_free(garbage *set)
{
    hash_map_free(&set->files);
    location_resolver_free(&set->resolver);
    arena_free(&set->memory);
    *set = (garbage){0};
}

serac_status garbage_find(garbage *set, const char *location, location_parts *parts, garbage_file **file,
                          serac_error *error)
{
    TRY(location_canonical(&set->resolver, location, parts, error));
    const hash_entry *entry = hash_map_find(&set->files, slice_from_string(parts->path));
    *file = entry ? entry->pointer : NULL;
    return SERAC_OK;
}

serac_status garbage_add(void *argument, const char *location, file_role role, int64_t size, serac_error *error)
{
    garbage *set = argument;
    location_parts parts;
    garbage_file *file;
    TRY(garbage_find(set, location, &parts, &file, error));
    if (file)
        return SERAC_OK;
    TRY_ALLOC(file = arena_new(&set->memory, garbage_file, 1), error);
    *file = (garbage_file){arena_strdup(&set->memory, location), role, size};
    TRY_ALLOC(file->location, error);
    hash_entry *entry = hash_map_insert(&set->files, slice_from_string(parts.path), NULL);
    TRY_ALLOC(entry, error);
    entry->pointer = file;
    return SERAC_OK;
}

serac_status garbage_spare(void *argument, const char *location, file_role role, int64_t size, serac_error *error)
{
    (void)role, (void)size;
    location_parts parts;
    garbage_file *file;
    TRY(garbage_find(argument, location, &parts, &file, error));
    if (file)
        file->spared = true;
    return SERAC_OK;
}

void garbage_spare_folder(garbage *set, const location_parts *folder)
{
    for (size_t i = 0; i < set->files.entries.count; i++) {
        const hash_entry *entry = &set->files.entries.items[i];
        if (text_starts_with((const char *)entry->key.data, folder->path))
            ((garbage_file *)entry->pointer)->spared = true;
    }
}

int64_t garbage_doomed(const garbage *set)
{
    int64_t count = 0;
    for (size_t i = 0; i < garbage_size(set); i++)
        count += !garbage_at(set, i)->spared;
    return count;
}
