/* Turns a comparison of year(ts), CAST(ts AS DATE) or the like into one of ts itself, which a scan can use. */
#ifndef SERAC_SQL_ANALYZE_THRESHOLD_H
#define SERAC_SQL_ANALYZE_THRESHOLD_H

#include "sql/analyze/expr.h"

/* For a call with SQL_NEVER_FALLS whose arguments are constants but for one date or timestamp, replaces `*bound` with
 * the least value of that argument whose result is at least `*bound`, and gives its type. False when none is known. */
bool call_find_threshold(const sql_expr *call, const sql_environment *environment, int64_t *bound,
                         const data_type **type);

#endif
