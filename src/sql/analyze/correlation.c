/* Where a subquery may refer to its outer query. Spark runs a correlated subquery as a join, and refuses those that it
 * cannot turn into one. serac refuses the same, so that a query or a view which works here works there. */
#include "sql/analyze/analyzer.h"

typedef struct correlation_check {
    arena *arena;
    const correlation *level;
} correlation_check;

static serac_status refuse_outer(const correlation_check *check, const sql_expr *expr, const char *place,
                                 serac_error *error)
{
    sql_exprs columns = {0};
    if (!expr || !place)
        return SERAC_OK;
    TRY(collect_columns(check->arena, expr, &columns, error));
    for (size_t i = 0; i < columns.count; i++) {
        if (find_equal(&check->level->references, columns.items[i]) >= 0)
            return fail(error, SERAC_UNSUPPORTED,
                        "a subquery cannot use its outer query's column %s in %s, as in Spark",
                        columns.items[i]->column->name, place);
    }
    return SERAC_OK;
}

static bool reads_outer_aggregate(const sql_expr *expr)
{
    bool reads = expr->kind == EXPR_COLUMN && expr->column->aggregate;
    for (size_t i = 0; !reads && expr->kind == EXPR_CALL && i < expr->count; i++)
        reads = reads_outer_aggregate(expr->args[i]);
    return reads;
}

/* `closed` names the part of the query above `plan` under which no outer column may stand, or is NULL. */
static serac_status check_plan(const correlation_check *check, const sql_plan *plan, const char *closed, bool is_key,
                               serac_error *error)
{
    for (size_t i = 0; i < plan->exprs.count; i++) {
        const sql_expr *expr = plan->exprs.items[i];
        const char *place = closed;
        if (plan->kind == PLAN_AGGREGATE || is_key)
            place = is_key ? "GROUP BY" : "an aggregate";
        else if (expr->holds & HOLDS_WINDOW)
            place = "a window function";
        else if (reads_outer_aggregate(expr))
            place = "the aggregates of its select list";
        TRY(refuse_outer(check, expr, place, error));
    }
    TRY(refuse_outer(check, plan->condition, closed, error));
    for (size_t i = 0; i < plan->definitions.count; i++)
        TRY(check_plan(check, plan->definitions.items[i], closed, false, error));
    bool is_join = plan->kind == PLAN_JOIN && !plan->is_lateral;
    const char *outer_side = "the side of a join that may have no match";
    if (plan->input) {
        const sql_exprs *computed = &plan->input->columns;
        bool has_keys = plan->kind == PLAN_AGGREGATE && plan->input->keeps_input && computed->count > 0 &&
                        find_equal(&plan->keys, computed->items[0]) >= 0;
        bool is_optional = is_join && (plan->join == JOIN_RIGHT || plan->join == JOIN_FULL);
        TRY(check_plan(check, plan->input, is_optional ? outer_side : closed, has_keys, error));
    }
    if (!plan->right || plan->kind == PLAN_REFERENCE)
        return SERAC_OK;
    return check_plan(check, plan->right,
                      is_join && plan->join >= JOIN_LEFT && plan->join != JOIN_RIGHT ? outer_side : closed, false,
                      error);
}

serac_status check_correlation(sql_analyzer *analyzer, const correlation *level, const sql_plan *plan,
                               serac_error *error)
{
    /* A function's parameters may stand anywhere in its body. */
    if (level->references.count == 0 || analyzer->text.parameters.count > 0)
        return SERAC_OK;
    return check_plan(&(correlation_check){analyzer->arena, level}, plan, NULL, false, error);
}

serac_status check_join_subqueries(const sql_expr *condition, size_t right_id, serac_error *error)
{
    if (!(condition->holds & HOLDS_SUBQUERY))
        return SERAC_OK;
    bool reads[2] = {false, false};
    for (size_t i = 0; i < condition->count; i++) {
        const sql_expr *argument = condition->args[i];
        if (condition->kind == EXPR_SUBQUERY && i >= (size_t)condition->option)
            reads[argument->column->id >= right_id] = true;
        TRY(check_join_subqueries(argument, right_id, error));
    }
    if (reads[0] && reads[1])
        return fail(error, SERAC_UNSUPPORTED, "a subquery in ON cannot use both sides of the join, as in Spark");
    return SERAC_OK;
}

bool holds_subquery_test(const sql_expr *expr)
{
    bool holds = expr->kind == EXPR_SUBQUERY && strcmp(expr->duckdb, "$q") != 0;
    for (size_t i = 0; !holds && expr->holds & HOLDS_SUBQUERY && i < expr->count; i++)
        holds = holds_subquery_test(expr->args[i]);
    return holds;
}

/* ---- Recursion. */

static size_t count_references(const sql_plan *plan, const sql_plan *definition, bool is_allowed)
{
    if (plan->kind == PLAN_REFERENCE)
        return plan->right == definition && is_allowed;
    bool is_join = plan->kind == PLAN_JOIN;
    bool is_difference = plan->kind == PLAN_SET && plan->operation == SET_EXCEPT;
    bool allows_left =
        plan->kind != PLAN_AGGREGATE && !(is_join && (plan->join == JOIN_RIGHT || plan->join == JOIN_FULL));
    bool allows_right = !is_difference && !(is_join && plan->join >= JOIN_LEFT && plan->join != JOIN_RIGHT);
    size_t count = plan->input ? count_references(plan->input, definition, is_allowed && allows_left) : 0;
    for (size_t i = 0; i < plan->definitions.count; i++)
        count += count_references(plan->definitions.items[i], definition, is_allowed);
    return count + (plan->right ? count_references(plan->right, definition, is_allowed && allows_right) : 0);
}

serac_status check_recursive_term(const sql_plan *term, const sql_plan *definition, serac_error *error)
{
    if (count_references(term, definition, true) == definition->use_count)
        return SERAC_OK;
    return fail(error, SERAC_INVALID,
                "a recursive query cannot read itself under an aggregate, in a subquery of an "
                "expression, or on the side of a join that may have no match");
}
