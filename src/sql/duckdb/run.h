/* What the other folders may ask of DuckDB. This header needs none of DuckDB's, and sql/without_sql.c has a stand-in
 * for each of its functions, so that serac builds with SERAC_SQL=OFF. */
#ifndef SERAC_SQL_DUCKDB_RUN_H
#define SERAC_SQL_DUCKDB_RUN_H

#include "sql/query.h"

/* Runs `prefix`, the query's text and `suffix` as one statement. The result is read as the struct `type`, or as its own
 * type when that is NULL. */
serac_status duckdb_run(sql_query *query, const char *prefix, const char *suffix, const data_type *type,
                        batch_stream **rows, serac_error *error);

/* Refuses the type of a query's column in which a string stands in for a type that Iceberg lacks. */
serac_status duckdb_check_storable(const data_type *type, serac_error *error);

/* Each transform is a function whose name is this and then the transform's. */
#define TRANSFORM_FUNCTION_PREFIX "iceberg_"

#endif
