/* The query that takes up the rest of a statement in Spark's dialect, from the token `first`. */
#ifndef SERAC_SQL_SPARK_QUERY_H
#define SERAC_SQL_SPARK_QUERY_H

#include "sql/query.h"

/* Makes its rows the statement's result. */
serac_status sql_spark_query_run(sql_statement *statement, const sql_token *first, serac_error *error);
/* Appends it to `query`, as EXPLAIN needs it. */
serac_status sql_spark_query_append(sql_query *query, const sql_token *first, serac_error *error);
/* Appends a SELECT of a table or a query in brackets, with the names of its columns and fields, as COPY needs it. */
serac_status sql_spark_relation_append(sql_query *query, sql_span span, serac_error *error);

#endif
