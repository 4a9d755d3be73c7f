/* sql_query_run_as(), for callers that know better where a value came from. */
#ifndef SERAC_SQL_ASSIGN_H
#define SERAC_SQL_ASSIGN_H

#include "sql/query.h"

/* An error names its row and column only with `names_places`. */
serac_status sql_assign(sql_query *query, const data_type *target, bool names_places, batch_stream **rows,
                        serac_error *error);

#endif
