/* Expires snapshots, and deletes the files that only they referred to. */
#ifndef SERAC_TABLE_MAINTENANCE_CLEANUP_EXPIRE_H
#define SERAC_TABLE_MAINTENANCE_CLEANUP_EXPIRE_H

#include "table/maintenance/cleanup/guard.h"
#include "table/maintenance/cleanup/retention.h"

typedef struct expire_options {
    retention_policy policy;
    bool clean_metadata; /* also remove the schemas and specs that no retained snapshot uses */
    bool keep_files;     /* change the metadata alone, and read no manifest: for snapshots whose files are lost */
    bool allow_outside;
    bool dry_run;
    catalog_census *census; /* one to reuse, or NULL */
} expire_options;

typedef struct expire_result {
    int64_t snapshots;
    deletion_counts deleted;
} expire_result;

/* If a manifest cannot be read, nothing is committed or deleted. Files are deleted only after the commit. */
serac_status table_expire_snapshots(serac_table *table, const expire_options *options, expire_result *result,
                                    serac_error *error);

#endif
