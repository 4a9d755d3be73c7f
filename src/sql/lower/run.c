/* Lowers a whole query, and runs it. */
#include "sql/duckdb/run.h"
#include "sql/analyze/analyzer.h"
#include "sql/lower/lower.h"

serac_status sql_lower_rowset(sql_analyzer *analyzer, const sql_rowset *rowset, serac_error *error)
{
    sql_rowset settled = *rowset;
    TRY(settle_outputs(analyzer, &settled, error));
    return sql_lower_plan(analyzer->query, settled.plan, error);
}

serac_status sql_lower_for_duckdb(sql_analyzer *analyzer, const sql_rowset *rowset, serac_error *error)
{
    sql_builder in = sql_builder_at(analyzer, 0);
    sql_query *query = analyzer->query;
    sql_rowset settled = *rowset;
    TRY(settle_outputs(analyzer, &settled, error));
    for (size_t i = 0; i < settled.outputs.count; i++) {
        const sql_expr *column = settled.outputs.items[i].expr;
        TRY(export_to_duckdb(&in, &column, error));
        buffer_append_string(&query->text, i ? ", " : "SELECT ");
        TRY(sql_lower_expression(query, column, error));
        buffer_append_string(&query->text, " AS ");
        sql_append_identifier(&query->text, settled.outputs.items[i].name, '"');
    }
    buffer_append_string(&query->text, " FROM ");
    return sql_lower_from(query, settled.plan, error);
}

serac_status sql_run_lowered(sql_query *query, const data_type *type, batch_stream **rows, serac_error *error)
{
    const data_type *positional;
    TRY_ALLOC(positional = sql_positional_type(query->statement->arena, type), error);
    TRY(duckdb_run(query, "", "", positional, rows, error));
    (*rows)->type = type;
    return SERAC_OK;
}

/* The row of a SELECT of constants without FROM; NULL for any other plan. */
static serac_status find_constant_row(arena *arena, const sql_plan *plan, value **row, serac_error *error)
{
    bool is_constant = plan->kind == PLAN_PROJECT && plan->input->kind == PLAN_ONE_ROW;
    for (size_t i = 0; is_constant && i < plan->exprs.count; i++)
        is_constant = plan->exprs.items[i]->kind == EXPR_CONSTANT;
    *row = NULL;
    if (!is_constant)
        return SERAC_OK;
    TRY_ALLOC(*row = arena_new(arena, value, plan->exprs.count), error);
    for (size_t i = 0; i < plan->exprs.count; i++)
        (*row)[i] = plan->exprs.items[i]->constant;
    return SERAC_OK;
}

serac_status sql_run_rowset(sql_analyzer *analyzer, const sql_rowset *rowset, batch_stream **rows, serac_error *error)
{
    sql_rowset settled = *rowset;
    const data_type *type;
    value *row;
    TRY(sql_rowset_type(analyzer->arena, rowset, &type, error));
    TRY(settle_outputs(analyzer, &settled, error));
    TRY(find_constant_row(analyzer->arena, settled.plan, &row, error));
    if (row)
        return stream_of_values(type, row, 1, rows, error);
    TRY(sql_lower_plan(analyzer->query, settled.plan, error));
    return sql_run_lowered(analyzer->query, type, rows, error);
}
