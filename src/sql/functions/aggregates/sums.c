/* count, sum and avg. DuckDB sums integers and decimals in 128 bits, and the total is then fitted to Spark's type. */
#include "sql/functions/aggregates/aggregate.h"
#include "sql/functions/numbers/decimal.h"
#include "sql/functions/operators/operands.h"

/* Ten more digits than this still fit in a decimal, so that no table has the rows to overflow a sum. */
#define LONGEST_SAFE_ADDEND 28
/* Spark averages decimals of up to this many digits as doubles. */
#define LONGEST_AVERAGED_AS_DOUBLE 11

static serac_status resolve_count(sql_builder *in, sql_expr *call, serac_error *error)
{
    bool is_distinct = in->aggregation && in->aggregation->distinct;
    if (call->count == 0)
        call->spelling.pattern = "count(1)";
    if (call->count == 1 && !is_distinct && call->args[0]->kind == EXPR_CONSTANT && !call->args[0]->constant.is_null)
        call->count = 0;
    if (call->count < 2) {
        call->duckdb = call->count ? "count($1)" : "count(*)";
        return SERAC_OK;
    }
    buffer text = {0};
    buffer_append_string(&text, "count(CASE WHEN ");
    sql_append_placeholders(&text, 1, call->count, " IS NOT NULL AND ");
    buffer_append_string(&text, is_distinct ? " IS NOT NULL THEN row($*) END)" : " IS NOT NULL THEN true END)");
    TRY_ALLOC(call->duckdb = buffer_finish(&text, in->arena), error);
    return SERAC_OK;
}

/* Floats are added as doubles, and so are the seconds of timestamps. */
static serac_status coerce_addend(sql_builder *in, sql_expr *call, serac_error *error)
{
    if (call->args[0]->type->kind == TYPE_FLOAT || type_has_zone(call->args[0]->type))
        return sql_coerce(in, &call->args[0], type_of(TYPE_DOUBLE), error);
    return sql_match_signature(in, "numeric/yearmonth/daytime", NULL, call, error);
}

static serac_status fail_overflow(const sql_expr *call, serac_error *error)
{
    return fail(error, SERAC_INVALID, "the result of %s() overflows %s", call->name, sql_type_text(call->type).text);
}

static serac_status fit_total(const sql_row *row, const value *args, value *result, serac_error *error)
{
    const data_type *type = row->call->type;
    int128 total = args[0].decimal;
    *result = type->kind == TYPE_DECIMAL ? args[0] : VALUE_INTEGER((int64_t)total);
    bool fits = type->kind == TYPE_DECIMAL ? decimal_fits(total, type->precision) : sql_integer_fits(type, total);
    return fits ? SERAC_OK : fail_overflow(row->call, error);
}

static serac_status add_items(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)row, (void)error;
    __extension__ __int128 total = 0;
    for (size_t i = 0; i < args[0].nested.count; i++) {
        if (__builtin_add_overflow(total, args[0].nested.items[i].decimal, &total))
            return SERAC_OK;
    }
    *result = VALUE_DECIMAL(total);
    return SERAC_OK;
}

/* The sum of integers, intervals or decimals, as a decimal that may be past its 38 digits. */
static serac_status build_total(sql_builder *in, const sql_expr *call, const sql_expr **total, serac_error *error)
{
    const data_type *addend = call->args[0]->type;
    const data_type *type;
    TRY_ALLOC(type = type_decimal(in->arena, DECIMAL_MAX_PRECISION, addend->scale), error);
    if (call->flags & SQL_TRIES && addend->precision > LONGEST_SAFE_ADDEND) {
        /* DuckDB's own sum could overflow, and its error cannot be caught. */
        const sql_expr *list;
        TRY(sql_gather(in, call->args[0], &list, error));
        sql_expr model = {
            .kind = EXPR_CALL, .name = "sum", .type = type, .args = &list, .count = 1, .kernel = add_items};
        return sql_build_call(in, &model, total, error);
    }
    TRY(sql_aggregate(in, "sum($1)", type, call->args, 1, total, error));
    return addend->kind == TYPE_DECIMAL ? SERAC_OK : sql_wrap(in, "CAST($1 AS $T)", type, *total, total, error);
}

/* Whether it multiplies decimals without rounding, and has a result past 64 bits. */
static bool is_long_product(const sql_expr *expr)
{
    return expr->kind == EXPR_CALL && strcmp(expr->name, "*") == 0 && expr->type->precision > DIGITS_IN_64_BITS &&
           expr->type->scale == expr->args[0]->type->scale + expr->args[1]->type->scale;
}

/* `*total` is NULL unless the addend is a product of two or three decimals of 64 bits. Its scale is left out. */
static serac_status build_product_sum(sql_builder *in, const sql_expr *addend, const sql_expr **total,
                                      serac_error *error)
{
    static const data_type unscaled = {TYPE_DECIMAL, DECIMAL_MAX_PRECISION};
    *total = NULL;
    if (!is_long_product(addend) || (in->aggregation && (in->aggregation->distinct || in->aggregation->window)))
        return SERAC_OK;
    size_t inner = is_long_product(addend->args[1]);
    const sql_expr *pair = is_long_product(addend->args[inner]) ? addend->args[inner] : addend;
    const sql_expr *factors[] = {pair->args[0], pair->args[1], addend->args[!inner]};
    size_t count = pair == addend ? 2 : 3;
    for (size_t i = 0; i < count; i++) {
        const data_type *type = factors[i]->type;
        if (type->precision > DIGITS_IN_64_BITS)
            return SERAC_OK;
        /* DuckDB holds nine digits or fewer in 32 bits. */
        TRY_ALLOC(type = type_decimal(in->arena, MAX(type->precision, 10), type->scale), error);
        TRY(sql_coerce(in, &factors[i], type, error));
    }
    const char *duckdb = count == 3 ? PRODUCT_SUM_FUNCTION "($*)" : PRODUCT_SUM_FUNCTION "($*, CAST(1 AS DECIMAL(18)))";
    return sql_aggregate(in, duckdb, &unscaled, factors, count, total, error);
}

static serac_status resolve_sum(sql_builder *in, sql_expr *call, serac_error *error)
{
    TRY(coerce_addend(in, call, error));
    const data_type *addend = call->args[0]->type;
    const sql_expr *total = NULL;
    call->type = addend->kind == TYPE_INT && !sql_type_is_interval(addend) ? type_of(TYPE_LONG) : addend;
    if (addend->kind == TYPE_DOUBLE) {
        call->duckdb = "sum($1)";
        return SERAC_OK;
    }
    if (addend->kind == TYPE_DECIMAL)
        TRY_ALLOC(call->type =
                      type_decimal(in->arena, MIN(addend->precision + 10, DECIMAL_MAX_PRECISION), addend->scale),
                  error);
    sql_expr model = {.args = &total, .count = 1, .flags = call->flags & SQL_TRIES};
    if (!(call->flags & SQL_TRIES))
        TRY(build_product_sum(in, call->args[0], &total, error));
    if (total || addend->precision > LONGEST_SAFE_ADDEND) {
        TRY(total ? SERAC_OK : build_total(in, call, &total, error));
        model.kernel = fit_total;
    } else {
        TRY(sql_aggregate(in, "sum($1)", call->type, call->args, 1, &total, error));
        model.duckdb = call->flags & SQL_TRIES ? "TRY_CAST($1 AS $T)" : "CAST($1 AS $T)";
    }
    return sql_become_call(in, call, model, error);
}

/* The option is the precision of what was summed, or 0 for intervals. */
static serac_status divide_total(const sql_row *row, const value *args, value *result, serac_error *error)
{
    const sql_expr *call = row->call;
    const data_type *type = call->type;
    scaled_number total = {args[0].decimal, call->args[0]->type->scale};
    int128 mean;
    bool fits = type->kind == TYPE_DECIMAL ? decimal_fits(total.unscaled, DECIMAL_MAX_PRECISION)
                                           : sql_integer_fits(type, total.unscaled);
    if (type->kind == TYPE_DECIMAL && call->option <= LONGEST_AVERAGED_AS_DOUBLE) {
        double real = (double)total.unscaled / (double)args[1].integer / (double)decimal_power_of_ten(total.scale);
        fits = decimal_from_real(real, type->precision, type->scale, &mean);
    } else {
        fits = fits && decimal_divide(total, (scaled_number){args[1].integer}, type->scale, ROUND_HALF_UP, &mean);
    }
    if (!fits)
        return fail_overflow(call, error);
    *result = type->kind == TYPE_DECIMAL ? VALUE_DECIMAL(mean) : VALUE_INTEGER((int64_t)mean);
    return SERAC_OK;
}

static serac_status resolve_average(sql_builder *in, sql_expr *call, serac_error *error)
{
    TRY(coerce_addend(in, call, error));
    const data_type *addend = call->args[0]->type;
    const sql_expr *parts[2];
    call->type = sql_type_is_interval(addend) ? sql_type_refined(addend->refinement) : type_of(TYPE_DOUBLE);
    if (addend->kind == TYPE_DOUBLE) {
        call->duckdb = "avg($1)";
        return SERAC_OK;
    }
    TRY(sql_aggregate(in, "count($1)", type_of(TYPE_LONG), call->args, 1, &parts[1], error));
    if (sql_type_is_integral(addend)) {
        TRY(sql_aggregate(in, "sum($1)", type_of(TYPE_LONG), call->args, 1, &parts[0], error));
        return sql_become_call(in, call, (sql_expr){.args = parts, .count = 2, .duckdb = "CAST($1 AS DOUBLE) / $2"},
                               error);
    }
    if (addend->kind == TYPE_DECIMAL)
        TRY_ALLOC(call->type = type_decimal(in->arena, MIN(addend->precision + 4, DECIMAL_MAX_PRECISION),
                                            MIN(addend->scale + 4, DECIMAL_MAX_PRECISION)),
                  error);
    TRY(build_total(in, call, &parts[0], error));
    sql_expr model = {.args = parts,
                      .count = 2,
                      .kernel = divide_total,
                      .option = addend->precision,
                      .flags = call->flags & SQL_TRIES};
    return sql_become_call(in, call, model, error);
}

const sql_function sql_sum_functions[] = {
    {"count", "any... -> bigint", .resolve = resolve_count, .flags = SQL_AGGREGATE},
    {"count_if", "boolean -> bigint", "count(nullif($1, false))", .flags = SQL_AGGREGATE},
    {"sum", "any", .resolve = resolve_sum, .flags = SQL_AGGREGATE},
    {"try_sum", "any", .resolve = resolve_sum, .flags = SQL_AGGREGATE | SQL_TRIES},
    {"avg mean", "any", .resolve = resolve_average, .flags = SQL_AGGREGATE},
    {"try_avg", "any", .resolve = resolve_average, .flags = SQL_AGGREGATE | SQL_TRIES},
    {0},
};
