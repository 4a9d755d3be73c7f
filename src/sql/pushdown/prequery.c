/* Runs a part of a query before the rest, and puts the values of scalar subqueries into filters. */
#include "sql/lower/lower.h"
#include "sql/pushdown/passes.h"

typedef struct gathered_values {
    arena *arena;
    const data_type *type;
    LIST(value) values;
} gathered_values;

static serac_status gather(void *argument, vector *batch, serac_error *error)
{
    gathered_values *gathered = argument;
    for (size_t row = 0; row < batch->length; row++) {
        value cell;
        value copy;
        TRY_ALLOC(vector_value(gathered->arena, batch->children[0], row, &cell) &&
                      value_copy(gathered->arena, gathered->type, &cell, &copy) &&
                      list_push(gathered->arena, &gathered->values, copy),
                  error);
    }
    return SERAC_OK;
}

serac_status run_prequery(const pushdown *pass, sql_plan *plan, const sql_expr *expr, value **values, size_t *count,
                          serac_error *error)
{
    sql_rowset rowset = {plan, {&(sql_output){"value", expr}, 1}};
    gathered_values gathered = {pass->arena, expr->type};
    sql_query *query;
    batch_stream *rows;
    TRY(settle_outputs(pass->analyzer, &rowset, error));
    TRY(prune_fields(pass, rowset.plan, error));
    TRY(sql_query_new(pass->analyzer->query->statement, &query, error));
    query->ignores_zone = pass->analyzer->query->ignores_zone;
    TRY(sql_run_plan(query, &rowset, &rows, error));
    TRY(stream_consume(rows, gather, &gathered, error));
    *values = gathered.values.items;
    *count = gathered.values.count;
    return SERAC_OK;
}

static serac_status inline_subquery(void *argument, const sql_expr **expr, serac_error *error)
{
    const pushdown *pass = argument;
    const sql_expr *node = *expr;
    if (!(node->holds & HOLDS_SUBQUERY))
        return SERAC_OK;
    if (node->kind != EXPR_SUBQUERY)
        return map_children(pass->arena, expr, inline_subquery, argument, error);
    bool stands_alone = false;
    if (strcmp(node->duckdb, "$q") == 0 && node->count == 0 && !type_is_nested(node->type))
        TRY(plan_stands_alone(pass, node->query, &stands_alone, error));
    if (!stands_alone)
        return SERAC_OK;
    sql_builder in = sql_builder_at(pass->analyzer, node->offset);
    sql_plan *limited = node->query;
    value *values;
    size_t count;
    TRY(add_operator(pass->analyzer, (sql_plan){PLAN_LIMIT, .limit = 2}, &limited, error));
    TRY(run_prequery(pass, limited, settled_columns(limited)->items[0], &values, &count, error));
    /* With more rows it stays, to fail in the usual way. */
    return count > 1 ? SERAC_OK : sql_constant(&in, node->type, count ? values[0] : VALUE_NULL, expr, error);
}

/* DuckDB can then hand the comparison to the scan. The subquery runs only once either way. */
serac_status inline_scalar_subqueries(const pushdown *pass, sql_plan *filter, serac_error *error)
{
    if (filter->input->kind == PLAN_AGGREGATE || plan_scanned_rows(filter->input) < pass->least_rows / 2)
        return SERAC_OK;
    return inline_subquery((void *)pass, &filter->condition, error);
}
