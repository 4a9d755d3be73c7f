/* Drops a table together with its files. */
#ifndef SERAC_TABLE_MAINTENANCE_CLEANUP_PURGE_H
#define SERAC_TABLE_MAINTENANCE_CLEANUP_PURGE_H

#include "table/maintenance/cleanup/guard.h"

/* Drops the name, then deletes every file that the table reaches and that is its own. Missing manifests are skipped.
 * `counts` may be NULL. Afterwards the handle can only be closed. */
serac_status table_purge(serac_table *table, deletion_counts *counts, serac_error *error);

#endif
