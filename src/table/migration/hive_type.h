/* Converts Hive's type names to Iceberg types. */
#ifndef SERAC_TABLE_MIGRATION_HIVE_TYPE_H
#define SERAC_TABLE_MIGRATION_HIVE_TYPE_H

#include "arrow/data_type.h"
#include "catalog/hive_table.h"

/* The columns and then the partition columns, all optional and without ids. `timestamp` is the kind that Hive's
 * timestamp becomes. */
serac_status hive_row_type(arena *arena, const hive_table *table, type_kind timestamp, const data_type **type,
                           serac_error *error);

#endif
