/* What the definitions of aggregates share. Most are a scalar call over one or two of DuckDB's aggregates. */
#ifndef SERAC_SQL_FUNCTIONS_AGGREGATES_AGGREGATE_H
#define SERAC_SQL_FUNCTIONS_AGGREGATES_AGGREGATE_H

#include "sql/analyze/types.h"

/* See sql/duckdb/product_sum.c. */
#define PRODUCT_SUM_FUNCTION "serac_product_sum"

/* Makes `copy` a builder whose aggregates have `clauses`, which start as those of `in` and may then be changed. */
serac_status sql_copy_clauses(const sql_builder *in, sql_builder *copy, sql_aggregation **clauses, serac_error *error);
/* Fails for a window that has an order or a frame. */
serac_status sql_need_whole_partition(const sql_builder *in, serac_error *error);
/* An array of the values of `operand` that are not null. It is null when there are none. */
serac_status sql_gather(sql_builder *in, const sql_expr *operand, const sql_expr **list, serac_error *error);
/* A call of a DuckDB template on one operand. */
serac_status sql_wrap(sql_builder *in, const char *duckdb, const data_type *type, const sql_expr *operand,
                      const sql_expr **result, serac_error *error);
/* Ends a resolver: the call becomes the one that `model` describes, whose name and type are the call's own. */
serac_status sql_become_call(sql_builder *in, sql_expr *call, sql_expr model, serac_error *error);

#endif
