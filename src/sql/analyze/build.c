/* Makes the nodes of expressions, folds constants, and rewrites trees. */
#include "sql/analyze/analyzer.h"
#include "sql/analyze/evaluate.h"
#include "sql/functions/operators/operands.h"
#include "sql/lower/lower.h"

/* Nodes of one expression. Sharing lets a short text stand for far more. */
#define MAX_NODES 10000000

static void add_child(sql_expr *node, const sql_expr *child)
{
    note_use(child);
    node->holds |= child->holds;
    node->size += child->size;
    node->depth = MAX(node->depth, child->depth + 1);
}

static void add_keys(sql_expr *node, const sql_sort_keys *keys)
{
    for (size_t i = 0; i < keys->count; i++)
        add_child(node, keys->items[i].key);
}

serac_status complete_node(sql_expr *node, serac_error *error)
{
    const sql_aggregation *aggregation = node->aggregation;
    node->holds = (node->flags & SQL_VOLATILE ? HOLDS_VOLATILE : 0) | (node->query ? HOLDS_SUBQUERY : 0);
    node->size = node->depth = 1;
    for (size_t i = 0; i < node->count; i++)
        add_child(node, node->args[i]);
    if (aggregation) {
        if (aggregation->filter)
            add_child(node, aggregation->filter);
        add_keys(node, &aggregation->order);
        for (size_t i = 0; aggregation->window && i < aggregation->window->partition.count; i++)
            add_child(node, aggregation->window->partition.items[i]);
        if (aggregation->window)
            add_keys(node, &aggregation->window->order);
        node->holds |= aggregation->window ? HOLDS_WINDOW : HOLDS_AGGREGATE;
    }
    if (node->size > MAX_NODES)
        return fail(error, SERAC_LIMIT, "an expression may have %d parts at most, once its aliases are written out",
                    MAX_NODES);
    return SERAC_OK;
}

/* A call that fails stays as it is: the branch that it stands in may never be taken. */
serac_status finish_call(sql_builder *in, sql_expr *call, serac_error *error)
{
    if (!call->type || (!call->duckdb && !call->kernel && !call->batch_kernel))
        return fail(error, SERAC_UNSUPPORTED, "%s is not supported for these arguments", call->name);
    TRY(complete_node(call, error));
    bool folds = (call->kernel || call->batch_kernel) && sql_expr_is_foldable(call);
    for (size_t i = 0; folds && i < call->count; i++)
        folds = call->args[i]->kind == EXPR_CONSTANT;
    if (!folds)
        return SERAC_OK;
    value item;
    serac_status status = call_evaluate_constant(call, in->environment, in->arena, &item, error);
    if (status == SERAC_OK) {
        *call = (sql_expr){EXPR_CONSTANT,
                           call->type,
                           .constant = item,
                           .size = 1,
                           .depth = 1,
                           .spelling = call->spelling,
                           .script = call->script,
                           .offset = call->offset};
    }
    return status == SERAC_NO_MEMORY ? status : SERAC_OK;
}

static serac_status copy_node(const sql_builder *in, const sql_expr *model, const sql_expr *const *args,
                              sql_expr **node, serac_error *error)
{
    TRY_ALLOC(*node = arena_copy(in->arena, model, sizeof *model), error);
    TRY_ALLOC((*node)->args = arena_copy(in->arena, args, model->count * sizeof(void *)), error);
    (*node)->script = in->script;
    (*node)->offset = in->offset;
    return SERAC_OK;
}

serac_status sql_constant(sql_builder *in, const data_type *type, value item, const sql_expr **constant,
                          serac_error *error)
{
    sql_expr model = {EXPR_CONSTANT,       type, .constant = item, .size = 1, .depth = 1, .script = in->script,
                      .offset = in->offset};
    TRY_ALLOC(*constant = arena_copy(in->arena, &model, sizeof model), error);
    return SERAC_OK;
}

serac_status sql_build_call(sql_builder *in, const sql_expr *model, const sql_expr **result, serac_error *error)
{
    sql_expr *call;
    TRY(copy_node(in, model, model->args, &call, error));
    call->kind = EXPR_CALL;
    *result = call;
    return finish_call(in, call, error);
}

serac_status wrap_in_template(sql_builder *in, const char *duckdb, const data_type *type, const sql_expr **expr,
                              serac_error *error)
{
    const sql_expr *operand = *expr;
    TRY_ALLOC(duckdb && type, error);
    sql_expr model = {.type = type, .args = &operand, .count = 1, .name = "convert", .duckdb = duckdb};
    return sql_build_call(in, &model, expr, error);
}

/* DuckDB computes an aggregate's arguments for the rows that its filter drops too. */
static serac_status guard_argument(sql_builder *in, const sql_expr *filter, const sql_expr **argument,
                                   serac_error *error)
{
    return filter && sql_expr_may_fail(*argument) ? SQL_CALL(in, "when", argument, error, filter, *argument) : SERAC_OK;
}

serac_status sql_aggregate(sql_builder *in, const char *duckdb, const data_type *type, const sql_expr *const *args,
                           size_t count, const sql_expr **result, serac_error *error)
{
    sql_expr *call;
    if (!duckdb || !type)
        return fail(error, SERAC_UNSUPPORTED, "%s is not supported for these arguments", in->called);
    TRY(copy_node(in, &(sql_expr){EXPR_AGGREGATE, type, NULL, count, .name = "aggregate", .duckdb = duckdb}, args,
                  &call, error));
    const sql_aggregation *clauses = in->aggregation ? in->aggregation : &(sql_aggregation){0};
    TRY_ALLOC(call->aggregation = arena_copy(in->arena, clauses, sizeof *clauses), error);
    /* With DISTINCT, the order must be by the very argument. */
    for (size_t i = 0; i < count && !(clauses->distinct && clauses->order.count > 0); i++)
        TRY(guard_argument(in, clauses->filter, &call->args[i], error));
    *result = call;
    return complete_node(call, error);
}

serac_status sql_become(sql_expr *call, const sql_expr *other)
{
    sql_spelling spelling = call->spelling;
    *call = *other;
    call->spelling = spelling;
    return SERAC_OK;
}

serac_status respell(arena *arena, const sql_expr **expr, sql_spelling spelling, serac_error *error)
{
    sql_expr *copy;
    TRY_ALLOC(spelling.pattern && (copy = arena_copy(arena, *expr, sizeof *copy)), error);
    if (spelling.args)
        TRY_ALLOC(spelling.args = arena_copy(arena, spelling.args, spelling.count * sizeof(void *)), error);
    copy->spelling = spelling;
    *expr = copy;
    return SERAC_OK;
}

serac_status sql_variable(sql_builder *in, const data_type *type, const sql_expr **variable, serac_error *error)
{
    TRY(sql_new_column(in->analyzer, NULL, type, variable, error));
    (*variable)->column->is_variable = true;
    return SERAC_OK;
}

serac_status sql_lambda(sql_builder *in, const sql_expr *const *variables, size_t count, const sql_expr *body,
                        const sql_expr **lambda, serac_error *error)
{
    sql_expr *node;
    TRY_ALLOC(node = arena_new(in->arena, sql_expr, 1), error);
    *node = (sql_expr){EXPR_LAMBDA, body->type, arena_new(in->arena, const sql_expr *, count + 1), count + 1};
    TRY_ALLOC(node->args, error);
    memcpy(node->args, variables, count * sizeof(void *));
    node->args[count] = body;
    *lambda = node;
    return complete_node(node, error);
}

static serac_status read_field(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    *result = args[0].nested.items[row->call->option];
    return SERAC_OK;
}

serac_status sql_struct_field(sql_builder *in, const sql_expr *record, size_t position, const sql_expr **result,
                              serac_error *error)
{
    sql_expr model = {.type = record->type->fields[position].type,
                      .args = &record,
                      .count = 1,
                      .name = "field",
                      .kernel = read_field,
                      .option = (int64_t)position};
    TRY_ALLOC(model.duckdb = arena_printf(in->arena, "struct_extract($1, 'f%zu')", position + 1), error);
    return sql_build_call(in, &model, result, error);
}

static serac_status read_first_value(arena *arena, batch_stream *rows, value *item, serac_error *error)
{
    vector *batch;
    value cell;
    TRY(stream_next(rows, &batch, error));
    bool is_read = batch && vector_value(arena, batch->children[0], 0, &cell) &&
                   value_copy(arena, rows->type->fields[0].type, &cell, item);
    vector_release(batch);
    return is_read ? SERAC_OK : fail_no_memory(error);
}

serac_status sql_constant_value(sql_builder *in, const sql_expr *expr, value *item, serac_error *error)
{
    if (expr->kind == EXPR_CONSTANT) {
        *item = expr->constant;
        return SERAC_OK;
    }
    /* A kernel that did not fold has failed, or has an argument that only DuckDB computes. Either way, running it
     * again gives the value or the true error. */
    if (expr->kernel && (!expr->duckdb || !(expr->flags & SQL_SEES_NULLS))) {
        sql_expr *call;
        TRY(copy_node(in, expr, expr->args, &call, error));
        for (size_t i = 0; i < call->count; i++) {
            TRY(sql_constant_value(in, expr->args[i], item, error));
            TRY(sql_constant(in, expr->args[i]->type, *item, &call->args[i], error));
        }
        return call_evaluate_constant(call, in->environment, in->arena, item, error);
    }
    sql_query *query;
    sql_analyzer *analyzer;
    batch_stream *rows;
    TRY(need_session(in->analyzer, in->offset, expr_text(in->analyzer, expr).text, error));
    TRY(sql_query_new(in->analyzer->query->statement, &query, error));
    TRY(sql_analyzer_new(query, &analyzer, error));
    query->ignores_zone = in->analyzer->query->ignores_zone;
    buffer_append_string(&query->text, "SELECT ");
    TRY(sql_lower_expression(query, expr, error));
    field column = {FIELD_NO_ID, "value", expr->type};
    data_type type = {TYPE_STRUCT, .fields = &column, .field_count = 1};
    TRY(sql_run_lowered(query, &type, &rows, error));
    serac_status status = read_first_value(in->arena, rows, item, error);
    stream_close(rows);
    return status;
}

/* ---- Rewriting. */

static serac_status map_keys(arena *arena, sql_sort_keys *keys, expr_mapper *map, void *argument, serac_error *error)
{
    TRY_ALLOC(keys->items = arena_copy(arena, keys->items, keys->count * sizeof *keys->items), error);
    for (size_t i = 0; i < keys->count; i++)
        TRY(map(argument, &keys->items[i].key, error));
    return SERAC_OK;
}

static serac_status map_list(arena *arena, const sql_expr ***exprs, size_t count, expr_mapper *map, void *argument,
                             serac_error *error)
{
    TRY_ALLOC(*exprs = arena_copy(arena, *exprs, count * sizeof(void *)), error);
    for (size_t i = 0; i < count; i++)
        TRY(map(argument, &(*exprs)[i], error));
    return SERAC_OK;
}

static serac_status map_aggregation(arena *arena, const sql_aggregation **clauses, expr_mapper *map, void *argument,
                                    serac_error *error)
{
    sql_aggregation *aggregation;
    sql_window *window;
    TRY_ALLOC(*clauses = aggregation = arena_copy(arena, *clauses, sizeof *aggregation), error);
    if (aggregation->filter)
        TRY(map(argument, &aggregation->filter, error));
    TRY(map_keys(arena, &aggregation->order, map, argument, error));
    if (!aggregation->window)
        return SERAC_OK;
    TRY_ALLOC(aggregation->window = window = arena_copy(arena, aggregation->window, sizeof *window), error);
    TRY(map_list(arena, &window->partition.items, window->partition.count, map, argument, error));
    return map_keys(arena, &window->order, map, argument, error);
}

serac_status map_children(arena *arena, const sql_expr **expr, expr_mapper *map, void *argument, serac_error *error)
{
    if ((*expr)->count == 0 && !(*expr)->aggregation)
        return SERAC_OK;
    sql_expr *node;
    TRY_ALLOC(*expr = node = arena_copy(arena, *expr, sizeof *node), error);
    TRY(map_list(arena, &node->args, node->count, map, argument, error));
    if (node->aggregation)
        TRY(map_aggregation(arena, &node->aggregation, map, argument, error));
    return complete_node(node, error);
}

typedef struct column_collector {
    arena *arena;
    sql_exprs *columns;
} column_collector;

static serac_status collect(void *argument, const sql_expr **expr, serac_error *error)
{
    const column_collector *collector = argument;
    if (!((*expr)->holds & HOLDS_COLUMN))
        return SERAC_OK;
    if ((*expr)->kind != EXPR_COLUMN)
        return map_children(collector->arena, expr, collect, argument, error);
    if (!(*expr)->column->is_variable && find_equal(collector->columns, *expr) < 0)
        TRY_ALLOC(list_push(collector->arena, collector->columns, *expr), error);
    return SERAC_OK;
}

serac_status collect_columns(arena *arena, const sql_expr *expr, sql_exprs *columns, serac_error *error)
{
    return collect(&(column_collector){arena, columns}, &expr, error);
}

bool holds_variable(const sql_expr *expr)
{
    bool holds = expr->kind == EXPR_COLUMN && expr->column->is_variable;
    for (size_t i = 0; !holds && i < expr->count; i++)
        holds = holds_variable(expr->args[i]);
    return holds;
}

ptrdiff_t find_equal(const sql_exprs *exprs, const sql_expr *expr)
{
    for (size_t i = 0; i < exprs->count; i++) {
        if (sql_expr_equal(exprs->items[i], expr))
            return (ptrdiff_t)i;
    }
    return -1;
}
