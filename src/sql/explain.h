/* EXPLAIN: DuckDB's plan of a query, and what each scan of a table skips. */
#ifndef SERAC_SQL_EXPLAIN_H
#define SERAC_SQL_EXPLAIN_H

#include "sql/query.h"

/* Makes the statement's result `heading`, and then the plan of a query that has its text. */
serac_status sql_explain_query(sql_query *query, const char *heading, serac_error *error);

#endif
