/* sql_query_run_as(), for either dialect, and for callers that know better where a value came from. */
#ifndef SERAC_SQL_ASSIGN_H
#define SERAC_SQL_ASSIGN_H

#include "sql/query.h"

typedef struct sql_assignment {
    const data_type *target;
    /* The columns of a query that was lowered from Spark's dialect, which then get Spark's casts; else NULL. */
    const data_type *lowered;
    bool by_position;  /* in Spark's dialect, a struct's fields go by position, whatever their names */
    bool names_places; /* an error names its row and column */
} sql_assignment;

serac_status sql_assign(sql_query *query, const sql_assignment *how, batch_stream **rows, serac_error *error);

#endif
