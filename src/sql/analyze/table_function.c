/* What makes rows out of expressions: VALUES, range(), generators and LATERAL VIEW. */
#include "sql/analyze/analyzer.h"

/* ---- VALUES. */

static serac_status add_cell(sql_analyzer *analyzer, const syntax_expr *tree, sql_exprs *cells, serac_error *error)
{
    const sql_expr *cell;
    TRY(sql_analyze_expression(analyzer, NULL, tree, &cell, error));
    TRY(forbid(analyzer, cell, HOLDS_SUBQUERY | HOLDS_VOLATILE, "VALUES", tree->offset, error));
    sql_exprs columns = {0};
    TRY(collect_columns(analyzer->arena, cell, &columns, error));
    if (columns.count > 0 && analyzer->text.parameters.count == 0)
        TRY(forbid(analyzer, cell, HOLDS_COLUMN, "VALUES", tree->offset, error));
    TRY_ALLOC(list_push(analyzer->arena, cells, cell), error);
    return SERAC_OK;
}

static bool is_row(const syntax_expr *tree)
{
    return tree->kind == SYNTAX_CALL && tree->name.count == 1 && is_same_name(tree->name.parts[0], "struct");
}

serac_status unify_cells(sql_builder *in, sql_exprs *cells, size_t width, size_t position, const char *clause,
                         serac_error *error)
{
    size_t count = cells->count / width;
    const sql_expr **column;
    TRY_ALLOC(column = arena_new(in->arena, const sql_expr *, count), error);
    for (size_t i = 0; i < count; i++)
        column[i] = cells->items[i * width + position];
    for (size_t i = 1; i < count; i++) {
        /* Unlike in UNION, a string is not converted. */
        bool is_text = column[i]->type->kind == TYPE_STRING;
        if (column[0]->type->kind == TYPE_UNKNOWN)
            column[0] = column[i];
        if (column[i]->type->kind != TYPE_UNKNOWN && is_text != (column[0]->type->kind == TYPE_STRING))
            return fail(error, SERAC_INVALID, "column %zu of %s has values of both type %s and type %s", position + 1,
                        clause, sql_type_text(column[0]->type).text, sql_type_text(column[i]->type).text);
    }
    column[0] = cells->items[position];
    TRY(error_prefix(error, sql_unify(in, column, count, "the values", error), "column %zu of %s", position + 1,
                     clause));
    for (size_t i = 0; i < count; i++)
        cells->items[i * width + position] = column[i];
    return SERAC_OK;
}

static serac_status scan_constants(sql_analyzer *analyzer, const data_type *row_type, const sql_exprs *cells,
                                   sql_rowset *rowset, serac_error *error)
{
    value *items;
    batch_stream *rows;
    sql_relation *relation;
    TRY_ALLOC(items = arena_new(analyzer->arena, value, cells->count), error);
    for (size_t i = 0; i < cells->count; i++)
        items[i] = cells->items[i]->constant;
    TRY(stream_of_values(row_type, items, cells->count / row_type->field_count, &rows, error));
    serac_status status = sql_relation_collect(rows, &relation, error);
    stream_close(rows);
    TRY(status);
    status = sql_scan_relation(analyzer, relation, rowset, error);
    sql_relation_release(relation);
    return status;
}

serac_status analyze_values(sql_analyzer *analyzer, const syntax_relation *tree, sql_rowset *rowset, serac_error *error)
{
    sql_builder in = sql_builder_at(analyzer, tree->offset);
    sql_plan model = {PLAN_VALUES};
    size_t width = 0;
    for (size_t i = 0; i < tree->exprs.count; i++) {
        const syntax_expr *row = tree->exprs.items[i];
        size_t count = is_row(row) ? row->args.count : 1;
        if (count == 0 || (i > 0 && count != width))
            return fail_at(analyzer, row->offset, error, SERAC_INVALID, "row %zu of VALUES has %zu value%s, not %zu",
                           i + 1, count, sql_plural((int64_t)count), MAX(width, 1));
        width = count;
        for (size_t k = 0; k < count; k++)
            TRY(add_cell(analyzer, is_row(row) ? row->args.items[k] : row, &model.exprs, error));
    }
    field *fields;
    TRY_ALLOC(fields = arena_new(in.arena, field, width), error);
    for (size_t k = 0; k < width; k++) {
        TRY(unify_cells(&in, &model.exprs, width, k, "VALUES", error));
        fields[k] = (field){FIELD_NO_ID, arena_printf(in.arena, "col%zu", k + 1), model.exprs.items[k]->type};
        TRY_ALLOC(fields[k].name, error);
    }
    data_type row_type = {TYPE_STRUCT, .fields = fields, .field_count = width};
    bool are_constants = true;
    for (size_t i = 0; i < model.exprs.count; i++)
        are_constants &= model.exprs.items[i]->kind == EXPR_CONSTANT;
    if (are_constants)
        return scan_constants(analyzer, &row_type, &model.exprs, rowset, error);
    sql_plan *plan;
    TRY(sql_new_plan(analyzer, &model, &plan, error));
    return add_leaf_columns(analyzer, &row_type, plan, rowset, error);
}

/* ---- Generators. */

serac_status unnest_rows(sql_builder *in, bool is_outer, const sql_expr **rows, serac_error *error)
{
    const data_type *row = (*rows)->type->fields[0].type;
    if (is_outer) {
        TRY(wrap_in_template(in, "CASE WHEN len($1) > 0 THEN $1 ELSE [NULL] END", (*rows)->type, rows, error));
        ((sql_expr *)*rows)->name = "or_null_row";
    }
    const sql_expr *list = *rows;
    sql_expr model = {
        .type = row, .args = &list, .count = 1, .name = "unnest", .duckdb = "unnest($1)", .flags = SQL_VOLATILE};
    return sql_build_call(in, &model, rows, error);
}

serac_status add_generated_outputs(sql_builder *in, const sql_expr *column, const string_list *names,
                                   sql_outputs *outputs, serac_error *error)
{
    const data_type *row = column->type;
    if (names->count > 0 && names->count != row->field_count)
        return fail(error, SERAC_INVALID, "the generator gives %zu column%s, and has %zu alias%s", row->field_count,
                    sql_plural((int64_t)row->field_count), names->count, names->count == 1 ? "" : "es");
    for (size_t i = 0; i < row->field_count; i++) {
        sql_output output = {names->count ? names->items[i] : row->fields[i].name};
        TRY(sql_struct_field(in, column, i, &output.expr, error));
        TRY(respell(in->arena, &output.expr, (sql_spelling){output.name}, error));
        TRY_ALLOC(list_push(in->arena, outputs, output), error);
    }
    return SERAC_OK;
}

/* Adds the generator's rows to those of `rowset`, and gives its columns. */
static serac_status generate(sql_analyzer *analyzer, const syntax_expr *call, bool is_outer, const string_list *names,
                             sql_rowset *rowset, sql_outputs *generated, serac_error *error)
{
    sql_builder in = sql_builder_at(analyzer, call->offset);
    const sql_function *function = find_builtin(analyzer, call);
    const sql_expr *rows;
    if (!function || !(function->flags & SQL_GENERATOR))
        return fail(error, SERAC_INVALID, "%s is no generator, such as explode",
                    call->name.parts[call->name.count - 1]);
    analyzer->generator_site = call;
    TRY(sql_analyze_expression(analyzer, &rowset->outputs, call, &rows, error));
    TRY(unnest_rows(&in, is_outer || function->flags & SQL_OUTER, &rows, error));
    TRY(add_column(analyzer, &rows, &rowset->plan, error));
    return add_generated_outputs(&in, rows, names, generated, error);
}

serac_status analyze_lateral_view(sql_analyzer *analyzer, const syntax_relation *tree, sql_rowset *rowset,
                                  serac_error *error)
{
    sql_rowset generated = {0};
    *rowset = (sql_rowset){0};
    TRY(tree->input ? sql_analyze_relation(analyzer, tree->input, rowset, error)
                    : sql_new_plan(analyzer, &(sql_plan){PLAN_ONE_ROW}, &rowset->plan, error));
    TRY(generate(analyzer, tree->exprs.items[0], tree->is_outer, &tree->columns, rowset, &generated.outputs, error));
    TRY(apply_alias(analyzer, tree->alias, &(string_list){0}, tree->offset, &generated, error));
    for (size_t i = 0; i < generated.outputs.count; i++)
        TRY_ALLOC(list_push(analyzer->arena, &rowset->outputs, generated.outputs.items[i]), error);
    return SERAC_OK;
}

/* ---- Functions after FROM. */

/* range(end), or range(start, end[, step[, partitions]]). Over timestamps it is DuckDB's. */
static serac_status analyze_range(sql_builder *in, const syntax_relation *tree, sql_rowset *rowset, serac_error *error)
{
    field id = {FIELD_NO_ID, "id", type_of(TYPE_LONG)};
    const syntax_exprs *args = &tree->exprs.items[0]->args;
    int64_t numbers[4] = {0, 0, 1};
    if (args->count < 1 || args->count > COUNT_OF(numbers))
        return fail(error, SERAC_INVALID, "range takes an end, or a start, an end and perhaps a step");
    for (size_t i = 0; i < args->count; i++) {
        const sql_expr *bound;
        value number;
        if (args->items[i]->parameter)
            return fail(error, SERAC_INVALID, "range takes no arguments by name");
        TRY(analyze_constant(in->analyzer, args->items[i], "an argument of range", &bound, error));
        if (type_is_dated(bound->type))
            return scan_duckdb_span(in->analyzer, tree->span, "range over times", rowset, error);
        if (!sql_type_is_numeric(bound->type) && bound->type->kind != TYPE_STRING)
            return fail(error, SERAC_INVALID, "range takes integers, not a value of type %s",
                        sql_type_text(bound->type).text);
        TRY(sql_cast_value(in->environment, in->arena, bound->type, id.type, bound->constant, &number, error));
        numbers[args->count == 1 ? 1 : i] = number.integer;
    }
    if (numbers[2] == 0)
        return fail(error, SERAC_INVALID, "the step of range cannot be 0");
    int128 steps = ((int128)numbers[1] - numbers[0]) / numbers[2];
    sql_plan *plan;
    TRY(sql_new_plan(in->analyzer, &(sql_plan){PLAN_TEXT}, &plan, error));
    note_scanned_rows(in->analyzer, plan, (int64_t)MAX(MIN(steps, INT64_MAX), 0));
    TRY_ALLOC(plan->text = arena_printf(in->arena, "range(%" PRId64 ", %" PRId64 ", %" PRId64 ")", numbers[0],
                                        numbers[1], numbers[2]),
              error);
    return add_leaf_columns(in->analyzer, &(data_type){TYPE_STRUCT, .fields = &id, .field_count = 1}, plan, rowset,
                            error);
}

serac_status analyze_table_function(sql_analyzer *analyzer, const syntax_relation *tree, sql_rowset *rowset,
                                    serac_error *error)
{
    sql_builder in = sql_builder_at(analyzer, tree->offset);
    const syntax_expr *call = tree->exprs.items[0];
    const char *name = call->name.parts[call->name.count - 1];
    const sql_routine *routine = find_routine(analyzer, &call->name);
    const sql_function *function = find_builtin(analyzer, call);
    if (routine) {
        call_arguments arguments;
        if (!routine->is_table)
            return fail(error, SERAC_INVALID, "%s is no table function", name);
        TRY(analyze_arguments(analyzer, &(name_scope){0}, call, false, &arguments, error));
        return call_table_routine(&in, routine, &arguments, rowset, error);
    }
    if (is_same_name(name, "identifier")) {
        sql_name table;
        TRY(analyze_identifier(analyzer, call, &table, error));
        return analyze_table(analyzer, &table, &tree->travel, tree->offset, rowset, error);
    }
    if (is_same_name(name, "range"))
        return analyze_range(&in, tree, rowset, error);
    if (!function || !(function->flags & SQL_GENERATOR)) {
        if (!function && sql_function_is_missing(name))
            return fail(error, SERAC_UNSUPPORTED, "Spark's table function %s is not supported", name);
        return scan_duckdb_span(analyzer, tree->span, name, rowset, error);
    }
    sql_outputs generated = {0};
    *rowset = (sql_rowset){0};
    TRY(sql_new_plan(analyzer, &(sql_plan){PLAN_ONE_ROW}, &rowset->plan, error));
    TRY(generate(analyzer, call, false, &(string_list){0}, rowset, &generated, error));
    rowset->outputs = generated;
    return settle_outputs(analyzer, rowset, error);
}
