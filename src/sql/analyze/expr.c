/* Compares expressions, and names them. */
#include "sql/analyze/expr.h"

#include <stdlib.h>

#include "base/text.h"
#include "sql/analyze/plan.h"
#include "sql/analyze/types.h"

/* Two lambdas that are being compared, whose variables correspond by position. */
typedef struct lambda_pair {
    const sql_expr *a;
    const sql_expr *b;
    const struct lambda_pair *outer;
} lambda_pair;

static bool are_equal(const sql_expr *a, const sql_expr *b, const lambda_pair *lambdas);

static bool are_same_column(const sql_attribute *a, const sql_attribute *b, const lambda_pair *lambdas)
{
    for (; a != b && lambdas; lambdas = lambdas->outer) {
        for (size_t i = 0; i + 1 < lambdas->a->count; i++) {
            if (lambdas->a->args[i]->column == a)
                return lambdas->b->args[i]->column == b;
        }
    }
    return a == b;
}

static bool are_equal_keys(const sql_sort_keys *a, const sql_sort_keys *b)
{
    bool equal = a->count == b->count;
    for (size_t i = 0; equal && i < a->count; i++) {
        equal = a->items[i].descending == b->items[i].descending &&
                a->items[i].nulls_first == b->items[i].nulls_first && are_equal(a->items[i].key, b->items[i].key, NULL);
    }
    return equal;
}

static bool are_equal_windows(const sql_window *a, const sql_window *b)
{
    if (!a || !b)
        return a == b;
    bool equal = a->unit == b->unit && a->partition.count == b->partition.count && are_equal_keys(&a->order, &b->order);
    for (size_t i = 0; equal && i < a->partition.count; i++)
        equal = are_equal(a->partition.items[i], b->partition.items[i], NULL);
    for (size_t i = 0; equal && i < COUNT_OF(a->edges); i++)
        equal = a->edges[i] == b->edges[i] && text_equal(a->amounts[i], b->amounts[i]);
    return equal;
}

static bool are_equal_aggregations(const sql_aggregation *a, const sql_aggregation *b)
{
    if (!a || !b)
        return a == b;
    return a->distinct == b->distinct && a->ignores_nulls == b->ignores_nulls &&
           (a->filter && b->filter ? are_equal(a->filter, b->filter, NULL) : a->filter == b->filter) &&
           are_equal_keys(&a->order, &b->order) && are_equal_windows(a->window, b->window);
}

static bool is_commutative(const sql_expr *call)
{
    static const char *const operators[] = {"+", "*", "=", "<=>", "&", "|", "^", "and", "or"};
    /* The depth bounds what trying both orders at every level can cost. */
    return call->count == 2 && call->depth < 8 && call->name &&
           text_is_among(call->name, operators, COUNT_OF(operators));
}

static bool are_equal(const sql_expr *a, const sql_expr *b, const lambda_pair *lambdas)
{
    if (a == b)
        return true;
    if (a->kind != b->kind || a->size != b->size || a->count != b->count)
        return false;
    if (a->kind == EXPR_COLUMN)
        return are_same_column(a->column, b->column, lambdas);
    if (!a->type || !b->type || !sql_type_same(a->type, b->type))
        return false;
    if (a->kind == EXPR_CONSTANT)
        return value_compare(a->type, &a->constant, &b->constant) == 0;
    if (a->query != b->query || a->kernel != b->kernel || a->batch_kernel != b->batch_kernel || a->flags != b->flags ||
        !text_equal(a->name, b->name) || !text_equal(a->duckdb, b->duckdb) ||
        !are_equal_aggregations(a->aggregation, b->aggregation))
        return false;
    bool are_plain_casts = text_equal(a->name, "cast") && a->option != CAST_TRY && b->option != CAST_TRY;
    if ((a->option != b->option && !are_plain_casts) || (a->flags & SQL_VOLATILE && a->offset != b->offset))
        return false;
    if (a->kind == EXPR_LAMBDA)
        return are_equal(a->args[a->count - 1], b->args[b->count - 1], &(lambda_pair){a, b, lambdas});
    bool equal = true;
    for (size_t i = 0; equal && i < a->count; i++)
        equal = are_equal(a->args[i], b->args[i], lambdas);
    return equal || (is_commutative(a) && are_equal(a->args[0], b->args[1], lambdas) &&
                     are_equal(a->args[1], b->args[0], lambdas));
}

bool sql_expr_equal(const sql_expr *a, const sql_expr *b)
{
    return are_equal(a, b, NULL);
}

static void append_list(buffer *out, const sql_environment *environment, const sql_expr *const *exprs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        buffer_append_string(out, i ? ", " : "");
        sql_expr_append_name(out, environment, exprs[i]);
    }
}

static void append_pattern(buffer *out, const sql_environment *environment, const sql_spelling *spelling)
{
    for (const char *at = spelling->pattern; *at;) {
        if (at[0] == '$' && at[1] == '*') {
            append_list(out, environment, spelling->args, spelling->count);
            at += 2;
        } else if (at[0] == '$' && text_is_digit(at[1])) {
            char *end;
            size_t number = strtoul(at + 1, &end, 10);
            if (number >= 1 && number <= spelling->count)
                sql_expr_append_name(out, environment, spelling->args[number - 1]);
            at = end;
        } else {
            buffer_append_byte(out, (uint8_t)*at);
            at += at[0] == '$' && at[1] == '$' ? 2 : 1;
        }
    }
}

void sql_expr_append_name(buffer *out, const sql_environment *environment, const sql_expr *expr)
{
    if (expr->spelling.pattern && expr->spelling.args) {
        append_pattern(out, environment, &expr->spelling);
    } else if (expr->spelling.pattern) {
        buffer_append_string(out, expr->spelling.pattern);
    } else if (expr->kind == EXPR_CONSTANT) {
        sql_append_constant_name(out, environment, expr->type, &expr->constant);
    } else if (expr->kind == EXPR_COLUMN) {
        buffer_append_string(out, expr->column->is_variable ? "namedlambdavariable()" : expr->column->name);
    } else {
        buffer_printf(out, "%s(", expr->name ? expr->name : "");
        append_list(out, environment, expr->args, expr->count);
        buffer_append_byte(out, ')');
    }
}
