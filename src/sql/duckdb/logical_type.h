/* Between DuckDB's types and serac's. */
#ifndef SERAC_SQL_DUCKDB_LOGICAL_TYPE_H
#define SERAC_SQL_DUCKDB_LOGICAL_TYPE_H

#include "arrow/data_type.h"
#include "sql/duckdb/api.h"

/* The type that sql_append_duckdb_type() spells. The caller destroys it. */
serac_status duckdb_type_create(duckdb_v2_factory_handle factory, const data_type *type,
                                duckdb_v2_logical_type_handle *created, serac_error *error);

/* What becomes of a type that Iceberg lacks. */
typedef enum foreign_types {
    FOREIGN_FOR_RESULT, /* a HUGEINT, which sum() gives, is a decimal(38, 0), and a VARIANT is text */
    FOREIGN_FOR_TABLE,  /* a HUGEINT is a long, as the sum is in Spark, and a VARIANT is a variant */
} foreign_types;

/* The narrowest type that holds `logical`; a string when none does, as for an INTERVAL. The fields of an unnamed struct
 * are called col1, col2 and so on. */
serac_status duckdb_type_read(arena *arena, duckdb_v2_logical_type_handle logical, foreign_types foreign,
                              const data_type **type, serac_error *error);

#endif
