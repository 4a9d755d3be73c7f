/* The steps around writing a statistics file. */
#include "table/maintenance/statistics/statistics_file.h"

#include "base/random.h"
#include "io/location.h"
#include "metadata/table_properties.h"

static serac_status set_statistics(void *argument, arena *arena, const table_metadata *base, metadata_changes *changes,
                                   serac_error *error)
{
    const metadata_update *update = argument;
    if (!table_metadata_snapshot(base, update->statistics->snapshot_id))
        return fail(error, SERAC_CONFLICT, "snapshot %" PRId64 " expired while its statistics were computed",
                    update->statistics->snapshot_id);
    return changes_add(arena, changes, *update, error);
}

static serac_status name_file(arena *arena, const table_metadata *metadata, const statistics_kind *kind,
                              statistics_file *file, serac_error *error)
{
    char uuid[UUID_TEXT_SIZE];
    TRY(random_uuid(uuid, error));
    const char *name =
        arena_printf(arena, "%s%" PRId64 "-%s%s", kind->prefix, file->snapshot_id, uuid, kind->extension);
    const char *folder = table_property_text(&metadata->properties, PROPERTY_METADATA_PATH);
    folder = folder ? folder : location_join(arena, metadata->location, "metadata");
    TRY_ALLOC(name && folder && (file->path = location_join(arena, folder, name)), error);
    return SERAC_OK;
}

serac_status statistics_compute(arena *arena, serac_table *table, int64_t snapshot_id, const statistics_kind *kind,
                                void *argument, const char **location, serac_error *error)
{
    *location = NULL;
    TRY(table_check_writable(table, error));
    table_version version = table_version_current(table->metadata);
    if (snapshot_id != SNAPSHOT_NONE)
        TRY(table_version_of_id(table->metadata, snapshot_id, &version, error));
    if (!version.snapshot)
        return SERAC_OK;

    statistics_file file = {.snapshot_id = version.snapshot->id};
    TRY(name_file(arena, table->metadata, kind, &file, error));
    TRY(kind->write(argument, arena, table, version, &file, error));
    if (!file.path)
        return SERAC_OK;
    serac_status status =
        table_commit_action(table, set_statistics, &(metadata_update){kind->update, .statistics = &file}, error);
    if (status != SERAC_OK && status != SERAC_COMMIT_UNKNOWN)
        io_delete(table->io, &file.path, 1, NULL);
    *location = file.path;
    return status;
}
