/* The partitions that were written to very recently. Compacting them would probably end in a conflict. */
#ifndef SERAC_TABLE_MAINTENANCE_BUSY_PARTITIONS_H
#define SERAC_TABLE_MAINTENANCE_BUSY_PARTITIONS_H

#include "base/hash_map.h"
#include "commit/partition_types.h"
#include "table/table.h"

/* A partition that is written continuously is compacted anyway once it has this many files. */
#define BUSY_PARTITION_MAX_FILES 100

/* A zeroed struct is an empty set. */
typedef struct busy_partitions {
    const table_metadata *metadata;
    int64_t since_ms;
    partition_types types;
    hash_map partitions;
    buffer key;
    arena memory;
} busy_partitions;

/* Finds those with a file that a snapshot other than a `replace` added after `since_ms`. Call busy_partitions_free()
 * even when this fails. */
serac_status busy_partitions_find(const serac_table *table, int64_t since_ms, busy_partitions *busy,
                                  serac_error *error);
void busy_partitions_free(busy_partitions *busy);

/* Whether a file lies in one of them. The first argument is the busy_partitions. */
bool busy_partitions_hold(void *busy, const data_file *file);

#endif
