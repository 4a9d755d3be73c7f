/* The rows of INSERT ... VALUES, each value cast straight to its column's type. Literals need no syntax tree. */
#ifndef SERAC_SQL_DML_VALUES_H
#define SERAC_SQL_DML_VALUES_H

#include "sql/statement.h"

/* `in` stands at the rest of the statement. Gives NULL unless that is a plain list of rows. `type` is a struct. */
serac_status sql_values_read(sql_statement *statement, sql_parser in, const data_type *type, batch_stream **rows,
                             serac_error *error);

#endif
