/* Moves LIKE, contains and regular expressions into the scan, which gives each as a boolean column. There they run once
 * for each entry of a dictionary, and the strings are not copied to DuckDB unless something else needs them. */
#include "base/text.h"
#include "sql/pushdown/passes.h"

typedef struct test_mover {
    const pushdown *pass;
    sql_plan *input;
} test_mover;

/* The column of which `expr` is a function that cannot fail, with constants for its other arguments; or NULL. */
static const sql_expr *find_subject(const sql_expr *expr)
{
    static const char *const conversions[] = {"lower", "upper", "lcase", "ucase"};
    const sql_expr *operand = expr->args[0];
    for (size_t i = 1; i < expr->count; i++) {
        if (expr->args[i]->kind != EXPR_CONSTANT || expr->args[i]->constant.is_null)
            return NULL;
    }
    if (operand->kind == EXPR_CALL && operand->kernel &&
        text_is_among(operand->name, conversions, COUNT_OF(conversions)))
        operand = operand->args[0];
    return expr->kernel && operand->kind == EXPR_COLUMN && operand->type->kind == TYPE_STRING ? operand : NULL;
}

static bool is_test(const sql_expr *expr)
{
    static const char *const tests[] = {"like", "contains", "endswith", "rlike"};
    if (expr->kind != EXPR_CALL || expr->count < 2 || expr->flags & SQL_SEES_NULLS)
        return false;
    /* The start of a column itself is a filter that prunes. */
    bool is_prefix = is_call(expr, "startswith") && expr->args[0]->kind == EXPR_CALL;
    return (is_prefix || text_is_among(expr->name, tests, COUNT_OF(tests))) && find_subject(expr);
}

/* Only filters and joins pass on a column that is added to a scan. */
static sql_plan *find_scan(sql_plan *plan, const sql_attribute *column)
{
    while (plan->kind == PLAN_FILTER || plan->kind == PLAN_JOIN)
        plan = plan->kind == PLAN_FILTER || plan_gives(plan->input, column) ? plan->input : plan->right;
    return plan->kind == PLAN_SCAN && !plan->relation && plan_gives(plan, column) ? plan : NULL;
}

static serac_status move_tests(void *argument, const sql_expr **expr, serac_error *error)
{
    const test_mover *mover = argument;
    const sql_expr *node = *expr;
    arena *arena = mover->pass->arena;
    if (is_call(node, "and") || is_call(node, "or") || is_call(node, "not"))
        return map_children(arena, expr, move_tests, argument, error);
    sql_plan *scan = is_test(node) ? find_scan(mover->input, find_subject(node)->column) : NULL;
    if (!scan)
        return SERAC_OK;
    TRY(sql_new_column(mover->pass->analyzer, NULL, node->type, expr, error));
    TRY_ALLOC(list_push(arena, &scan->tests, (sql_scan_test){node, find_subject(node), *expr}), error);
    return SERAC_OK;
}

serac_status push_string_tests(void *argument, sql_plan *plan, serac_error *error)
{
    if (plan->kind != PLAN_FILTER)
        return SERAC_OK;
    return move_tests(&(test_mover){argument, plan->input}, &plan->condition, error);
}
