/* Stands in for sql/duckdb in a build with SERAC_SQL=OFF: each of its functions that another folder calls. */
#include "base/library.h"
#include "sql/duckdb/run.h"

static serac_status refuse(serac_error *error)
{
    return fail_switched_off(error, "SQL", "SQL");
}

serac_status duckdb_run(sql_query *query, const char *prefix, const char *suffix, const data_type *type,
                        batch_stream **rows, serac_error *error)
{
    (void)query, (void)prefix, (void)suffix, (void)type, (void)rows;
    return refuse(error);
}

serac_status sql_query_run(sql_query *query, batch_stream **rows, serac_error *error)
{
    (void)query, (void)rows;
    return refuse(error);
}

serac_status sql_query_describe(sql_query *query, const data_type **type, serac_error *error)
{
    (void)query, (void)type;
    return refuse(error);
}

serac_status duckdb_check_storable(const data_type *type, serac_error *error)
{
    (void)type;
    return refuse(error);
}
