/* window(ts, '1 hour'). As in Spark, the SELECT that calls it gets one input row for each window that holds the
 * timestamp, with a column named `window`, and the call stands for that column. */
#include "sql/analyze/select_block.h"

static const syntax_expr *find_call(const syntax_exprs *trees, const char *name)
{
    const syntax_expr *found = NULL;
    for (size_t i = 0; !found && i < trees->count; i++) {
        const syntax_expr *tree = trees->items[i];
        bool matches = tree->kind == SYNTAX_CALL && tree->name.count == 1 && is_same_name(tree->name.parts[0], name);
        found = matches ? tree : find_call(&tree->args, name);
    }
    return found;
}

static const syntax_expr *find_in_select(const syntax_select *select, const char *name)
{
    const syntax_expr *found = find_call(&select->items, name);
    for (size_t i = 0; !found && i < select->groups.count; i++)
        found = find_call(&select->groups.items[i]->keys, name);
    return found;
}

static serac_status call_windows(sql_builder *in, const sql_expr *const *args, size_t count, const sql_expr **windows,
                                 serac_error *error)
{
    if (count < 2 || count > 4)
        return fail(error, SERAC_INVALID, "window() takes a timestamp, a length, and any slide and start time");
    return sql_call(in, "time_windows", args, count, windows, error);
}

serac_status select_add_time_window(select_block *block, serac_error *error)
{
    sql_analyzer *analyzer = block->analyzer;
    const syntax_expr *call = find_in_select(block->select, "session_window");
    if (call)
        return fail_at(analyzer, call->offset, error, SERAC_UNSUPPORTED,
                       "Spark's function session_window is not supported");
    if (!(call = find_in_select(block->select, "window")))
        return SERAC_OK;
    sql_builder in = sql_builder_at(analyzer, call->offset);
    name_scope scope = scope_of(block, &block->aliases, ALIASES_LAST);
    call_arguments arguments;
    const sql_expr *windows;
    TRY(analyze_arguments(analyzer, &scope, call, false, &arguments, error));
    TRY(sql_mark(&in, call_windows(&in, arguments.values.items, arguments.values.count, &windows, error), error));
    TRY(forbid(analyzer, windows, HOLDS_AGGREGATE | HOLDS_WINDOW, "window()", call->offset, error));
    sql_output output = {"window", windows, .is_hidden = true};
    TRY(unnest_rows(&in, false, &output.expr, error));
    TRY(add_column(analyzer, &output.expr, &block->plan, error));
    output.expr->column->name = output.name;
    block->input_end = analyzer->next_id;
    TRY_ALLOC(list_push(in.arena, &analyzer->time_windows, windows) &&
                  list_push(in.arena, &analyzer->time_windows, output.expr),
              error);
    /* A column of the input keeps the name, as when windows are gathered into longer ones. */
    for (size_t i = 0; i < block->input.count; i++) {
        if (is_same_name(block->input.items[i].name, output.name))
            return SERAC_OK;
    }
    sql_outputs input = {0};
    for (size_t i = 0; i <= block->input.count; i++)
        TRY_ALLOC(list_push(in.arena, &input, i < block->input.count ? block->input.items[i] : output), error);
    block->input = input;
    return SERAC_OK;
}

static serac_status resolve_window(sql_builder *in, sql_expr *call, serac_error *error)
{
    const sql_exprs *known = &in->analyzer->time_windows;
    const sql_expr *windows;
    TRY(call_windows(in, call->args, call->count, &windows, error));
    for (size_t i = known->count; i > 0; i -= 2) {
        if (sql_expr_equal(known->items[i - 2], windows))
            return sql_become(call, known->items[i - 1]);
    }
    return fail(error, SERAC_UNSUPPORTED,
                "window() is supported in the select list and GROUP BY, with one set of arguments");
}

const sql_function sql_window_column_functions[] = {
    {"window", "any...", .resolve = resolve_window, .spelling = "window"},
    {0},
};
