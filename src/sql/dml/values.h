/* The rows of INSERT ... VALUES. Each cell is cast to its column by itself, so its value does not depend on the other
 * rows, and DuckDB is asked only for the cells that are not literals of the column's type. */
#ifndef SERAC_SQL_DML_VALUES_H
#define SERAC_SQL_DML_VALUES_H

#include "sql/statement.h"

/* Gives rows of the struct `type`, or NULL when `source` is anything more than a VALUES list. */
serac_status sql_values_read(sql_statement *statement, sql_span source, const data_type *type, batch_stream **rows,
                             serac_error *error);

#endif
