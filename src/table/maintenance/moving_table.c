/* A file that is missing from a table that has not changed is really lost. */
#include "table/maintenance/moving_table.h"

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
