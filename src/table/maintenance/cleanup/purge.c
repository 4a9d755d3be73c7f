/* The files are found before the drop, so that a table that cannot be read is left whole. */
#include "table/maintenance/cleanup/purge.h"

static serac_status purge(serac_table *table, deletion_guard *guard, garbage *files, serac_error *error)
{
    TRY(table_refresh(table, error));
    TRY(guard_init(guard, table, (guard_options){"purge the table"}, error));
    reachable_walk everything = {table->io, table->metadata, garbage_add, files, .ignore_missing = true};
    TRY(reachable_from_table(&everything, error));
    TRY(guard_review(guard, files, error));

    purge_scope scope = guard->counts.outside + guard->counts.borrowed > 0 ? PURGE_SOME_FILES : PURGE_EVERY_FILE;
    bool purged;
    TRY(catalog_drop_for_purge(table->catalog, table->name, guard->sharing.is_shared ? PURGE_ONE_OF_ITS_NAMES : scope,
                               &purged, error));
    if (purged)
        return SERAC_OK;
    serac_status status = guard_delete(guard, error);
    if (status == SERAC_OK && !guard->sharing.is_shared)
        status = sharing_forget(table->io, &guard->sharing, error);
    return error_prefix(error, status, "the table was dropped, but some of its files are left");
}

serac_status table_purge(serac_table *table, deletion_counts *counts, serac_error *error)
{
    deletion_guard guard = {0};
    garbage files = {0};
    serac_status status = purge(table, &guard, &files, error);
    if (counts)
        *counts = guard.counts;
    guard_free(&guard);
    garbage_free(&files);
    return status;
}
