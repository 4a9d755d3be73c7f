/* A file that is missing from a table that has not changed is really lost. */
#include "table/maintenance/cleanup/moving_table.h"

#define MAX_ATTEMPTS 20

static serac_status refresh(serac_table *table, bool *changed)
{
    const table_metadata *before = table_metadata_retain(table->metadata);
    serac_status status = table_refresh(table, NULL);
    const char *now = table->metadata->metadata_location;
    *changed = now && before->metadata_location && strcmp(now, before->metadata_location) != 0;
    table_metadata_release(before);
    return status;
}

serac_status read_moving_table(serac_table *table, table_reading *read, void *argument, serac_error *error)
{
    for (int attempt = 1;; attempt++) {
        serac_status status = read(argument, error);
        if ((status != SERAC_NOT_FOUND && status != SERAC_CONFLICT) || attempt == MAX_ATTEMPTS || !table->catalog)
            return status;
        bool changed;
        if (refresh(table, &changed) != SERAC_OK || (!changed && status == SERAC_NOT_FOUND))
            return status;
    }
}

serac_status blame_expiry(const serac_table *table, serac_status status, serac_error *error)
{
    const loaded_table *current;
    if (status != SERAC_NOT_FOUND || !table->catalog || table_in_transaction(table) ||
        catalog_load_table(table->catalog, table->name, &current, NULL) != SERAC_OK)
        return status;
    for (size_t i = 0; i < table->metadata->refs.count && status == SERAC_NOT_FOUND; i++) {
        int64_t id = table->metadata->refs.items[i].snapshot_id;
        if (!table_metadata_snapshot(current->metadata, id))
            status = fail(error, SERAC_CONFLICT, "snapshot %" PRId64 " of %s expired while it was being read", id,
                          table_name_text(table->name).text);
    }
    loaded_table_release(current);
    return status;
}
