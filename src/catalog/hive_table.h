/* What migration needs of plain (not Iceberg) tables in a Hive Metastore or Glue catalog. Other catalogs return
 * SERAC_UNSUPPORTED. */
#ifndef SERAC_CATALOG_HIVE_TABLE_H
#define SERAC_CATALOG_HIVE_TABLE_H

#include "catalog/catalog.h"

typedef struct hive_column {
    const char *name;
    const char *type;    /* as Hive spells it: "decimal(10,2)", "array<struct<a:int>>" */
    const char *comment; /* may be NULL */
} hive_column;

typedef LIST(hive_column) hive_column_list;

typedef struct hive_storage {
    const char *location;
    const char *format; /* "parquet", "orc" or "avro"; for any other, the class that reads it */
} hive_storage;

typedef struct hive_partition {
    string_list values; /* one for each partition column, unescaped; null is "__HIVE_DEFAULT_PARTITION__" */
    hive_storage storage;
} hive_partition;

typedef struct hive_table {
    hive_column_list columns; /* without the partition columns */
    hive_column_list partition_columns;
    hive_storage storage;
    properties parameters;
    LIST(hive_partition) partitions;
} hive_table;

/* Reads a table with all of its partitions into `arena`. An Iceberg table or a view is SERAC_INVALID. */
serac_status catalog_load_hive_table(serac_catalog *catalog, table_name name, arena *arena, hive_table *table,
                                     serac_error *error);
/* Renames it with its partitions, and leaves every file where it is. */
serac_status catalog_rename_hive_table(serac_catalog *catalog, table_name from, table_name to, serac_error *error);
/* Removes it from the catalog, and leaves every file where it is. */
serac_status catalog_drop_hive_table(serac_catalog *catalog, table_name name, serac_error *error);

#endif
