/* Drops a table together with its files. */
#ifndef SERAC_TABLE_MAINTENANCE_CLEANUP_PURGE_H
#define SERAC_TABLE_MAINTENANCE_CLEANUP_PURGE_H

#include "table/table.h"

/* Drops the name, then deletes every file that the table reaches inside its own locations and that no other table of
 * the catalog reaches. Missing manifests are passed over. Afterwards the handle can only be closed. */
serac_status table_purge(serac_table *table, serac_error *error);

#endif
