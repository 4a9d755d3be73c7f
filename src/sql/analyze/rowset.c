/* Puts operators on plans, and names their columns. */
#include "sql/analyze/analyzer.h"

serac_status sql_new_plan(sql_analyzer *analyzer, const sql_plan *model, sql_plan **plan, serac_error *error)
{
    TRY_ALLOC(*plan = arena_copy(analyzer->arena, model, sizeof *model), error);
    (*plan)->id = analyzer->next_id++;
    return SERAC_OK;
}

void note_scanned_rows(sql_analyzer *analyzer, sql_plan *leaf, int64_t count)
{
    leaf->row_count = count;
    analyzer->scanned_rows += count < 0 ? UINT32_MAX : MIN((uint64_t)count, UINT32_MAX);
}

serac_status add_operator(sql_analyzer *analyzer, sql_plan model, sql_plan **plan, serac_error *error)
{
    model.input = *plan;
    return sql_new_plan(analyzer, &model, plan, error);
}

serac_status add_filter(sql_analyzer *analyzer, const sql_expr *condition, sql_plan **plan, serac_error *error)
{
    return add_operator(analyzer, (sql_plan){PLAN_FILTER, .condition = condition}, plan, error);
}

serac_status project_expr(sql_analyzer *analyzer, sql_plan *model, const sql_expr **expr, serac_error *error)
{
    const sql_expr *computed = *expr;
    note_use(computed);
    TRY(sql_new_column(analyzer, NULL, computed->type, expr, error));
    TRY_ALLOC(list_push(analyzer->arena, &model->exprs, computed) && list_push(analyzer->arena, &model->columns, *expr),
              error);
    return SERAC_OK;
}

serac_status add_column(sql_analyzer *analyzer, const sql_expr **expr, sql_plan **plan, serac_error *error)
{
    sql_plan model = {PLAN_PROJECT, .keeps_input = true};
    TRY(project_expr(analyzer, &model, expr, error));
    return add_operator(analyzer, model, plan, error);
}

/* All of a plan's columns in their order, or NULL when that takes a projection to say. */
static const sql_exprs *exact_columns(const sql_plan *plan)
{
    while (plan->kind == PLAN_SORT || plan->kind == PLAN_LIMIT || plan->kind == PLAN_DISTINCT ||
           plan->kind == PLAN_SET || plan->kind == PLAN_WITH)
        plan = plan->input;
    return plan->kind == PLAN_PROJECT && !plan->keeps_input ? &plan->columns : NULL;
}

serac_status settle_outputs(sql_analyzer *analyzer, sql_rowset *rowset, serac_error *error)
{
    sql_outputs visible = {0};
    const sql_exprs *columns = exact_columns(rowset->plan);
    for (size_t i = 0; i < rowset->outputs.count; i++) {
        const sql_output *output = &rowset->outputs.items[i];
        if (output->is_hidden)
            continue;
        if (columns &&
            (visible.count == columns->count || !sql_expr_equal(columns->items[visible.count], output->expr)))
            columns = NULL;
        TRY_ALLOC(list_push(analyzer->arena, &visible, *output), error);
    }
    rowset->outputs = visible;
    if (columns && columns->count == visible.count)
        return SERAC_OK;
    sql_plan model = {PLAN_PROJECT};
    for (size_t i = 0; i < visible.count; i++) {
        TRY(project_expr(analyzer, &model, &visible.items[i].expr, error));
        visible.items[i].expr->column->name = visible.items[i].name;
    }
    return add_operator(analyzer, model, &rowset->plan, error);
}

serac_status add_leaf_columns(sql_analyzer *analyzer, const data_type *row_type, sql_plan *plan, sql_rowset *rowset,
                              serac_error *error)
{
    *rowset = (sql_rowset){plan};
    for (size_t i = 0; i < row_type->field_count; i++) {
        sql_output output = {row_type->fields[i].name};
        TRY(sql_new_column(analyzer, output.name, row_type->fields[i].type, &output.expr, error));
        TRY_ALLOC(list_push(analyzer->arena, &plan->columns, output.expr) &&
                      list_push(analyzer->arena, &rowset->outputs, output),
                  error);
    }
    return SERAC_OK;
}

serac_status apply_alias(sql_analyzer *analyzer, const char *alias, const string_list *columns, size_t offset,
                         sql_rowset *rowset, serac_error *error)
{
    const char **qualifier;
    sql_outputs renamed = {0};
    size_t visible = 0;
    TRY_ALLOC(qualifier = arena_copy(analyzer->arena, &alias, sizeof alias), error);
    for (size_t i = 0; i < rowset->outputs.count; i++) {
        sql_output output = rowset->outputs.items[i];
        if (output.needs_qualifier)
            continue;
        if (!output.is_hidden && visible++ < columns->count)
            output.name = columns->items[visible - 1];
        output.qualifier = qualifier;
        output.qualifier_count = alias != NULL;
        TRY_ALLOC(list_push(analyzer->arena, &renamed, output), error);
    }
    if (columns->count > 0 && columns->count != visible)
        return fail_at(analyzer, offset, error, SERAC_INVALID, "%zu name%s given for %zu column%s", columns->count,
                       columns->count == 1 ? " is" : "s are", visible, sql_plural((int64_t)visible));
    rowset->outputs = renamed;
    return SERAC_OK;
}

serac_status need_orderable(sql_analyzer *analyzer, const sql_expr *expr, const char *what, size_t offset,
                            serac_error *error)
{
    if (sql_type_is_orderable(expr->type) || expr->type->refinement == REFINED_CALENDAR)
        return SERAC_OK;
    return fail_at(analyzer, offset, error, SERAC_INVALID, "%s cannot compare values of type %s", what,
                   sql_type_text(expr->type).text);
}

serac_status sql_rowset_type(arena *arena, const sql_rowset *rowset, const data_type **type, serac_error *error)
{
    LIST(field) fields = {0};
    for (size_t i = 0; i < rowset->outputs.count; i++) {
        const sql_output *output = &rowset->outputs.items[i];
        if (!output->is_hidden)
            TRY_ALLOC(list_push(arena, &fields, (field){FIELD_NO_ID, output->name, output->expr->type}), error);
    }
    TRY_ALLOC(*type = type_nested(arena, TYPE_STRUCT, fields.items, fields.count), error);
    return SERAC_OK;
}
