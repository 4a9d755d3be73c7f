/* The order of rows where SQL leaves it open: among a window's ties, and under a LIMIT without ORDER BY. On a small
 * input Spark keeps rows in the order in which they came, and people's tests come to depend on that. On a large input
 * its order is as arbitrary as DuckDB's, so only a small one is numbered, which takes a single thread. */
#include "base/text.h"
#include "sql/analyze/analyzer.h"

#define MOST_NUMBERED_ROWS 100000

static bool calls_any(const sql_expr *call, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (text_starts_with(call->duckdb, names[i]))
            return true;
    }
    return false;
}

static serac_status append_key(arena *arena, sql_sort_keys *keys, const sql_expr *number, serac_error *error)
{
    sql_sort_keys longer = {0};
    for (size_t i = 0; i <= keys->count; i++)
        TRY_ALLOC(list_push(arena, &longer, i < keys->count ? keys->items[i] : (sql_sort_key){number}), error);
    *keys = longer;
    return SERAC_OK;
}

static serac_status number_rows(sql_analyzer *analyzer, sql_plan **plan, const sql_expr **number, serac_error *error)
{
    static const sql_window all_rows;
    sql_builder in = sql_builder_at(analyzer, 0);
    in.aggregation = &(sql_aggregation){.window = &all_rows};
    TRY(sql_aggregate(&in, "row_number()", type_of(TYPE_LONG), NULL, 0, number, error));
    return add_column(analyzer, number, plan, error);
}

/* DuckDB keeps the order under any other LIMIT by itself. */
serac_status order_correlated_limit(sql_analyzer *analyzer, sql_plan **plan, serac_error *error)
{
    const correlation *level = analyzer->text.subquery;
    sql_plan project = **plan;
    if (!level || level->references.count == 0 || analyzer->scanned_rows > MOST_NUMBERED_ROWS ||
        project.kind != PLAN_PROJECT || project.keeps_input || project.input->kind != PLAN_FILTER)
        return SERAC_OK;
    const sql_expr *number;
    sql_plan sort = {PLAN_SORT};
    TRY(number_rows(analyzer, &project.input->input, &number, error));
    TRY(project_expr(analyzer, &project, &number, error));
    TRY(append_key(analyzer->arena, &sort.order, number, error));
    **plan = project;
    return add_operator(analyzer, sort, plan, error);
}

serac_status break_window_ties(sql_analyzer *analyzer, sql_exprs *windows, sql_plan **plan, serac_error *error)
{
    static const char *const by_position[] = {"row_number(", "ntile(", "lag(", "lead("};
    static const char *const by_order[] = {"first_value(", "last_value(", "nth_value(", "list(", "string_agg("};
    sql_builder in = sql_builder_at(analyzer, 0);
    const sql_expr *number = NULL;
    for (size_t i = 0; i < windows->count && analyzer->scanned_rows <= MOST_NUMBERED_ROWS; i++) {
        const sql_expr *call = windows->items[i];
        sql_aggregation aggregation = *call->aggregation;
        sql_window window = *aggregation.window;
        bool is_whole = window.edges[0] == FRAME_UNBOUNDED_PRECEDING && window.edges[1] == FRAME_UNBOUNDED_FOLLOWING;
        bool counts_rows =
            calls_any(call, by_position, COUNT_OF(by_position)) || (window.unit == FRAME_ROWS && !is_whole);
        if (!counts_rows && !calls_any(call, by_order, COUNT_OF(by_order)))
            continue;
        if (!number)
            TRY(number_rows(analyzer, plan, &number, error));
        /* A RANGE frame is made of whole groups of ties, so there the order goes to the function instead. */
        if (!counts_rows && aggregation.order.count == 0)
            aggregation.order = window.order;
        TRY(append_key(in.arena, counts_rows ? &window.order : &aggregation.order, number, error));
        TRY_ALLOC(aggregation.window = arena_copy(in.arena, &window, sizeof window), error);
        in.aggregation = &aggregation;
        TRY(sql_aggregate(&in, call->duckdb, call->type, call->args, call->count, &windows->items[i], error));
    }
    return SERAC_OK;
}
