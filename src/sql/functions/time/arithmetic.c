/* The operators on dates, times, timestamps and intervals. A call's option is 1 to add and -1 to subtract, or to
 * multiply and to divide. */
#include <math.h>

#include "base/text.h"
#include "sql/functions/time/intervals.h"

/* ---- Kernels. */

static serac_status shift_date(const sql_row *row, const value *args, value *result, serac_error *error)
{
    calendar_interval by = interval_parts(row->call->args[1]->type, &args[1]);
    int64_t sign = row->call->option;
    if (by.micros != 0 && row->call->args[1]->type->refinement == REFINED_CALENDAR)
        return fail(error, SERAC_INVALID, "cannot add hours, minutes or seconds to a date: cast it to a timestamp");
    int64_t day = by.months ? day_add_months(args[0].integer, sign * by.months) : args[0].integer;
    return return_date(day + sign * by.days, result, error);
}

static serac_status shift_timestamp(const sql_row *row, const value *args, value *result, serac_error *error)
{
    const data_type *type = row->call->type;
    calendar_interval by = interval_parts(row->call->args[1]->type, &args[1]);
    int64_t sign = row->call->option;
    int64_t instant;
    if (sign < 0 && (by.micros == INT64_MIN || wall_time_total((wall_time){by.days, by.micros}) == INT64_MIN))
        return fail_out_of_range(error, "an interval");
    TRY(instant_add(zone_for_type(row->environment, type), moment_micros(type, args[0].integer), sign * by.months,
                    sign * by.days, sign * by.micros, &instant, error));
    *result = VALUE_INTEGER(0);
    return moment_store(type, instant, moment_extra_nanos(type, args[0].integer), &result->integer, error);
}

static serac_status shift_time(const sql_row *row, const value *args, value *result, serac_error *error)
{
    int128 time = args[0].integer + (int128)row->call->option * args[1].integer;
    *result = VALUE_INTEGER((int64_t)time);
    return time >= 0 && time < MICROS_PER_DAY ? SERAC_OK : fail_out_of_range(error, "a time of day");
}

/* Between what the clocks show, so that noon is always a day after noon. */
static serac_status subtract_moments(const sql_row *row, const value *args, value *result, serac_error *error)
{
    const data_type *type = row->call->args[0]->type;
    return return_interval(row->call->type,
                           wall_time_total(wall_time_of(row->environment, type, args[0].integer)) -
                               wall_time_total(wall_time_of(row->environment, type, args[1].integer)),
                           result, error);
}

/* With one argument, it is added to nothing or subtracted from nothing. */
static serac_status add_intervals(const sql_row *row, const value *args, value *result, serac_error *error)
{
    const data_type *type = row->call->type;
    bool has_first = row->call->count == 2;
    int128 sign = row->call->option;
    if (type->refinement != REFINED_CALENDAR)
        return return_interval(type, (has_first ? args[0].integer : 0) + sign * args[has_first].integer, result, error);
    calendar_interval a = has_first ? interval_parts(type, &args[0]) : (calendar_interval){0};
    calendar_interval b = interval_parts(type, &args[has_first]);
    return return_calendar_interval(row->arena, a.months + sign * b.months, a.days + sign * b.days,
                                    a.micros + sign * b.micros, result, error);
}

static serac_status interval_magnitude(const sql_row *row, const value *args, value *result, serac_error *error)
{
    int128 amount = args[0].integer;
    return return_interval(row->call->type, amount < 0 ? -amount : amount, result, error);
}

static serac_status fail_zero_divisor(serac_error *error)
{
    return fail(error, SERAC_INVALID, "an interval is divided by zero: try_divide gives NULL instead");
}

static serac_status count_intervals(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)row;
    if (args[1].integer == 0)
        return fail_zero_divisor(error);
    if (args[0].integer == INT64_MIN && args[1].integer == -1)
        return fail_out_of_range(error, "BIGINT");
    int64_t count = args[0].integer / args[1].integer;
    *result = VALUE_INTEGER(row->call->args[0]->type->kind == TYPE_INT ? (int32_t)count : count);
    return SERAC_OK;
}

static double scale_real(const sql_row *row, double amount, double by)
{
    return row->call->option > 0 ? amount * by : amount / by;
}

static serac_status scale_interval(const sql_row *row, const value *args, value *result, serac_error *error)
{
    const data_type *by = row->call->args[1]->type;
    bool divides = row->call->option < 0;
    int128 number = by->kind == TYPE_DECIMAL ? args[1].decimal : args[1].integer;
    if (divides && (type_is_real(by) ? args[1].real == 0 : number == 0))
        return fail_zero_divisor(error);
    int64_t amount;
    if (type_is_real(by)) {
        double real = round(scale_real(row, (double)args[0].integer, args[1].real));
        if (!(real >= -0x1p63 && real < 0x1p63))
            return fail_out_of_range(error, "an interval");
        amount = (int64_t)real;
    } else {
        int128 one = decimal_power_of_ten(by->scale);
        if (!scale_and_round(args[0].integer, divides ? one : number, divides ? number : one, &amount))
            return fail_out_of_range(error, "an interval");
    }
    return return_interval(row->call->type, amount, result, error);
}

/* A fraction of a day becomes microseconds, and a fraction of a month is lost. */
static serac_status scale_calendar_interval(const sql_row *row, const value *args, value *result, serac_error *error)
{
    if (row->call->option < 0 && args[1].real == 0)
        return fail_zero_divisor(error);
    calendar_interval parts = interval_parts(row->call->type, &args[0]);
    double days = scale_real(row, parts.days, args[1].real);
    double micros = scale_real(row, (double)parts.micros, args[1].real) + MICROS_PER_DAY * (days - trunc(days));
    return return_calendar_interval(row->arena, real_to_long(scale_real(row, parts.months, args[1].real)),
                                    real_to_long(days), real_round(micros), result, error);
}

/* ---- Resolving. */

typedef struct operands {
    sql_builder *in;
    sql_expr *call;
    const char *operation;
    const sql_expr *left;
    const sql_expr *right;
    int sign;
} operands;

static const data_type *whole_day_time(void)
{
    return sql_type_interval(UNIT_DAY, UNIT_SECOND);
}

static bool is_null(const sql_expr *operand)
{
    return operand->type->kind == TYPE_UNKNOWN;
}

/* A string or a NULL, which takes its type from the other operand. */
static bool is_untyped(const sql_expr *operand)
{
    return is_null(operand) || operand->type->kind == TYPE_STRING;
}

static void swap(operands *pair)
{
    const sql_expr *left = pair->left;
    pair->left = pair->right;
    pair->right = left;
}

static serac_status fail_types(const operands *pair, serac_error *error)
{
    const sql_expr *const *args = pair->call->args;
    return fail(error, SERAC_INVALID, "there is no operator %s for %s and %s", pair->operation,
                sql_type_text(args[0]->type).text, sql_type_text(args[1]->type).text);
}

static serac_status finish(const operands *pair, const data_type *type, sql_kernel *kernel, const char *spelling,
                           serac_error *error)
{
    sql_expr *call = pair->call;
    TRY_ALLOC(call->args = arena_new(pair->in->arena, const sql_expr *, 2), error);
    call->args[0] = pair->left;
    call->args[1] = pair->right;
    call->type = type;
    call->kernel = kernel;
    call->duckdb = NULL;
    call->option = pair->sign;
    if (spelling && !(call->flags & SQL_TRIES))
        call->spelling = (sql_spelling){spelling, call->args, 2};
    return SERAC_OK;
}

static serac_status add_two_intervals(operands *pair, serac_error *error)
{
    const data_type *a = is_null(pair->left) ? pair->right->type : pair->left->type;
    const data_type *b = is_null(pair->right) ? a : pair->right->type;
    if (a->refinement != b->refinement)
        return fail_types(pair, error);
    if (a->refinement != REFINED_CALENDAR)
        a = sql_type_interval(MIN(a->first_unit, b->first_unit), MAX(a->last_unit, b->last_unit));
    return finish(pair, a, add_intervals, pair->sign > 0 ? "($1 + $2)" : "($1 - $2)", error);
}

/* A string is read as a timestamp, and the result is a string again. */
static serac_status shift_text(operands *pair, const char *spelling, serac_error *error)
{
    const sql_expr *shifted;
    TRY(sql_coerce(pair->in, &pair->left, type_of(TYPE_TIMESTAMPTZ), error));
    TRY(finish(pair, pair->left->type, shift_timestamp, spelling, error));
    TRY(sql_build_call(pair->in, pair->call, &shifted, error));
    TRY(sql_coerce(pair->in, &shifted, type_of(TYPE_STRING), error));
    return sql_become(pair->call, shifted);
}

static serac_status shift(operands *pair, serac_error *error)
{
    const data_type *by = is_null(pair->right) ? whole_day_time() : pair->right->type;
    type_kind kind = pair->left->type->kind;
    const char *spelling = pair->sign > 0 ? "$1 + $2" : "$1 - $2";
    bool is_day_time = by->refinement == REFINED_DAY_TIME;
    if (kind == TYPE_DATE && is_day_time && by->last_unit == UNIT_DAY)
        spelling = pair->sign > 0 ? "date_add($1, extractansiintervaldays($2))"
                                  : "date_add($1, (- extractansiintervaldays($2)))";
    else if (kind == TYPE_DATE && is_day_time)
        TRY(sql_coerce(pair->in, &pair->left, type_of(TYPE_TIMESTAMPTZ), error));
    const data_type *type = pair->left->type;
    if (type->kind == TYPE_DATE || (is_day_time && !zone_for_type(pair->in->environment, type)))
        pair->call->flags |= SQL_NEVER_FALLS;
    if (type_is_dated(type))
        return finish(pair, type, type->kind == TYPE_DATE ? shift_date : shift_timestamp, spelling, error);
    if (kind == TYPE_TIME && is_day_time)
        return finish(pair, type, shift_time, spelling, error);
    if (kind == TYPE_STRING && by->refinement != REFINED_YEAR_MONTH)
        return shift_text(pair, spelling, error);
    return fail_types(pair, error);
}

static serac_status subtract(operands *pair, serac_error *error)
{
    const data_type *a = is_untyped(pair->left) ? pair->right->type : pair->left->type;
    const data_type *b = is_untyped(pair->right) ? a : pair->right->type;
    const data_type *common = a;
    const data_type *type = sql_type_interval(UNIT_HOUR, UNIT_SECOND);
    if (type_is_dated(a) && type_is_dated(b)) {
        TRY(sql_common_type(pair->in->arena, a, b, &common, error));
        if (a->kind == TYPE_TIMESTAMP || b->kind == TYPE_TIMESTAMP)
            common = type_of(type_is_nano_timestamp(common) ? TYPE_TIMESTAMP_NS : TYPE_TIMESTAMP);
        type = sql_type_interval(UNIT_DAY, common->kind == TYPE_DATE ? UNIT_DAY : UNIT_SECOND);
    } else if (a->kind != TYPE_TIME || b->kind != TYPE_TIME) {
        return fail_types(pair, error);
    }
    TRY(sql_coerce(pair->in, &pair->left, common, error));
    TRY(sql_coerce(pair->in, &pair->right, common, error));
    return finish(pair, type, subtract_moments, common->kind == TYPE_TIME ? "$1 - $2" : "($1 - $2)", error);
}

static serac_status add_days(const operands *pair, serac_error *error)
{
    const sql_expr *sum;
    TRY(SQL_CALL(pair->in, pair->sign > 0 ? "date_add" : "date_sub", &sum, error, pair->left, pair->right));
    TRY(finish(pair, sum->type, NULL, pair->sign > 0 ? "date_add($1, $2)" : "date_sub($1, $2)", error));
    return sql_become(pair->call, sum);
}

static serac_status resolve_sum(operands *pair, serac_error *error)
{
    const data_type *a = pair->left->type;
    const data_type *b = pair->right->type;
    if ((sql_type_is_interval(a) || (is_null(pair->left) && b->refinement != REFINED_CALENDAR)) &&
        (sql_type_is_interval(b) || (is_null(pair->right) && a->refinement != REFINED_CALENDAR)))
        return add_two_intervals(pair, error);
    if (pair->sign > 0 && (sql_type_is_interval(a) || is_null(pair->left) || sql_type_is_integral(a)))
        swap(pair);
    if (sql_type_is_interval(pair->right->type) || (pair->sign > 0 && is_null(pair->right)))
        return shift(pair, error);
    if (pair->left->type->kind == TYPE_DATE && pair->right->type->kind == TYPE_INT)
        return add_days(pair, error);
    return pair->sign < 0 ? subtract(pair, error) : fail_types(pair, error);
}

static serac_status resolve_product(operands *pair, serac_error *error)
{
    if (pair->sign > 0 && !sql_type_is_interval(pair->left->type))
        swap(pair);
    const data_type *type = pair->left->type;
    if (!sql_type_is_interval(type) || !(is_untyped(pair->right) || sql_type_is_numeric(pair->right->type)))
        return fail_types(pair, error);
    if (is_untyped(pair->right) || type->refinement == REFINED_CALENDAR)
        TRY(sql_coerce(pair->in, &pair->right, type_of(TYPE_DOUBLE), error));
    if (type->refinement == REFINED_CALENDAR)
        return finish(pair, type, scale_calendar_interval,
                      pair->sign > 0 ? "multiply_interval($1, $2)" : "divide_interval($1, $2)", error);
    type = type->refinement == REFINED_DAY_TIME ? whole_day_time() : sql_type_interval(UNIT_YEAR, UNIT_MONTH);
    return finish(pair, type, scale_interval, pair->sign > 0 ? "($1 * $2)" : "($1 / $2)", error);
}

static serac_status resolve_quotient(const operands *pair, serac_error *error)
{
    type_refinement a = (is_null(pair->left) ? pair->right : pair->left)->type->refinement;
    if ((a != REFINED_YEAR_MONTH && a != REFINED_DAY_TIME) ||
        (!is_null(pair->right) && pair->right->type->refinement != a))
        return fail_types(pair, error);
    return finish(pair, type_of(TYPE_LONG), count_intervals, "($1 div $2)", error);
}

static serac_status resolve_unary(const char *operation, sql_expr *call, serac_error *error)
{
    bool is_abs = text_equal(operation, "abs");
    call->type = call->args[0]->type;
    if (!sql_type_is_interval(call->type) || (is_abs && call->type->refinement == REFINED_CALENDAR))
        return fail(error, SERAC_INVALID, "%s does not take a value of the type %s", operation,
                    sql_type_text(call->type).text);
    call->duckdb = NULL;
    call->kernel = is_abs ? interval_magnitude : add_intervals;
    call->option = text_equal(operation, "negative") ? -1 : 1;
    return SERAC_OK;
}

serac_status sql_temporal_arithmetic(sql_builder *in, const char *operation, sql_expr *call, serac_error *error)
{
    if (call->count == 1)
        return resolve_unary(operation, call, error);
    operands pair = {in, call, operation, call->args[0], call->args[1], strchr("+*", *operation) ? 1 : -1};
    if (strchr("+-", *operation))
        return resolve_sum(&pair, error);
    if (strchr("*/", *operation))
        return resolve_product(&pair, error);
    return text_equal(operation, "div") ? resolve_quotient(&pair, error) : fail_types(&pair, error);
}
