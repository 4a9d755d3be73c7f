/* PIVOT, as an aggregation with a filter on each aggregate, and UNPIVOT, as a generator. */
#include "sql/analyze/analyzer.h"

/* The parts of (a, b), or else the one expression. */
static syntax_exprs parts_of(const syntax_expr *const *tree)
{
    bool is_row =
        (*tree)->kind == SYNTAX_CALL && (*tree)->is_operator && is_same_name((*tree)->name.parts[0], "struct");
    return is_row ? (*tree)->args : (syntax_exprs){(const syntax_expr **)tree, 1};
}

static serac_status analyze_all(sql_analyzer *analyzer, const sql_outputs *columns, syntax_exprs trees,
                                sql_exprs *exprs, serac_error *error)
{
    for (size_t i = 0; i < trees.count; i++) {
        const sql_expr *expr;
        TRY(analyze_expr(analyzer, &(name_scope){columns}, trees.items[i], &expr, error));
        TRY_ALLOC(list_push(analyzer->arena, exprs, expr), error);
    }
    return SERAC_OK;
}

static serac_status build_row(sql_builder *in, const sql_expr *const *cells, size_t count, const sql_expr **row,
                              serac_error *error)
{
    sql_outputs fields = {0};
    for (size_t i = 0; i < count; i++) {
        const char *name = arena_printf(in->arena, "col%zu", i + 1);
        TRY_ALLOC(name && list_push(in->arena, &fields, (sql_output){name, cells[i]}), error);
    }
    return build_struct(in, &fields, row, error);
}

/* Keeps the visible outputs that none of `exprs` reads. */
static serac_status keep_unused(arena *arena, const sql_exprs *exprs, sql_outputs *outputs, serac_error *error)
{
    sql_exprs used = {0};
    size_t count = 0;
    for (size_t i = 0; i < exprs->count; i++)
        TRY(collect_columns(arena, exprs->items[i], &used, error));
    for (size_t i = 0; i < outputs->count; i++) {
        if (find_equal(&used, outputs->items[i].expr) < 0)
            outputs->items[count++] = outputs->items[i];
    }
    outputs->count = count;
    return SERAC_OK;
}

/* ---- PIVOT. */

typedef struct pivot_column {
    sql_builder *in;
    const sql_expr *condition;
    const char *name;
} pivot_column;

static serac_status restrict_aggregates(void *argument, const sql_expr **expr, serac_error *error)
{
    const pivot_column *column = argument;
    const sql_expr *node = *expr;
    if (node->kind != EXPR_AGGREGATE)
        return map_children(column->in->arena, expr, restrict_aggregates, argument, error);
    sql_aggregation aggregation = *node->aggregation;
    sql_builder in = *column->in;
    aggregation.filter = column->condition;
    if (node->aggregation->filter)
        TRY(SQL_CALL(&in, "and", &aggregation.filter, error, column->condition, node->aggregation->filter));
    in.aggregation = &aggregation;
    return sql_aggregate(&in, node->duckdb, node->type, node->args, node->count, expr, error);
}

static serac_status read_pivot_value(const sql_expr *key, const syntax_expr *tree, pivot_column *column,
                                     serac_error *error)
{
    sql_builder *in = column->in;
    const sql_expr *given;
    const sql_expr *typed;
    value item;
    TRY(analyze_expr(in->analyzer, &(name_scope){0}, tree, &given, error));
    TRY(forbid(in->analyzer, given, ~0U, "a value of PIVOT", tree->offset, error));
    TRY(sql_cast(in, given, key->type, CAST_EXPLICIT, &typed, error));
    TRY(SQL_CALL(in, "<=>", &column->condition, error, key, typed));
    if (tree->alias.count > 0) {
        column->name = tree->alias.items[0];
        return SERAC_OK;
    }
    TRY(sql_cast(in, given, type_of(TYPE_STRING), CAST_EXPLICIT, &typed, error));
    TRY(sql_constant_value(in, typed, &item, error));
    TRY_ALLOC(column->name = item.is_null ? "null" : arena_string(in->arena, item.bytes), error);
    return SERAC_OK;
}

static serac_status add_pivot_outputs(const syntax_relation *tree, const sql_exprs *aggregates, pivot_column *column,
                                      sql_outputs *outputs, serac_error *error)
{
    sql_builder *in = column->in;
    /* Where every aggregate is a number, Spark gives null for a value that no row has, even as a count. */
    bool are_numbers = true;
    for (size_t i = 0; i < aggregates->count; i++)
        are_numbers &=
            sql_type_is_numeric(aggregates->items[i]->type) || aggregates->items[i]->type->kind == TYPE_BOOLEAN;
    for (size_t i = 0; i < aggregates->count; i++) {
        const string_list *alias = &tree->exprs.items[i]->alias;
        sql_output output = {column->name, aggregates->items[i]};
        if (are_numbers)
            TRY(sql_expand(in, "CASE WHEN count(*) > 0 THEN _1 END", &aggregates->items[i], 1, &output.expr, error));
        TRY(restrict_aggregates(column, &output.expr, error));
        if (aggregates->count > 1) {
            const char *suffix = alias->count ? alias->items[0] : NULL;
            if (!suffix)
                TRY(expr_name(in->analyzer, aggregates->items[i], &suffix, error));
            TRY_ALLOC(output.name = arena_printf(in->arena, "%s_%s", column->name, suffix), error);
        }
        TRY_ALLOC(list_push(in->arena, outputs, output), error);
    }
    return SERAC_OK;
}

serac_status analyze_pivot(sql_analyzer *analyzer, const syntax_relation *tree, sql_rowset *rowset, serac_error *error)
{
    sql_builder in = sql_builder_at(analyzer, tree->offset);
    sql_exprs aggregates = {0};
    sql_exprs keys = {0};
    TRY(sql_analyze_query(analyzer, tree->input, rowset, error));
    TRY(settle_outputs(analyzer, rowset, error));
    grouping groups = {analyzer, .input_end = analyzer->next_id};
    TRY(analyze_all(analyzer, &rowset->outputs, tree->exprs, &aggregates, error));
    TRY(analyze_all(analyzer, &rowset->outputs, tree->keys, &keys, error));
    for (size_t i = 0; i < aggregates.count; i++) {
        if (!(aggregates.items[i]->holds & HOLDS_AGGREGATE) || aggregates.items[i]->holds & HOLDS_WINDOW)
            return fail_at(analyzer, tree->exprs.items[i]->offset, error, SERAC_INVALID, "PIVOT takes aggregates");
    }
    const sql_expr *key = keys.items[0];
    if (keys.count > 1)
        TRY(build_row(&in, keys.items, keys.count, &key, error));
    TRY(keep_unused(in.arena, &aggregates, &rowset->outputs, error));
    TRY(keep_unused(in.arena, &keys, &rowset->outputs, error));
    for (size_t i = 0, position; i < rowset->outputs.count; i++)
        TRY(grouping_add_key(&groups, rowset->outputs.items[i].expr, &position, error));
    for (size_t i = 0; i < tree->values.count; i++) {
        pivot_column column = {&in};
        TRY(mark_at(analyzer, tree->values.items[i]->offset,
                    read_pivot_value(key, tree->values.items[i], &column, error), error));
        TRY(add_pivot_outputs(tree, &aggregates, &column, &rowset->outputs, error));
    }
    for (size_t i = 0; i < rowset->outputs.count; i++)
        TRY(grouping_rewrite(&groups, &rowset->outputs.items[i].expr, error));
    TRY(grouping_finish(&groups, &rowset->plan, error));
    return settle_outputs(analyzer, rowset, error);
}

/* ---- UNPIVOT. */

/* Appends the name of one item of IN, and then its values. */
static serac_status read_unpivot_item(sql_builder *in, const sql_outputs *columns, const syntax_expr *const *item,
                                      size_t width, sql_exprs *cells, serac_error *error)
{
    syntax_exprs parts = parts_of(item);
    if (parts.count != width)
        return fail(error, SERAC_INVALID, "each item of UNPIVOT must have %zu column%s", width,
                    sql_plural((int64_t)width));
    buffer text = {0};
    for (size_t i = 0; i < parts.count; i++) {
        const sql_name *name = &parts.items[i]->name;
        buffer_printf(&text, "%s%s", i ? "_" : "", name->count ? name->parts[name->count - 1] : "");
    }
    const char *name;
    const sql_expr *label;
    TRY_ALLOC(name = buffer_finish(&text, in->arena), error);
    name = (*item)->alias.count ? (*item)->alias.items[0] : name;
    TRY(sql_constant(in, type_of(TYPE_STRING), value_from_string(name), &label, error));
    TRY_ALLOC(list_push(in->arena, cells, label), error);
    return analyze_all(in->analyzer, columns, parts, cells, error);
}

serac_status analyze_unpivot(sql_analyzer *analyzer, const syntax_relation *tree, sql_rowset *rowset,
                             serac_error *error)
{
    sql_builder in = sql_builder_at(analyzer, tree->offset);
    size_t width = tree->columns.count + 1;
    sql_exprs cells = {0};
    TRY(sql_analyze_query(analyzer, tree->input, rowset, error));
    TRY(settle_outputs(analyzer, rowset, error));
    for (size_t i = 0; i < tree->values.count; i++)
        TRY(read_unpivot_item(&in, &rowset->outputs, &tree->values.items[i], width - 1, &cells, error));
    TRY(keep_unused(in.arena, &cells, &rowset->outputs, error));

    const sql_expr **rows;
    const sql_expr *generator;
    TRY_ALLOC(rows = arena_new(in.arena, const sql_expr *, tree->values.count), error);
    for (size_t k = 1; k < width; k++)
        TRY(unify_cells(&in, &cells, width, k, "UNPIVOT", error));
    for (size_t i = 0; i < tree->values.count; i++)
        TRY(build_row(&in, &cells.items[i * width], width, &rows[i], error));
    TRY(sql_call(&in, "array", rows, tree->values.count, &generator, error));
    TRY(unnest_rows(&in, false, &generator, error));
    TRY(add_column(analyzer, &generator, &rowset->plan, error));

    string_list names = {0};
    for (size_t k = 0; k < width; k++)
        TRY_ALLOC(list_push(in.arena, &names, k ? tree->columns.items[k - 1] : tree->alias), error);
    TRY(add_generated_outputs(&in, generator, &names, &rowset->outputs, error));
    const sql_expr *condition = NULL;
    for (size_t k = 1; k < width && !tree->includes_nulls; k++) {
        const sql_expr *present;
        TRY(SQL_CALL(&in, "isnotnull", &present, error, rowset->outputs.items[rowset->outputs.count - k].expr));
        if (condition)
            TRY(SQL_CALL(&in, "or", &present, error, condition, present));
        condition = present;
    }
    if (condition)
        TRY(add_filter(analyzer, condition, &rowset->plan, error));
    return settle_outputs(analyzer, rowset, error);
}
