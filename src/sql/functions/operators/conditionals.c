/* Functions that choose one of their arguments. */
#include <math.h>

#include "sql/functions/operators/operands.h"

static serac_status choose_branch(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    size_t count = row->call->count;
    size_t i = 0;
    while (i + 1 < count && (args[i].is_null || !args[i].integer))
        i += 2;
    if (i < count)
        *result = args[MIN(i + 1, count - 1)];
    return SERAC_OK;
}

/* The arguments are conditions and values in turn, and perhaps a last value. The option is true for if(). */
static serac_status resolve_case(sql_builder *in, sql_expr *call, serac_error *error)
{
    size_t value_count = (call->count + 1) / 2;
    const sql_expr **values;
    TRY_ALLOC(values = arena_new(in->arena, const sql_expr *, value_count), error);
    for (size_t i = 0; i < value_count; i++)
        values[i] = call->args[MIN(2 * i + 1, call->count - 1)];
    TRY(sql_unify(in, values, value_count, call->option ? "the values of if()" : "the values of CASE", error));
    for (size_t i = 0; i < value_count; i++)
        call->args[MIN(2 * i + 1, call->count - 1)] = values[i];
    call->type = values[0]->type;

    if (call->option && call->args[0]->type->kind == TYPE_UNKNOWN)
        TRY(sql_coerce(in, &call->args[0], type_of(TYPE_BOOLEAN), error));
    for (size_t i = 0; i + 1 < call->count; i += 2) {
        if (call->args[i]->type->kind != TYPE_BOOLEAN)
            return fail(error, SERAC_INVALID, "a condition must be a BOOLEAN, not %s",
                        sql_type_text(call->args[i]->type).text);
    }
    buffer text = {0};
    buffer_append_string(&text, "CASE");
    for (size_t i = 0; i < call->count; i++)
        buffer_printf(&text, " %s $%zu", i % 2 ? "THEN" : i + 1 < call->count ? "WHEN" : "ELSE", i + 1);
    buffer_append_string(&text, " END");
    TRY_ALLOC(call->duckdb = buffer_finish(&text, in->arena), error);
    if (!call->option)
        call->spelling.pattern = call->duckdb;
    return SERAC_OK;
}

static serac_status resolve_alike(sql_builder *in, sql_expr *call, serac_error *error)
{
    const char *what;
    TRY_ALLOC(what = arena_printf(in->arena, "the arguments of %s()", in->called), error);
    TRY(sql_unify(in, call->args, call->count, what, error));
    call->type = call->args[0]->type;
    return SERAC_OK;
}

/* DuckDB computes ahead, for every row, an expression that stands twice in a query, unless it is inside a CASE. */
static serac_status resolve_coalesce(sql_builder *in, sql_expr *call, serac_error *error)
{
    TRY(resolve_alike(in, call, error));
    for (size_t i = 1; i < call->count && !(call->args[0]->holds & HOLDS_SUBQUERY); i++) {
        if (sql_expr_may_fail(call->args[i])) {
            buffer text = {0};
            buffer_append_string(&text, "CASE WHEN $1 IS NULL THEN COALESCE(");
            sql_append_placeholders(&text, 2, call->count - 1, ", ");
            buffer_append_string(&text, ") ELSE $1 END");
            TRY_ALLOC(call->duckdb = buffer_finish(&text, in->arena), error);
            call->kernel = NULL;
            break;
        }
    }
    return SERAC_OK;
}

static serac_status first_not_null(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    for (size_t i = 0; i < row->call->count && result->is_null; i++)
        *result = args[i];
    return SERAC_OK;
}

/* The option is 1 for the greatest, and -1 for the least. */
static serac_status find_extreme(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    for (size_t i = 0; i < row->call->count; i++) {
        if (!args[i].is_null &&
            (result->is_null || sql_value_compare(row->call->type, &args[i], result) * row->call->option > 0))
            *result = args[i];
    }
    return SERAC_OK;
}

/* Whether a value of `from` has a string where one of `to`, which it converts to, has something else. */
static bool converts_string(const data_type *from, const data_type *to)
{
    for (size_t i = 0; i < from->field_count; i++) {
        if (converts_string(from->fields[i].type, to->fields[i].type))
            return true;
    }
    return from->kind == TYPE_STRING && to->kind != TYPE_STRING;
}

static serac_status resolve_extreme(sql_builder *in, sql_expr *call, serac_error *error)
{
    TRY(resolve_alike(in, call, error));
    for (size_t i = 0; i < call->count; i++) {
        if (converts_string(call->spelling.args[i]->type, call->type))
            return fail(error, SERAC_INVALID, "%s() cannot compare a string with %s", in->called,
                        sql_type_text(call->type).text);
    }
    if (!sql_type_is_orderable(call->type))
        return fail(error, SERAC_INVALID, "values of the type %s cannot be compared", sql_type_text(call->type).text);
    /* DuckDB orders nested nulls last, and drops the sign of a zero. */
    if (type_is_nested(call->type) || type_is_real(call->type))
        call->duckdb = NULL;
    return SERAC_OK;
}

static serac_status replace_nan(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)row, (void)error;
    *result = args[!args[0].is_null && isnan(args[0].real)];
    return SERAC_OK;
}

const sql_function sql_conditional_functions[] = {
    {"when", "any, any, any...", NULL, choose_branch, resolve_case, .flags = SQL_SEES_NULLS},
    {"if", "any, any, any", NULL, choose_branch, resolve_case, .flags = SQL_SEES_NULLS, .option = true,
     .spelling = "(IF($*))"},
    {"coalesce", "any, any...", "COALESCE($*)", first_not_null, resolve_coalesce, .flags = SQL_SEES_NULLS},
    {"nvl ifnull", "any, any", "COALESCE($*)", first_not_null, resolve_coalesce, .flags = SQL_SEES_NULLS},
    {"nvl2", "any, any, any", .expansion = "if(_1 IS NOT NULL, _2, _3)"},
    {"nullif", "any, any", .expansion = "if(_1 = _2, NULL, _1)"},
    {"nullifzero", "any", .expansion = "if(_1 = 0, NULL, _1)"},
    {"zeroifnull", "any", .expansion = "coalesce(_1, 0)"},
    {"nanvl", "double/float, double/float", "CASE WHEN isnan($1) THEN $2 ELSE $1 END", replace_nan, resolve_alike,
     .flags = SQL_SEES_NULLS},
    {"greatest", "any, any, any...", "greatest($*)", find_extreme, resolve_extreme, .flags = SQL_SEES_NULLS,
     .option = 1},
    {"least", "any, any, any...", "least($*)", find_extreme, resolve_extreme, .flags = SQL_SEES_NULLS, .option = -1},
    {0},
};
