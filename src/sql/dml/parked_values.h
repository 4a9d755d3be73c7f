/* DuckDB stores and joins 2,048 rows at a time, however long they are. So a long string or binary value that a MERGE
 * only carries from a column to a new row waits in a spill file, and a short ticket goes through the query in its
 * place. This is for Spark's dialect, in which serac knows every use of a column. */
#ifndef SERAC_SQL_DML_PARKED_VALUES_H
#define SERAC_SQL_DML_PARKED_VALUES_H

#include "sql/dml/row_statement.h"

/* Once the statement is bound. If any of `columns` that the query reads is only carried, appends to `query`
 * " REPLACE (...)", for after a star, which turns their long values into tickets. */
serac_status merge_append_parking(row_statement *change, const sql_outputs *columns, bool reads_all, sql_query *query,
                                  serac_error *error);

/* Visits a batch of the query with its values in place of the tickets, in parts if it grows large. */
serac_status merge_visit_restored(const row_statement *change, vector *batch, batch_visitor *visit, void *argument,
                                  serac_error *error);

#endif
