/* Stages a copy of a table's metadata in which every location has another prefix, and lists the files to copy. The
 * table itself does not change. */
#ifndef SERAC_TABLE_MAINTENANCE_RELOCATE_REWRITE_PATH_H
#define SERAC_TABLE_MAINTENANCE_RELOCATE_REWRITE_PATH_H

#include "table/table.h"

typedef struct path_rewrite_options {
    const char *source_prefix;
    const char *target_prefix;
    /* Metadata files of the table, by name or location. The data files of the start version count as already copied. */
    const char *start_version;    /* or NULL */
    const char *end_version;      /* NULL for the current one */
    const char *staging_location; /* NULL for a new folder beside the metadata files */
    bool skip_file_list;
} path_rewrite_options;

typedef struct path_rewrite_result {
    const char *latest_version; /* a file name */
    const char *file_list;      /* a CSV file of sources and targets, or NULL */
    int64_t manifests;
    int64_t delete_files;
} path_rewrite_result;

/* The result is in `arena`. After a failure, nothing is left in the staging location. */
serac_status table_rewrite_path(arena *arena, serac_table *table, const path_rewrite_options *options,
                                path_rewrite_result *result, serac_error *error);

#endif
