/* Makes existing files part of Iceberg tables, without copying them, unless they are another table's. */
#ifndef SERAC_TABLE_MIGRATION_MIGRATION_H
#define SERAC_TABLE_MIGRATION_MIGRATION_H

#include "table/table.h"

/* The source is a folder, whose key=value folders are its partitions. If the folder is NULL, it is a table in a Hive or
 * Glue catalog. */
typedef struct migration_source {
    const char *folder;
    file_format format; /* of the folder's files */
    serac_catalog *catalog;
    table_name name;
} migration_source;

/* A member left zero takes its default. */
typedef struct migration_options {
    bool ignore_missing_files; /* those that vanish between the listing and the reading of their footers */
    /* For table_add_files(). */
    properties partition_filter; /* only partitions with these values */
    bool allow_duplicates;
    /* For a new table. */
    properties properties;
    const char *location; /* of a snapshot; NULL for the catalog's default */
    /* For table_migrate(). */
    const char *backup_name; /* NULL for NAME_backup_ */
    bool drop_backup;
} migration_options;

typedef struct migration_result {
    int64_t file_count;
    int64_t partition_count;
} migration_result;

/* Appends the source's files, which the table owns from then on, and sets the name mapping in the same commit. */
serac_status table_add_files(serac_table *table, const migration_source *source, const migration_options *options,
                             migration_result *result, serac_error *error);

/* Creates a table that reads the source's files and, with gc.enabled false, never deletes them. */
serac_status table_snapshot_source(serac_catalog *catalog, table_name name, const migration_source *source,
                                   const migration_options *options, migration_result *result, serac_error *error);

/* Replaces a Hive table by an Iceberg table of the same name and location. The Hive table stays as a backup, and gets
 * its name back after a failure. */
serac_status table_migrate(serac_catalog *catalog, table_name name, const migration_options *options,
                           migration_result *result, serac_error *error);

#endif
