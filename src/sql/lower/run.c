/* Lowers a whole query, and runs it. */
#include "sql/duckdb/run.h"
#include "sql/analyze/analyzer.h"
#include "sql/lower/lower.h"
#include "sql/pushdown/pushdown.h"

static serac_status prepare(sql_analyzer *analyzer, sql_rowset *rowset, serac_error *error)
{
    TRY(settle_outputs(analyzer, rowset, error));
    return sql_push_down(analyzer, rowset->plan, error);
}

serac_status sql_lower_rowset(sql_analyzer *analyzer, const sql_rowset *rowset, serac_error *error)
{
    sql_rowset settled = *rowset;
    TRY(prepare(analyzer, &settled, error));
    return sql_lower_plan(analyzer->query, settled.plan, error);
}

serac_status sql_lower_for_duckdb(sql_analyzer *analyzer, const sql_rowset *rowset, serac_error *error)
{
    sql_builder in = sql_builder_at(analyzer, 0);
    sql_query *query = analyzer->query;
    sql_rowset settled = *rowset;
    TRY(prepare(analyzer, &settled, error));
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

/* The constant that `expr` is in a SELECT without FROM, or NULL. */
static const sql_expr *find_constant(const sql_plan *input, const sql_expr *expr)
{
    for (; input->kind == PLAN_PROJECT && !input->keeps_input; input = input->input) {
        ptrdiff_t position = expr->kind == EXPR_COLUMN ? find_equal(&input->columns, expr) : -1;
        expr = position >= 0 ? input->exprs.items[position] : expr;
    }
    return input->kind == PLAN_ONE_ROW && expr->kind == EXPR_CONSTANT ? expr : NULL;
}

serac_status sql_run_plan(sql_query *query, const sql_rowset *rowset, batch_stream **rows, serac_error *error)
{
    arena *arena = query->statement->arena;
    const data_type *type;
    value *row;
    TRY(sql_rowset_type(arena, rowset, &type, error));
    TRY_ALLOC(row = arena_new(arena, value, type->field_count), error);
    for (size_t i = 0; i < type->field_count; i++) {
        const sql_expr *constant = find_constant(rowset->plan, rowset->outputs.items[i].expr);
        if (!constant) {
            TRY(sql_lower_plan(query, rowset->plan, error));
            return sql_run_lowered(query, type, rows, error);
        }
        row[i] = constant->constant;
    }
    return stream_of_values(type, row, 1, rows, error);
}

serac_status sql_run_rowset(sql_analyzer *analyzer, const sql_rowset *rowset, batch_stream **rows, serac_error *error)
{
    sql_rowset settled = *rowset;
    TRY(prepare(analyzer, &settled, error));
    return sql_run_plan(analyzer->query, &settled, rows, error);
}
