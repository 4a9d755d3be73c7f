/* From the syntax tree to typed expressions and plans, by Spark's rules.
 *
 *     TRY(sql_analyzer_new(query, &analyzer, error));
 *     TRY(sql_analyze_query(analyzer, tree, &rowset, error));
 *     TRY(sql_run_rowset(analyzer, &rowset, &rows, error));    (sql/lower/lower.h)
 *
 * An analyser serves one sql_query. Errors have the place in the user's text marked. */
#ifndef SERAC_SQL_ANALYZE_ANALYZE_H
#define SERAC_SQL_ANALYZE_ANALYZE_H

#include "sql/analyze/plan.h"
#include "sql/analyze/types.h"
#include "sql/reference.h"

typedef struct sql_analyzer sql_analyzer;

/* With the session's zone, namespace, variables and functions. It lives in the statement's arena. */
serac_status sql_analyzer_new(sql_query *query, sql_analyzer **analyzer, serac_error *error);
/* With no session, for a filter in `text`: it refuses subqueries and whatever only DuckDB can compute. Call
 * sql_analyzer_release() before freeing the arena. */
serac_status sql_analyzer_alone(arena *arena, const sql_environment *environment, const char *text,
                                sql_analyzer **analyzer, serac_error *error);
void sql_analyzer_release(sql_analyzer *analyzer);

/* For sql_cast(), sql_call() and the like, with errors that point at `offset`. */
sql_builder sql_builder_at(sql_analyzer *analyzer, size_t offset);
/* Gives `status`. On a failure, first marks the builder's place in the error, unless one is marked already. */
serac_status sql_mark(const sql_builder *in, serac_status status, serac_error *error);

/* ---- Queries. The outputs that these give are all visible; a caller may replace their expressions, as with casts. */

serac_status sql_analyze_query(sql_analyzer *analyzer, const syntax_relation *query, sql_rowset *rowset,
                               serac_error *error);
/* The query of a view, in Spark's dialect, with the names that `body` can see. */
serac_status sql_analyze_view_text(sql_analyzer *analyzer, const sql_view_body *body, const char *text,
                                   sql_rowset *rowset, serac_error *error);
/* The same under the view's own column names and types. */
serac_status sql_analyze_view(sql_analyzer *analyzer, const sql_view_text *view, sql_rowset *rowset,
                              serac_error *error);
/* The struct of a rowset's visible columns. */
serac_status sql_rowset_type(arena *arena, const sql_rowset *rowset, const data_type **type, serac_error *error);

/* What a statement has needed so far that Spark would not understand, such as "read_parquet", or NULL. */
const char *sql_analyzer_extension(const sql_analyzer *analyzer);
/* The name of a temporary view, function or variable that it has used, or NULL. */
const char *sql_analyzer_temporary(const sql_analyzer *analyzer);

/* ---- Expressions. `columns` is what they can name, or NULL. Aggregates, windows and generators are refused. */

serac_status sql_analyze_expression(sql_analyzer *analyzer, const sql_outputs *columns, const syntax_expr *tree,
                                    const sql_expr **expr, serac_error *error);
/* The same, as a boolean that decides which rows are kept. `clause` names it in messages. */
serac_status sql_analyze_condition(sql_analyzer *analyzer, const sql_outputs *columns, const syntax_expr *tree,
                                   const char *clause, const sql_expr **condition, serac_error *error);

/* ---- Building plans by hand, as the statements that change rows do. */

/* A new attribute. Its `column->duckdb` may be set, to use it in SQL that is written by hand. */
serac_status sql_new_column(sql_analyzer *analyzer, const char *name, const data_type *type, const sql_expr **column,
                            serac_error *error);
/* A copy of `model` in the arena. */
serac_status sql_new_plan(sql_analyzer *analyzer, const sql_plan *model, sql_plan **plan, serac_error *error);
/* Every metadata column is among the hidden outputs, whatever `read->metadata_columns` says. */
serac_status sql_scan_table(sql_analyzer *analyzer, const sql_table_read *read, sql_rowset *rowset, serac_error *error);
serac_status sql_scan_relation(sql_analyzer *analyzer, sql_relation *relation, sql_rowset *rowset, serac_error *error);
/* What may follow FROM. */
serac_status sql_analyze_relation(sql_analyzer *analyzer, const syntax_relation *relation, sql_rowset *rowset,
                                  serac_error *error);

#endif
