/* Dates, times, timestamps and intervals from their parts, from the clock and from another zone. */
#include "base/text.h"
#include "sql/functions/time/intervals.h"
#include "sql/functions/time/zones.h"

/* ---- Zones as arguments. The state of a call holds those that are constant, by position. */

typedef struct known_zone {
    bool is_known;
    const time_zone *zone;
} known_zone;

static serac_status remember_zones(sql_builder *in, sql_expr *call, serac_error *error)
{
    known_zone *zones;
    TRY_ALLOC(call->state = zones = arena_new(in->arena, known_zone, call->count), error);
    for (size_t i = 0; i < call->count; i++) {
        const sql_expr *id = call->args[i];
        zones[i].is_known =
            id->kind == EXPR_CONSTANT && id->type->kind == TYPE_STRING && !id->constant.is_null &&
            zone_find(in->arena, in->environment->context, id->constant.bytes, &zones[i].zone, NULL) == SERAC_OK;
    }
    return SERAC_OK;
}

static serac_status zone_argument(const sql_row *row, const value *args, size_t position, const time_zone **zone,
                                  serac_error *error)
{
    const known_zone *zones = row->call->state;
    *zone = zones[position].zone;
    if (zones[position].is_known)
        return SERAC_OK;
    serac_status status = zone_find(row->arena, row->environment->context, args[position].bytes, zone, error);
    return unforgiven(row, status, error);
}

/* What one zone's clocks show when those of another show `local`. */
static serac_status convert_zone(int64_t local, const time_zone *from, const time_zone *to, value *result,
                                 serac_error *error)
{
    int64_t instant;
    TRY(wall_time_instant(from, wall_time_at(NULL, local), &instant, error));
    return return_timestamp(wall_time_total(wall_time_at(to, instant)), result, error);
}

static serac_status convert_utc(const sql_row *row, const value *args, value *result, serac_error *error)
{
    const time_zone *zone;
    bool to_utc = row->call->option;
    TRY(zone_argument(row, args, 1, &zone, error));
    return convert_zone(args[0].integer, to_utc ? zone : NULL, to_utc ? NULL : zone, result, error);
}

static serac_status convert_timezone(const sql_row *row, const value *args, value *result, serac_error *error)
{
    size_t last = row->call->count - 1;
    const time_zone *from = row->environment->zone;
    const time_zone *to;
    if (last == 2)
        TRY(zone_argument(row, args, 0, &from, error));
    TRY(zone_argument(row, args, last - 1, &to, error));
    return convert_zone(args[last].integer, from, to, result, error);
}

static serac_status resolve_convert_timezone(sql_builder *in, sql_expr *call, serac_error *error)
{
    if (call->count == 2)
        call->spelling.pattern = "convert_timezone(current_timezone(), $*)";
    return remember_zones(in, call, error);
}

/* ---- From parts. Seconds are a decimal of scale 6, and so a count of microseconds. */

static serac_status read_date(const value *args, int64_t *day, serac_error *error)
{
    if (day_from_parts(args[0].integer, args[1].integer, args[2].integer, day))
        return SERAC_OK;
    return fail(error, SERAC_INVALID, "there is no date with the year %" PRId64 ", month %" PRId64 " and day %" PRId64,
                args[0].integer, args[1].integer, args[2].integer);
}

static serac_status read_time(const value *args, int64_t micros, int64_t *time, serac_error *error)
{
    if (time_from_parts(args[0].integer, args[1].integer, micros / MICROS_PER_SECOND, micros % MICROS_PER_SECOND, time))
        return SERAC_OK;
    return fail(error, SERAC_INVALID, "there is no time with the hour %" PRId64 ", minute %" PRId64 " and second %.15g",
                args[0].integer, args[1].integer, (double)micros / MICROS_PER_SECOND);
}

static serac_status make_date(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)row;
    *result = VALUE_INTEGER(0);
    return read_date(args, &result->integer, error);
}

static serac_status make_time(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)row;
    *result = VALUE_INTEGER(0);
    return read_time(args, (int64_t)args[2].decimal, &result->integer, error);
}

/* From six numbers or from a date and a time, and then any zone. Exactly 60 seconds start the next minute. */
static serac_status make_timestamp(const sql_row *row, const value *args, value *result, serac_error *error)
{
    size_t count = row->call->count;
    const time_zone *zone = row->environment->zone;
    if (count == 3 || count == 7)
        TRY(zone_argument(row, args, count - 1, &zone, error));
    wall_time wall = {args[0].integer, count > 1 ? args[1].integer : 0};
    if (count >= 6) {
        int64_t leap = args[5].decimal == MICROS_PER_MINUTE ? MICROS_PER_MINUTE : 0;
        TRY(read_date(args, &wall.day, error));
        TRY(read_time(args + 3, (int64_t)args[5].decimal - leap, &wall.micros, error));
        wall.micros += leap;
    }
    *result = VALUE_INTEGER(0);
    return wall_time_instant(type_has_zone(row->call->type) ? zone : NULL, wall, &result->integer, error);
}

static int128 clock_micros(const value *args)
{
    return (int128)args[0].integer * MICROS_PER_HOUR + (int128)args[1].integer * MICROS_PER_MINUTE + args[2].decimal;
}

static serac_status make_interval(const sql_row *row, const value *args, value *result, serac_error *error)
{
    return return_calendar_interval(row->arena, args[0].integer * 12 + args[1].integer,
                                    args[2].integer * 7 + args[3].integer, clock_micros(args + 4), result, error);
}

static serac_status make_day_time(const sql_row *row, const value *args, value *result, serac_error *error)
{
    return return_interval(row->call->type, (int128)args[0].integer * MICROS_PER_DAY + clock_micros(args + 1), result,
                           error);
}

static serac_status make_year_month(const sql_row *row, const value *args, value *result, serac_error *error)
{
    return return_interval(row->call->type, args[0].integer * 12 + args[1].integer, result, error);
}

/* Spark names some forms after the functions that they become. */
static void respell_timestamp(sql_expr *call)
{
    if (call->count <= 3 && text_ends_with(call->name, "_ltz"))
        call->spelling.pattern = "make_timestamp($*)";
    else if (call->count <= 3 && text_equal(call->name, "try_make_timestamp_ntz"))
        call->spelling.pattern = "try_make_timestamp_ntz(make_timestamp_ntz($*))";
    else if (text_equal(call->name, "try_make_timestamp") && call->count == 7)
        call->spelling.count = 6;
}

/* The option is the position of the seconds. */
static serac_status resolve_parts(sql_builder *in, sql_expr *call, serac_error *error)
{
    if (!call->type)
        call->type = session_timestamp_type(in->environment);
    respell_timestamp(call);
    if (type_is_timestamp(call->type) && call->count <= 3) {
        const data_type *first = call->args[0]->type;
        if (type_is_timestamp(first))
            return fail(error, SERAC_INVALID, "%s() takes a date, not %s", call->name, sql_type_text(first).text);
        TRY(sql_coerce(in, &call->args[0], type_of(TYPE_DATE), error));
    }
    if ((size_t)call->option < call->count) {
        const data_type *seconds;
        TRY_ALLOC(seconds = type_decimal(in->arena, sql_type_is_interval(call->type) ? 18 : 16, 6), error);
        TRY(sql_coerce(in, &call->args[call->option], seconds, error));
    }
    return remember_zones(in, call, error);
}

/* ---- From the clock, which stands still during a statement. */

static serac_status read_clock(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)args;
    const sql_environment *environment = row->environment;
    const data_type *type = row->call->type;
    wall_time wall = wall_time_at(zone_for_type(environment, type) ? NULL : environment->zone, environment->now);
    if (type->kind != TYPE_TIME)
        return return_timestamp(type->kind == TYPE_DATE ? wall.day : wall_time_total(wall), result, error);
    *result = VALUE_INTEGER(wall.micros);
    return SERAC_OK;
}

static serac_status resolve_current_time(sql_builder *in, sql_expr *call, serac_error *error)
{
    (void)in;
    value precision = call->args[0]->constant;
    if (precision.is_null || precision.integer != 6)
        return fail(error, SERAC_UNSUPPORTED, "current_time() with a precision other than 6 is not supported");
    return SERAC_OK;
}

static serac_status read_zone(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)args, (void)error;
    zone_append_id(row->text, row->environment->zone_name);
    return sql_return_text(row, result);
}

#define SIX_PARTS "int, int, int, int, int, numeric/string"
#define ANY_TIMESTAMP SIX_PARTS ", string? | date/anytimestamp, time?, string?"
#define LOCAL_TIMESTAMP SIX_PARTS ", string? -> timestamp | date/anytimestamp, time, string? -> timestamp"
#define ZONELESS_TIMESTAMP SIX_PARTS " -> timestamp_ntz | date/anytimestamp, time -> timestamp_ntz"
#define CLOCK_PARTS "int = 0, int = 0, numeric/string = 0.000000"

const sql_function sql_moment_constructor_functions[] = {
    {"from_utc_timestamp", "timestamp, string -> timestamp", .kernel = convert_utc, .resolve = remember_zones},
    {"to_utc_timestamp", "timestamp, string -> timestamp", .kernel = convert_utc, .resolve = remember_zones,
     .option = true},
    {"convert_timezone", "string, string, timestamp_ntz -> timestamp_ntz | string, timestamp_ntz -> timestamp_ntz",
     .kernel = convert_timezone, .resolve = resolve_convert_timezone},
    {"make_date", "int, int, int -> date", .kernel = make_date},
    {"make_time", "int, int, numeric/string -> time", .kernel = make_time, .resolve = resolve_parts, .option = 2},
    {"make_timestamp", ANY_TIMESTAMP, .kernel = make_timestamp, .resolve = resolve_parts, .option = 5},
    {"make_timestamp_ltz", LOCAL_TIMESTAMP, .kernel = make_timestamp, .resolve = resolve_parts, .option = 5},
    {"make_timestamp_ntz", ZONELESS_TIMESTAMP, .kernel = make_timestamp, .resolve = resolve_parts, .option = 5},
    {"try_make_timestamp", ANY_TIMESTAMP, .kernel = make_timestamp, .resolve = resolve_parts, .flags = SQL_TRIES,
     .option = 5},
    {"try_make_timestamp_ltz", LOCAL_TIMESTAMP, .kernel = make_timestamp, .resolve = resolve_parts, .flags = SQL_TRIES,
     .option = 5},
    {"try_make_timestamp_ntz", ZONELESS_TIMESTAMP, .kernel = make_timestamp, .resolve = resolve_parts,
     .flags = SQL_TRIES, .option = 5},
    {"make_interval", "int = 0, int = 0, int = 0, int = 0, " CLOCK_PARTS " -> calendar", .kernel = make_interval,
     .resolve = resolve_parts, .option = 6},
    {"try_make_interval", "int, int = 0, int = 0, int = 0, " CLOCK_PARTS " -> calendar", .kernel = make_interval,
     .resolve = resolve_parts, .flags = SQL_TRIES, .option = 6},
    {"make_dt_interval", "int = 0, " CLOCK_PARTS " -> daytime", .kernel = make_day_time, .resolve = resolve_parts,
     .option = 3},
    {"make_ym_interval", "int = 0, int = 0 -> yearmonth", .kernel = make_year_month},
    {"current_date curdate", "-> date", .kernel = read_clock, .spelling = "current_date()"},
    {"current_time", "const int = 6 -> time", .kernel = read_clock, .resolve = resolve_current_time},
    {"current_timestamp now", "-> timestamp", .kernel = read_clock},
    {"localtimestamp", "-> timestamp_ntz", .kernel = read_clock},
    {"current_timezone", "-> string", .kernel = read_zone},
    {0},
};
