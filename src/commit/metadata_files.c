#include "commit/metadata_files.h"

#include "io/location.h"
#include "metadata/file_mark.h"
#include "metadata/table_properties.h"

serac_status metadata_files_init(metadata_files *files, serac_error *error)
{
    uint64_t bits;
    TRY(random_bytes(&bits, sizeof bits, error));
    files->snapshot_id = MAX((int64_t)(bits >> 1), 1);
    return random_uuid(files->commit_uuid, error);
}

/* `name` is NULL when memory ran out. */
static serac_status record(metadata_files *files, const table_metadata *metadata, const char *name,
                           const char **location, serac_error *error)
{
    const char *folder = table_property_text(&metadata->properties, PROPERTY_METADATA_PATH);
    if (!folder)
        folder = location_join(&files->arena, metadata->location, "metadata");
    TRY_ALLOC(name && folder && (*location = location_join(&files->arena, folder, name)), error);
    TRY_ALLOC(list_push(&files->arena, &files->written, *location), error);
    return SERAC_OK;
}

serac_status metadata_files_new_manifest(metadata_files *files, const table_metadata *metadata, int32_t spec_id,
                                         manifest_content content, manifest_writer **writer, serac_error *error)
{
    file_mark_apply(files->commit_uuid, metadata);
    const char *name = arena_printf(&files->arena, "%s-m%zu.avro", files->commit_uuid, files->written.count);
    const char *location;
    TRY(record(files, metadata, name, &location, error));
    return manifest_writer_new(files->io, metadata, location, spec_id, content, files->snapshot_id, writer, error);
}

serac_status metadata_files_name_list(metadata_files *files, const table_metadata *metadata, const char **location,
                                      serac_error *error)
{
    file_mark_apply(files->commit_uuid, metadata);
    const char *name = arena_printf(&files->arena, "snap-%" PRId64 "-%zu-%s.avro", files->snapshot_id,
                                    files->written.count, files->commit_uuid);
    return record(files, metadata, name, location, error);
}

static bool is_used(const char *location, const char *list_location, const manifest_list *manifests)
{
    if (strcmp(location, list_location) == 0)
        return true;
    for (size_t i = 0; i < manifests->count; i++) {
        if (strcmp(location, manifests->items[i].manifest_path) == 0)
            return true;
    }
    return false;
}

void metadata_files_delete_unused(metadata_files *files, const char *list_location, const manifest_list *manifests)
{
    size_t unused = 0;
    for (size_t i = 0; i < files->written.count; i++) {
        if (!list_location || !is_used(files->written.items[i], list_location, manifests))
            files->written.items[unused++] = files->written.items[i];
    }
    if (unused)
        io_delete(files->io, files->written.items, unused, NULL);
    files->written.count = 0;
}
