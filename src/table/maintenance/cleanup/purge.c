/* The files are found before the drop, so that a table that cannot be read is left whole. */
#include "table/maintenance/cleanup/purge.h"

#include "table/maintenance/cleanup/neighbours.h"

static serac_status purge(serac_table *table, deletion_guard *guard, garbage *files, serac_error *error)
{
    TRY(table_refresh(table, error));
    TRY(guard_init(guard, table, "purge the table", false, error));
    reachable_walk everything = {table->io, table->metadata, garbage_add, files, .ignore_missing = true};
    TRY(reachable_from_table(&everything, error));
    TRY(spare_catalog_neighbours(files, table, &guard->folders, error));

    bool purged;
    deletion_counts counts;
    TRY(catalog_drop_for_purge(table->catalog, table->name, &purged, error));
    if (purged)
        return SERAC_OK;
    return error_prefix(error, garbage_delete(files, guard, false, &counts, error),
                        "the table was dropped, but some of its files are left");
}

serac_status table_purge(serac_table *table, serac_error *error)
{
    deletion_guard guard = {0};
    garbage files = {0};
    serac_status status = purge(table, &guard, &files, error);
    guard_free(&guard);
    garbage_free(&files);
    return status;
}
