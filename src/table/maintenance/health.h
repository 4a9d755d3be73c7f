/* Measures the health of a table's current snapshot, from its manifests. */
#ifndef SERAC_TABLE_MAINTENANCE_HEALTH_H
#define SERAC_TABLE_MAINTENANCE_HEALTH_H

#include "table/table.h"

/* Classes of file size. The first is under 64 KiB, each limit is 8 times the one before, and the last is 256 MiB or
 * more. */
#define SIZE_CLASSES 6

static inline int64_t size_class_limit(size_t size_class)
{
    return INT64_C(64) << 10 << (3 * size_class);
}

typedef struct table_health {
    int64_t data_files;
    int64_t files_by_size[SIZE_CLASSES];
    int64_t small_files;        /* under three quarters of the target size */
    int64_t files_of_old_specs; /* of another partition spec than the default */
    int64_t files_with_deletes;
    int64_t files_with_stacked_deletes; /* to which several position delete files apply */
    int64_t records;
    int64_t deleted_records; /* at most: deletes may overlap, and an equality delete may match nothing */
    int64_t manifests;
    int64_t manifests_needed; /* after rewrite_manifests */
    int64_t manifest_bytes;   /* of the default spec */
    int64_t snapshots;
    int64_t expirable_snapshots;
} table_health;

serac_status table_health_measure(const serac_table *table, table_health *health, serac_error *error);

#endif
