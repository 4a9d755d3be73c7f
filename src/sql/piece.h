/* The expressions and queries inside other statements. In Spark's dialect they are analysed and lowered. In DuckDB's
 * they stay tokens, which DuckDB reads. */
#ifndef SERAC_SQL_PIECE_H
#define SERAC_SQL_PIECE_H

#include "sql/analyze/analyze.h"

/* The tree of an expression, or NULL for one of DuckDB's that Spark's grammar does not cover. */
serac_status sql_expression_tree(arena *arena, sql_span span, const syntax_expr **tree, serac_error *error);

/* A query whose names are resolved. */
typedef struct sql_prepared {
    sql_query *query;
    sql_analyzer *analyzer; /* NULL in DuckDB's dialect, where the query has its text already */
    sql_rowset rowset;
} sql_prepared;

/* `with` is empty, or in DuckDB's dialect holds common table expressions for the query. */
serac_status sql_prepare_query(sql_statement *statement, sql_span with, sql_span query, sql_prepared *prepared,
                               serac_error *error);
/* The same for a query whose columns go to `targets`, so that it may select DEFAULT. */
serac_status sql_prepare_source(sql_statement *statement, sql_span with, sql_span query, const field *targets,
                                size_t count, sql_prepared *prepared, serac_error *error);
serac_status sql_prepare_table(sql_statement *statement, sql_span table, sql_prepared *prepared, serac_error *error);
serac_status sql_prepare_view(sql_statement *statement, const sql_view_body *body, sql_span query,
                              sql_prepared *prepared, serac_error *error);

serac_status sql_prepared_type(const sql_prepared *prepared, const data_type **type, serac_error *error);
/* Gives the query its text, if it has none yet. */
serac_status sql_prepared_lower(const sql_prepared *prepared, serac_error *error);
/* As sql_assign() does. */
serac_status sql_prepared_store(const sql_prepared *prepared, const data_type *target, bool by_position,
                                batch_stream **rows, serac_error *error);

#endif
