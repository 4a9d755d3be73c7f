#include "catalog/table_folders.h"

#include "base/text.h"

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

bool is_metadata_file_name(const char *location)
{
    return text_ends_with(location, ".metadata.json") || text_ends_with(location, ".metadata.json.gz");
}

/* Ends the listing with SERAC_EXISTS at the first metadata file that lies directly in `folder`. */
static serac_status stop_at_metadata_file(void *folder, const file_info *info, serac_error *error)
{
    bool found = is_metadata_file_name(info->location) && !strchr(info->location + strlen(folder) + 1, '/');
    return found ? fail(error, SERAC_EXISTS, "%s is a metadata file", info->location) : SERAC_OK;
}

serac_status table_folder_above(arena *arena, file_io *io, const char *location, const char **folder,
                                serac_error *error)
{
    char *candidate = arena_strdup(arena, location);
    TRY_ALLOC(candidate, error);
    const char *path = location_split(candidate).path;
    for (char *end = candidate + strlen(candidate); end; end = strrchr(path, '/')) {
        *end = '\0';
        char *metadata = location_join(arena, candidate, "metadata");
        TRY_ALLOC(metadata, error);
        serac_status status = io_list(io, metadata, stop_at_metadata_file, metadata, error);
        if (status == SERAC_EXISTS) {
            *folder = candidate;
            return SERAC_OK;
        }
        if (status != SERAC_DENIED && status != SERAC_UNSUPPORTED && status != SERAC_NOT_FOUND)
            TRY(status);
    }
    *folder = NULL;
    return SERAC_OK;
}
