/* Computes a snapshot's statistics files, and registers them with the table. */
#ifndef SERAC_TABLE_MAINTENANCE_STATISTICS_STATISTICS_H
#define SERAC_TABLE_MAINTENANCE_STATISTICS_STATISTICS_H

#include "table/table.h"

/* Each takes SNAPSHOT_NONE for the current snapshot, and gives the new file's location in `arena`, or NULL when there
 * is nothing to describe. */

/* A theta sketch of each column named, or of every primitive column at the top of the schema. */
serac_status table_compute_statistics(arena *arena, serac_table *table, int64_t snapshot_id, const string_list *columns,
                                      const char **location, serac_error *error);
/* A Parquet file with a row for each partition. */
serac_status table_compute_partition_statistics(arena *arena, serac_table *table, int64_t snapshot_id,
                                                const char **location, serac_error *error);

#endif
