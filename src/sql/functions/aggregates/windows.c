/* Functions that exist only over a window. */
#include "sql/analyze/plan.h"
#include "sql/functions/aggregates/aggregate.h"

static serac_status check_positive(const sql_builder *in, const sql_expr *number, serac_error *error)
{
    if (number->constant.is_null || number->constant.integer <= 0)
        return fail(error, SERAC_INVALID, "%s() needs a number above zero", in->called);
    return SERAC_OK;
}

/* DuckDB numbers rows with a bigint, and Spark with an int. The option counts the arguments that matter. */
static serac_status resolve_numbering(sql_builder *in, sql_expr *call, serac_error *error)
{
    const sql_expr *number;
    if (call->option && call->spelling.args[0]->type->kind != TYPE_INT)
        return fail(error, SERAC_INVALID, "the argument of %s() must be an INT", in->called);
    if (call->option)
        TRY(check_positive(in, call->args[0], error));
    TRY(sql_aggregate(in, call->duckdb, type_of(TYPE_LONG), call->args, (size_t)call->option, &number, error));
    return sql_become_call(in, call, (sql_expr){.args = &number, .count = 1, .duckdb = "CAST($1 AS INTEGER)"}, error);
}

static bool ignores_nulls(const sql_builder *in)
{
    return in->aggregation && in->aggregation->ignores_nulls;
}

/* The option is true for lead(). */
static serac_status resolve_offset(sql_builder *in, sql_expr *call, serac_error *error)
{
    const data_type *fallback = call->args[2]->type;
    if (call->args[1]->constant.is_null)
        return fail(error, SERAC_INVALID, "the offset of %s() must not be NULL", in->called);
    if (!sql_can_cast(fallback, call->type, CAST_STORE))
        return fail(error, SERAC_INVALID, "the default of %s() must be of the type %s, not %s", in->called,
                    sql_type_text(call->type).text, sql_type_text(fallback).text);
    call->duckdb = arena_printf(in->arena, "%s($1, $2, $3%s)", call->option ? "lead" : "lag",
                                ignores_nulls(in) && call->args[1]->constant.integer ? " IGNORE NULLS" : "");
    TRY_ALLOC(call->duckdb, error);
    return sql_coerce(in, &call->args[2], call->type, error);
}

static serac_status resolve_nth(sql_builder *in, sql_expr *call, serac_error *error)
{
    if (in->aggregation->window->order.count == 0)
        return fail(error, SERAC_INVALID, "the window of nth_value() needs ORDER BY");
    if (ignores_nulls(in)) {
        call->duckdb = "nth_value($1, $2 IGNORE NULLS)";
        call->spelling.pattern = "nth_value($*) ignore nulls";
    }
    return check_positive(in, call->args[1], error);
}

#define ORDERED (SQL_WINDOW_ONLY | SQL_NEEDS_ORDER)
#define OFFSET "any, const int = 1, any = NULL -> $1"

const sql_function sql_window_functions[] = {
    {"row_number", "-> int", "row_number()", .resolve = resolve_numbering, .flags = ORDERED},
    {"rank", "any... -> int", "rank()", .resolve = resolve_numbering, .flags = ORDERED, .spelling = "RANK()"},
    {"dense_rank", "any... -> int", "dense_rank()", .resolve = resolve_numbering, .flags = ORDERED,
     .spelling = "DENSE_RANK()"},
    {"ntile", "const integral = 1 -> int", "ntile($1)", .resolve = resolve_numbering, .flags = ORDERED, .option = 1},
    {"percent_rank", "any... -> double", "percent_rank()", .flags = ORDERED, .spelling = "PERCENT_RANK()"},
    {"cume_dist", "-> double", "cume_dist()", .flags = ORDERED},
    {"lag", OFFSET, .resolve = resolve_offset, .flags = ORDERED | SQL_IGNORES_NULLS},
    {"lead", OFFSET, .resolve = resolve_offset, .flags = ORDERED | SQL_IGNORES_NULLS, .option = true},
    {"nth_value", "any, const int -> $1", "nth_value($1, $2)", .resolve = resolve_nth,
     .flags = SQL_WINDOW_ONLY | SQL_IGNORES_NULLS},
    {0},
};
