/* Functions that move along the calendar, round to its units, or count them. */
#include "base/text.h"
#include "sql/functions/time/intervals.h"

/* ---- Units. */

enum {
    TRUNCATES = 1 << 0,
    ADDS = 1 << 1,
    COUNTS = 1 << 2,
    ANY_USE = TRUNCATES | ADDS | COUNTS,
};

typedef struct calendar_unit {
    const char *word;
    unsigned uses;
    int32_t months;
    int64_t micros;
} calendar_unit;

static const calendar_unit units[] = {
    {"year", ANY_USE, 12},
    {"quarter", ANY_USE, 3},
    {"month", ANY_USE, 1},
    {"week", ANY_USE, 0, 7 * MICROS_PER_DAY},
    {"day", ANY_USE, 0, MICROS_PER_DAY},
    {"hour", ANY_USE, 0, MICROS_PER_HOUR},
    {"minute", ANY_USE, 0, MICROS_PER_MINUTE},
    {"second", ANY_USE, 0, MICROS_PER_SECOND},
    {"millisecond", ANY_USE, 0, 1000},
    {"microsecond", ANY_USE, 0, 1},
    {"yyyy", TRUNCATES, 12},
    {"yy", TRUNCATES, 12},
    {"mon", TRUNCATES, 1},
    {"mm", TRUNCATES, 1},
    {"dd", TRUNCATES, 0, MICROS_PER_DAY},
    {"dayofyear", ADDS, 0, MICROS_PER_DAY},
};

static const calendar_unit *find_unit(slice word, unsigned use)
{
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if ((units[i].uses & use) && text_is_word(word, units[i].word))
            return &units[i];
    }
    return NULL;
}

/* The option of a function with a unit is the use that it makes of it, and the state is the unit if it is constant. */
static serac_status remember_unit(sql_builder *in, sql_expr *call, serac_error *error)
{
    (void)in, (void)error;
    const sql_expr *word = call->args[call->args[0]->type->kind != TYPE_STRING];
    if (word->kind == EXPR_CONSTANT && !word->constant.is_null)
        call->state = find_unit(word->constant.bytes, (unsigned)call->option);
    return SERAC_OK;
}

static const calendar_unit *unit_of(const sql_row *row, slice word)
{
    return row->call->state ? row->call->state : find_unit(word, (unsigned)row->call->option);
}

static serac_status fail_unit(slice word, const char *largest, serac_error *error)
{
    return fail(error, SERAC_INVALID, "%.*s is not a unit here: the units run from %s to MICROSECOND",
                SLICE_ARGS(utf8_prefix(word, 80)), largest);
}

static serac_status require_unit(sql_builder *in, sql_expr *call, serac_error *error)
{
    TRY(remember_unit(in, call, error));
    return call->state ? SERAC_OK : fail_unit(call->args[0]->constant.bytes, "YEAR", error);
}

static bool spans_days(const calendar_unit *unit)
{
    return unit->months > 0 || unit->micros > MICROS_PER_DAY;
}

/* ---- Rounding down. An unknown unit gives null. */

static int64_t first_day(const calendar_unit *unit, int64_t day)
{
    if (unit->months == 0)
        return day - day_of_week(day);
    civil_date date = calendar_date(day);
    return calendar_days((civil_date){date.year, date.month - (date.month - 1) % unit->months, 1});
}

static serac_status truncate_date(const sql_row *row, const value *args, value *result, serac_error *error)
{
    const calendar_unit *unit = unit_of(row, args[1].bytes);
    return unit && spans_days(unit) ? return_date(first_day(unit, args[0].integer), result, error) : SERAC_OK;
}

static serac_status truncate_timestamp(const sql_row *row, const value *args, value *result, serac_error *error)
{
    const calendar_unit *unit = unit_of(row, args[0].bytes);
    const time_zone *zone = row->environment->zone;
    int64_t instant = args[1].integer;
    if (!unit)
        return SERAC_OK;
    if (!spans_days(unit) && (!zone || unit->micros <= MICROS_PER_SECOND))
        return return_timestamp((int128)instant - floor_modulo(instant, unit->micros), result, error);
    wall_time wall = wall_time_at(zone, instant);
    *result = VALUE_INTEGER(0);
    if (spans_days(unit))
        return day_start(zone, first_day(unit, wall.day), &result->integer, error);
    wall.micros -= wall.micros % unit->micros;
    return wall_time_instant_like(zone, wall, instant, &result->integer, error);
}

/* time_trunc(unit, time) and time_diff(unit, start, end). */
static serac_status measure_time(const sql_row *row, const value *args, value *result, serac_error *error)
{
    const calendar_unit *unit = unit_of(row, args[0].bytes);
    if (!unit || unit->months > 0 || unit->micros > MICROS_PER_HOUR)
        return fail_unit(args[0].bytes, "HOUR", error);
    int64_t time = args[1].integer;
    *result =
        VALUE_INTEGER(row->call->count == 2 ? time - time % unit->micros : (args[2].integer - time) / unit->micros);
    return SERAC_OK;
}

/* ---- Moving. */

/* Spark's sum wraps around at the ends of the range, where DuckDB's fails. */
static serac_status add_days(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    *result = VALUE_INTEGER((int32_t)(args[0].integer + row->call->option * args[1].integer));
    return SERAC_OK;
}

static serac_status resolve_add_days(sql_builder *in, sql_expr *call, serac_error *error)
{
    const data_type *days = call->args[1]->type;
    if (days->kind != TYPE_STRING && days->kind != TYPE_UNKNOWN &&
        (days->kind != TYPE_INT || sql_type_is_interval(days)))
        return fail(error, SERAC_INVALID, "the number of days must be an INT, not %s", sql_type_text(days).text);
    return sql_coerce(in, &call->args[1], type_of(TYPE_INT), error);
}

static serac_status add_months(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)row;
    return return_date(day_add_months(args[0].integer, args[1].integer), result, error);
}

static serac_status last_day(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)row;
    civil_date date = calendar_date(args[0].integer);
    return return_date(args[0].integer + month_length(date.year, date.month) - date.day, result, error);
}

/* A day of the week goes by its name, or by the first two or three letters. */
static serac_status next_day(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)row;
    slice word = args[1].bytes;
    for (int64_t weekday = 0; weekday < 7; weekday++) {
        char name[4] = {0};
        memcpy(name, weekday_names[weekday], word.size == 2 ? 2 : 3);
        if (text_is_word(word, name) || text_is_word(word, weekday_names[weekday]))
            return return_date(args[0].integer + 7 - day_of_week(args[0].integer - weekday), result, error);
    }
    return fail(error, SERAC_INVALID, "'%.*s' is not a day of the week", SLICE_ARGS(utf8_prefix(word, 80)));
}

static serac_status add_units(const sql_row *row, const value *args, value *result, serac_error *error)
{
    const calendar_unit *unit = row->call->state;
    int64_t months;
    int64_t micros;
    if (__builtin_mul_overflow(args[1].integer, unit->months, &months) ||
        __builtin_mul_overflow(args[1].integer, unit->micros, &micros))
        return fail_out_of_range(error, "a timestamp");
    /* Hours are elapsed time here, however many, though an interval of 24 hours is a day of the calendar. */
    int64_t days = unit->micros >= MICROS_PER_DAY ? micros / MICROS_PER_DAY : 0;
    *result = VALUE_INTEGER(0);
    return instant_add(zone_for_type(row->environment, row->call->type), args[2].integer, months, days,
                       micros - days * MICROS_PER_DAY, &result->integer, error);
}

/* ---- Counting. */

static serac_status count_days(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)row, (void)error;
    *result = VALUE_INTEGER((int32_t)(args[0].integer - args[1].integer));
    return SERAC_OK;
}

static int64_t month_number(civil_date date)
{
    return (int64_t)date.year * 12 + date.month;
}

static serac_status count_units(const sql_row *row, const value *args, value *result, serac_error *error)
{
    const calendar_unit *unit = row->call->state;
    wall_time start = wall_time_at(row->environment->zone, args[1].integer);
    wall_time end = wall_time_at(row->environment->zone, args[2].integer);
    int128 span = wall_time_total(end) - wall_time_total(start);
    if (unit->months == 0)
        return return_timestamp(span / unit->micros, result, error);
    civil_date first = calendar_date(start.day);
    civil_date last = calendar_date(start.day + (int64_t)(span / MICROS_PER_DAY));
    *result =
        VALUE_INTEGER(((month_number(last) - month_number(first)) * 32 + last.day - first.day) / 32 / unit->months);
    return SERAC_OK;
}

/* Whole months between two like days of the month, or two last days. Otherwise a month has 31 days. */
static serac_status months_between(const sql_row *row, const value *args, value *result, serac_error *error)
{
    civil_date dates[2];
    int64_t seconds[2];
    bool are_last = true;
    for (size_t i = 0; i < 2; i++) {
        int64_t day = wall_time_at(row->environment->zone, args[i].integer).day;
        int64_t midnight;
        TRY(day_start(row->environment->zone, day, &midnight, error));
        dates[i] = calendar_date(day);
        seconds[i] = (int64_t)dates[i].day * 86400 + (args[i].integer - midnight) / MICROS_PER_SECOND;
        are_last &= dates[i].day == month_length(dates[i].year, dates[i].month);
    }
    double months = (double)(month_number(dates[0]) - month_number(dates[1]));
    if (!are_last && dates[0].day != dates[1].day) {
        months += (double)(seconds[0] - seconds[1]) / (31 * 86400);
        months = args[2].integer ? (double)real_round(months * 1e8) / 1e8 : months;
    }
    *result = VALUE_REAL(months);
    return SERAC_OK;
}

const sql_function sql_calendar_step_functions[] = {
    {"trunc", "date, string -> date", .kernel = truncate_date, .resolve = remember_unit, .flags = SQL_NEVER_FALLS,
     .option = TRUNCATES},
    {"date_trunc", "string, timestamp -> timestamp", .kernel = truncate_timestamp, .resolve = remember_unit,
     .flags = SQL_NEVER_FALLS, .option = TRUNCATES},
    {"time_trunc", "string, time -> time", .kernel = measure_time, .resolve = remember_unit, .option = COUNTS},
    {"date_add dateadd", "date, any -> date", "$1 + $2", add_days, resolve_add_days, .option = 1,
     .spelling = "date_add($*)"},
    {"date_sub", "date, any -> date", "$1 - $2", add_days, resolve_add_days, .option = -1},
    {"add_months", "date, int -> date", .kernel = add_months, .flags = SQL_NEVER_FALLS},
    {"last_day", "date -> date", .kernel = last_day, .flags = SQL_NEVER_FALLS},
    {"next_day", "date, string -> date", .kernel = next_day},
    {"timestampadd", "const string, bigint, anytimestamp -> $3", .kernel = add_units, .resolve = require_unit,
     .flags = SQL_INTERNAL, .option = ADDS},
    {"datediff date_diff", "date, date -> int", "CAST($1 - $2 AS INTEGER)", count_days},
    {"timestampdiff", "const string, timestamp, timestamp -> bigint", .kernel = count_units, .resolve = require_unit,
     .flags = SQL_INTERNAL, .option = COUNTS},
    {"time_diff", "string, time, time -> bigint", .kernel = measure_time, .resolve = remember_unit, .option = COUNTS},
    {"months_between", "timestamp, timestamp, boolean = true -> double", .kernel = months_between},
    {0},
};
