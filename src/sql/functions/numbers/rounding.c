/* round, bround, ceil and floor. Each one's option is its way of rounding. */
#include <math.h>

#include "arrow/value_text.h"
#include "sql/analyze/types.h"
#include "sql/functions/numbers/decimal.h"
#include "sql/functions/numbers/java_number.h"

static int32_t wanted_scale(const sql_expr *call)
{
    return call->count == 2 && !call->args[1]->constant.is_null ? (int32_t)call->args[1]->constant.integer : 0;
}

static serac_status round_exact(const sql_row *row, const value *args, value *result, serac_error *error)
{
    const sql_expr *call = row->call;
    const data_type *from = call->args[0]->type;
    bool is_decimal = from->kind == TYPE_DECIMAL;
    int32_t scale = MIN(wanted_scale(call), from->scale);
    int128 rounded;
    if (!decimal_rescale(is_decimal ? args[0].decimal : args[0].integer, from->scale, scale, (rounding)call->option,
                         &rounded) ||
        (scale < 0 && !decimal_rescale(rounded, scale, 0, ROUND_DOWN, &rounded)) ||
        !(is_decimal ? decimal_fits(rounded, call->type->precision) : sql_integer_fits(call->type, rounded)))
        return fail(error, SERAC_INVALID, "%s() of %s overflows %s", call->name, value_text(from, &args[0]).text,
                    sql_type_text(call->type).text);
    *result = is_decimal ? VALUE_DECIMAL(rounded) : VALUE_INTEGER((int64_t)rounded);
    return SERAC_OK;
}

/* Spark rounds the digits that Java prints, so that 2.675 gives 2.68 although the double is a little less. */
static double round_digits(double number, int32_t scale, rounding mode, bool single_precision)
{
    number_digits printed;
    number_digits_of_real(number, false, &printed);
    int128 unscaled = 0;
    for (size_t i = 0; i < printed.count; i++)
        unscaled = unscaled * 10 + (printed.digits[i] - '0');
    int32_t own_scale = (int32_t)((int64_t)printed.count - printed.point);
    scale = MIN(scale, own_scale);
    decimal_rescale(printed.is_negative ? -unscaled : unscaled, own_scale, scale, mode, &unscaled);
    return decimal_to_real(unscaled, scale, single_precision);
}

static serac_status round_real(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    const sql_expr *call = row->call;
    int32_t scale = wanted_scale(call);
    double number = args[0].real;
    *result = args[0];
    bool is_float = call->type->kind == TYPE_FLOAT;
    int128 unscaled;
    if (decimal_clearly_nearest(number, scale, &unscaled))
        result->real = decimal_to_real(unscaled, scale, is_float);
    else if (isfinite(number))
        result->real = round_digits(number, scale, (rounding)call->option, is_float);
    return SERAC_OK;
}

static serac_status resolve_round(sql_builder *in, sql_expr *call, serac_error *error)
{
    const data_type *from = call->type = call->args[0]->type;
    call->kernel = type_is_real(from) ? round_real : round_exact;
    if (from->kind != TYPE_DECIMAL)
        return SERAC_OK;
    int64_t wanted = wanted_scale(call);
    int64_t scale = MAX(MIN(wanted, from->scale), 0);
    int64_t precision = MAX(from->precision - from->scale + 1 + scale, 1 - wanted);
    TRY_ALLOC(call->type = type_decimal(in->arena, (int32_t)MIN(precision, DECIMAL_MAX_PRECISION), (int32_t)scale),
              error);
    if (call->option == ROUND_HALF_UP && wanted >= 0 && wanted < from->scale && !call->args[1]->constant.is_null)
        call->duckdb = "CAST(round($1, $2) AS $T)";
    return SERAC_OK;
}

static serac_status round_to_long(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    *result =
        VALUE_INTEGER(java_real_to_long(row->call->option == ROUND_FLOOR ? floor(args[0].real) : ceil(args[0].real)));
    return SERAC_OK;
}

static serac_status resolve_bound(sql_builder *in, sql_expr *call, serac_error *error)
{
    const data_type *from = call->args[0]->type;
    if (call->count == 2) {
        const sql_expr *scale = call->args[1];
        if (!sql_type_same(scale->type, type_of(TYPE_INT)) || scale->constant.is_null)
            return fail(error, SERAC_INVALID, "the scale of %s() must be an INT that is not NULL", in->called);
        TRY_ALLOC(call->spelling.pattern = arena_printf(in->arena, "%s($*)", in->called), error);
        return resolve_round(in, call, error);
    }
    if (from->kind == TYPE_DOUBLE) {
        call->type = type_of(TYPE_LONG);
        call->kernel = round_to_long;
        return SERAC_OK;
    }
    return from->scale == 0 ? sql_become(call, call->args[0]) : resolve_round(in, call, error);
}

#define BOUND "double/decimal/bigint | decimal, const any", .resolve = resolve_bound

const sql_function sql_rounding_functions[] = {
    {"round", "numeric, const int = 0", .resolve = resolve_round, .option = ROUND_HALF_UP},
    {"bround", "numeric, const int = 0", .resolve = resolve_round, .option = ROUND_HALF_EVEN},
    {"ceil", BOUND, .option = ROUND_CEILING, .spelling = "CEIL($1)"},
    {"ceiling", BOUND, .option = ROUND_CEILING},
    {"floor", BOUND, .option = ROUND_FLOOR, .spelling = "FLOOR($1)"},
    {0},
};
