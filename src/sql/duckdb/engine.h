/* The context's one DuckDB, opened on first need with serac's functions in it. It keeps no data and has no extension
 * but those built in, and never downloads one. Each run of a query has a connection of its own. */
#ifndef SERAC_SQL_DUCKDB_ENGINE_H
#define SERAC_SQL_DUCKDB_ENGINE_H

#include "sql/duckdb/api.h"
#include "sql/source.h"

typedef struct duckdb_engine duckdb_engine;

typedef struct duckdb_connection {
    duckdb_engine *engine;
    const sql_query *query;
    duckdb_v2_connection_handle handle;
    duckdb_v2_factory_handle factory;
} duckdb_connection;

/* Until it is closed, the query's sources can be scanned. Zero `connection`, and close it even when this fails. */
serac_status duckdb_connect(const sql_query *query, duckdb_connection *connection, serac_error *error);
void duckdb_disconnect(duckdb_connection *connection);

/* NULL when no open connection has such a source. */
sql_source *duckdb_find_source(duckdb_engine *engine, int64_t key);
/* The query with an open connection that has a call of that key, or NULL. */
sql_query *duckdb_find_caller(duckdb_engine *engine, int64_t key);

/* Adds a parameter that is given by position. */
serac_status duckdb_add_parameter(duckdb_v2_factory_handle factory, duckdb_v2_function_signature_handle signature,
                                  const char *name, DUCKDB_V2_LOGICAL_TYPE_ID type, serac_error *error);

/* sql/duckdb/call_function.c, sql/duckdb/scan_function.c and sql/duckdb/transforms.c */
serac_status duckdb_register_calls(const duckdb_connection *connection, serac_error *error);
serac_status duckdb_register_product_sum(const duckdb_connection *connection, serac_error *error);
serac_status duckdb_register_scan(const duckdb_connection *connection, serac_error *error);
serac_status duckdb_register_transforms(const duckdb_connection *connection, serac_error *error);

#endif
