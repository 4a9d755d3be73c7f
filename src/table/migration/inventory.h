/* The files of a migration's source, each with its partition's values. */
#ifndef SERAC_TABLE_MIGRATION_INVENTORY_H
#define SERAC_TABLE_MIGRATION_INVENTORY_H

#include "catalog/hive_table.h"
#include "table/load/source_files.h"
#include "table/migration/migration.h"

typedef struct listed_file {
    source_file file; /* with one folder value for each of the inventory's keys */
    file_format format;
} listed_file;

typedef struct inventory {
    const char *location;
    const data_type *keys; /* a struct: the partition columns. Their types are guessed when the source is a folder */
    LIST(listed_file) files;
    const hive_table *hive; /* NULL when the source is a folder */
} inventory;

/* Lists the files of the partitions that match `filter`, through `io`. Hidden and empty files are skipped. */
serac_status inventory_take(arena *arena, file_io *io, const migration_source *source, const properties *filter,
                            inventory *listed, serac_error *error);

#endif
