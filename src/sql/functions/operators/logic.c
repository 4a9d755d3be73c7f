/* AND, OR, NOT and the tests for null. */
#include "sql/functions/operators/operands.h"

/* The option is the value that decides the result alone: false for AND, and true for OR. */
static serac_status combine(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    bool decider = row->call->option;
    *result = VALUE_INTEGER(!decider);
    for (size_t i = 0; i < row->call->count; i++) {
        if (args[i].is_null) {
            *result = VALUE_NULL;
        } else if (args[i].integer == decider) {
            *result = args[i];
            break;
        }
    }
    return SERAC_OK;
}

/* Spark names a chain as a balanced tree. */
static void append_tree(buffer *out, const char *word, size_t first, size_t last)
{
    if (first == last) {
        buffer_printf(out, "$%zu", first);
        return;
    }
    size_t middle = first + (last - first) / 2;
    buffer_append_byte(out, '(');
    append_tree(out, word, first, middle);
    buffer_append_string(out, word);
    append_tree(out, word, middle + 1, last);
    buffer_append_byte(out, ')');
}

/* How many arguments stand before the last that may fail, and so may be there to keep it from failing. */
static size_t count_guards(const sql_expr *call)
{
    size_t guards = 0;
    for (size_t i = 1; i < call->count && !(call->args[i - 1]->holds & HOLDS_SUBQUERY); i++) {
        if (sql_expr_may_fail(call->args[i]))
            guards = i;
    }
    return guards;
}

/* Spark stops at the first argument that decides the result. DuckDB does so only in a condition, so a value gets a CASE
 * around it. sql_lower_condition() does without. */
static serac_status resolve_connective(sql_builder *in, sql_expr *call, serac_error *error)
{
    const char *word = call->option ? " OR " : " AND ";
    size_t guards = count_guards(call);
    buffer text = {0};
    if (guards > 0) {
        buffer_append_string(&text, call->option ? "CASE WHEN " : "CASE WHEN NOT ");
        sql_append_placeholders(&text, 1, guards, call->option ? " OR " : " OR NOT ");
        buffer_append_string(&text, call->option ? " THEN true ELSE " : " THEN false ELSE ");
        call->kernel = NULL;
    }
    sql_append_placeholders(&text, 1, call->count, word);
    buffer_append_string(&text, guards > 0 ? " END" : "");
    TRY_ALLOC(call->duckdb = buffer_finish(&text, in->arena), error);
    append_tree(&text, word, 1, call->count);
    TRY_ALLOC(call->spelling.pattern = buffer_finish(&text, in->arena), error);
    return SERAC_OK;
}

static serac_status negate(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)row, (void)error;
    *result = VALUE_INTEGER(!args[0].integer);
    return SERAC_OK;
}

static serac_status resolve_not(sql_builder *in, sql_expr *call, serac_error *error)
{
    (void)in, (void)error;
    const sql_expr *operand = call->args[0];
    if (operand->kind == EXPR_CALL && strcmp(operand->name, "isunknown") == 0)
        call->spelling = (sql_spelling){"($1 IS NOT NULL)", operand->args, 1};
    return SERAC_OK;
}

static serac_status test_null(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    *result = VALUE_INTEGER(args[0].is_null == row->call->option);
    return SERAC_OK;
}

static serac_status resolve_unknown(sql_builder *in, sql_expr *call, serac_error *error)
{
    type_kind kind = call->args[0]->type->kind;
    return kind == TYPE_BOOLEAN || kind == TYPE_UNKNOWN ? SERAC_OK : sql_fail_operands(in, call, error);
}

const sql_function sql_logic_functions[] = {
    {"and", "boolean, boolean, boolean... -> boolean", NULL, combine, resolve_connective, .flags = SQL_SEES_NULLS},
    {"or", "boolean, boolean, boolean... -> boolean", NULL, combine, resolve_connective, .flags = SQL_SEES_NULLS,
     .option = true},
    {"not !", "boolean -> boolean", "NOT $1", negate, resolve_not, .spelling = "(NOT $1)"},
    {"isnull", "any -> boolean", "$1 IS NULL", test_null, .flags = SQL_SEES_NULLS, .option = true,
     .spelling = "($1 IS NULL)"},
    {"isnotnull", "any -> boolean", "$1 IS NOT NULL", test_null, .flags = SQL_SEES_NULLS,
     .spelling = "($1 IS NOT NULL)"},
    {"isunknown", "any -> boolean", "$1 IS NULL", test_null, resolve_unknown, .flags = SQL_SEES_NULLS | SQL_INTERNAL,
     .option = true, .spelling = "($1 IS NULL)"},
    {0},
};
