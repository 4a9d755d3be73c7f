/* Conditions that serac tests by itself, as filters, so that it can decide on whole files from their metadata. */
#ifndef SERAC_SQL_CONDITION_H
#define SERAC_SQL_CONDITION_H

#include "sql/statement.h"

/* Binds a filter to a table. A time without an offset is in the session's time zone. */
serac_status sql_bind_filter(sql_statement *statement, const expression *filter, const serac_table *table,
                             const expression **bound, serac_error *error);

/* The bound filter that picks exactly the rows that DuckDB would pick by `condition`, in which the table is called
 * `alias`. Gives NULL when there is no such filter, or when only DuckDB can tell. */
serac_status sql_condition_as_filter(sql_statement *statement, sql_span condition, const serac_table *table,
                                     const char *alias, const expression **filter, serac_error *error);

#endif
