/* Dates and timestamps to and from text with a pattern, and to and from counts since 1970. */
#include <math.h>

#include "base/text.h"
#include "sql/functions/time/moments.h"

/* ---- Patterns. The second argument is one, and the state of a call is its compiled form if it is constant. */

static bool parses(const sql_expr *call)
{
    return call->args[0]->type->kind == TYPE_STRING;
}

static serac_status remember_pattern(sql_builder *in, sql_expr *call, serac_error *error)
{
    const sql_expr *text = call->args[1];
    const date_pattern *pattern = NULL;
    bool is_unused = call->args[0]->kind == EXPR_CONSTANT && call->args[0]->constant.is_null;
    if (text->kind == EXPR_CONSTANT && !text->constant.is_null && !is_unused)
        TRY(date_pattern_compile(in->arena, text->constant.bytes, parses(call), &pattern, error));
    call->state = pattern;
    return SERAC_OK;
}

static serac_status pattern_argument(const sql_row *row, const value *args, const date_pattern **pattern,
                                     serac_error *error)
{
    *pattern = row->call->state;
    if (*pattern)
        return SERAC_OK;
    return unforgiven(row, date_pattern_compile(row->arena, args[1].bytes, parses(row->call), pattern, error), error);
}

/* A number counts seconds, and wraps around as in Spark. */
static serac_status format_moment(const sql_row *row, const value *args, value *result, serac_error *error)
{
    const data_type *type = row->call->args[0]->type;
    const date_pattern *pattern;
    int64_t stored = args[0].integer;
    TRY(pattern_argument(row, args, &pattern, error));
    if (type->kind == TYPE_LONG) {
        type = type_of(TYPE_TIMESTAMPTZ);
        stored = (int64_t)((uint64_t)stored * MICROS_PER_SECOND);
    }
    TRY(date_pattern_format(row->text, pattern, row->environment, type, stored, error));
    return sql_return_text(row, result);
}

/* Reads text by its pattern. A date or a timestamp has no pattern, and a timestamp keeps its number. A result that is a
 * date or a count of seconds is that of the instant. */
static serac_status read_moment(const sql_row *row, const value *args, value *result, serac_error *error)
{
    const data_type *to = row->call->type;
    const data_type *read = to->kind == TYPE_LONG || to->kind == TYPE_DATE ? type_of(TYPE_TIMESTAMPTZ) : to;
    int64_t stored = args[0].integer;
    if (parses(row->call)) {
        const date_pattern *pattern;
        TRY(pattern_argument(row, args, &pattern, error));
        TRY(date_pattern_parse(pattern, row->environment, row->arena, args[0].bytes, read, &stored, error));
    } else if (row->call->args[0]->type->kind == TYPE_DATE) {
        TRY(day_start(row->environment->zone, stored, &stored, error));
    }
    if (to->kind == TYPE_DATE)
        stored = wall_time_of(row->environment, read, stored).day;
    *result = VALUE_INTEGER(to->kind == TYPE_LONG ? stored / MICROS_PER_SECOND : stored);
    return SERAC_OK;
}

static serac_status resolve_reading(sql_builder *in, sql_expr *call, serac_error *error)
{
    if (!call->type)
        call->type = session_timestamp_type(in->environment);
    if (call->count == 1) {
        const sql_expr *cast;
        TRY(sql_cast(in, call->args[0], call->type, call->flags & SQL_TRIES ? CAST_TRY : CAST_EXPLICIT, &cast, error));
        return sql_become(call, cast);
    }
    call->count = parses(call) ? 2 : 1;
    return parses(call) ? remember_pattern(in, call, error) : SERAC_OK;
}

static serac_status resolve_unix_timestamp(sql_builder *in, sql_expr *call, serac_error *error)
{
    if (call->count > 0)
        return resolve_reading(in, call, error);
    const sql_expr *now;
    TRY(sql_constant(in, call->type, VALUE_INTEGER(in->environment->now / MICROS_PER_SECOND), &now, error));
    call->spelling.pattern = "unix_timestamp(current_timestamp(), yyyy-MM-dd HH:mm:ss)";
    return sql_become(call, now);
}

/* ---- Counts. The option is the microseconds in one. */

static serac_status count_since_1970(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    *result = VALUE_INTEGER(floor_divide(args[0].integer, row->call->option));
    return SERAC_OK;
}

static serac_status timestamp_of_count(const sql_row *row, const value *args, value *result, serac_error *error)
{
    const data_type *type = row->call->args[0]->type;
    if (type_is_real(type)) {
        *result = isfinite(args[0].real) ? VALUE_INTEGER(real_to_long(args[0].real * MICROS_PER_SECOND)) : VALUE_NULL;
        return SERAC_OK;
    }
    if (type->kind != TYPE_DECIMAL)
        return return_timestamp((int128)args[0].integer * row->call->option, result, error);
    if (type->scale > 6 && args[0].decimal % decimal_power_of_ten(type->scale - 6) != 0)
        return fail(error, SERAC_INVALID, "a timestamp cannot hold a fraction of a microsecond");
    *result = VALUE_INTEGER(0);
    if (!scale_and_round(MICROS_PER_SECOND, args[0].decimal, decimal_power_of_ten(type->scale), &result->integer))
        return fail_out_of_range(error, "a timestamp");
    return SERAC_OK;
}

/* These functions make no implicit cast, so their signatures take anything. */
static serac_status expect(sql_builder *in, sql_expr *call, bool is_right, type_kind kind, serac_error *error)
{
    const data_type *from = call->args[0]->type;
    if (!is_right && from->kind != TYPE_UNKNOWN)
        return fail(error, SERAC_INVALID, "%s() takes a %s, not %s", call->name, sql_type_text(type_of(kind)).text,
                    sql_type_text(from).text);
    return sql_type_is_numeric(from) ? SERAC_OK : sql_coerce(in, &call->args[0], type_of(kind), error);
}

static serac_status expect_date(sql_builder *in, sql_expr *call, serac_error *error)
{
    return expect(in, call, call->args[0]->type->kind == TYPE_DATE, TYPE_DATE, error);
}

static serac_status expect_instant(sql_builder *in, sql_expr *call, serac_error *error)
{
    return expect(in, call, type_has_zone(call->args[0]->type), TYPE_TIMESTAMPTZ, error);
}

static serac_status expect_number(sql_builder *in, sql_expr *call, serac_error *error)
{
    return expect(in, call, sql_type_is_numeric(call->args[0]->type), TYPE_DOUBLE, error);
}

#define READABLE "string/date/anytimestamp"
#define DEFAULT_PATTERN "string = 'yyyy-MM-dd HH:mm:ss'"
#define TO_TIMESTAMP READABLE "/numeric | " READABLE ", string"

const sql_function sql_moment_conversion_functions[] = {
    {"date_format", "timestamp/time, string -> string", .kernel = format_moment, .resolve = remember_pattern},
    {"from_unixtime", "bigint, " DEFAULT_PATTERN " -> string", .kernel = format_moment, .resolve = remember_pattern},
    {"to_date", READABLE ", string? -> date", .kernel = read_moment, .resolve = resolve_reading},
    {"try_to_date", READABLE ", string? -> date", .kernel = read_moment, .resolve = resolve_reading,
     .flags = SQL_TRIES},
    {"to_time", "string, string? -> time", .kernel = read_moment, .resolve = resolve_reading},
    {"try_to_time", "string, string? -> time", .kernel = read_moment, .resolve = resolve_reading,
     .spelling = "try_to_time(to_time($*))", .flags = SQL_TRIES},
    {"to_timestamp", TO_TIMESTAMP, .kernel = read_moment, .resolve = resolve_reading},
    {"try_to_timestamp", TO_TIMESTAMP, .kernel = read_moment, .resolve = resolve_reading, .flags = SQL_TRIES},
    {"to_timestamp_ltz", READABLE "/numeric -> timestamp | " READABLE ", string -> timestamp", .kernel = read_moment,
     .resolve = resolve_reading},
    {"to_timestamp_ntz", READABLE ", string? -> timestamp_ntz", .kernel = read_moment, .resolve = resolve_reading},
    {"to_unix_timestamp", READABLE ", " DEFAULT_PATTERN " -> bigint", .kernel = read_moment,
     .resolve = resolve_reading},
    {"unix_timestamp", READABLE ", " DEFAULT_PATTERN " -> bigint | -> bigint", .kernel = read_moment,
     .resolve = resolve_unix_timestamp},
    {"unix_date", "any -> int", .kernel = count_since_1970, .resolve = expect_date, .option = 1},
    {"date_from_unix_date", "int -> date", .kernel = count_since_1970, .option = 1},
    {"unix_seconds", "any -> bigint", .kernel = count_since_1970, .resolve = expect_instant, .flags = SQL_NEVER_FALLS,
     .option = MICROS_PER_SECOND},
    {"unix_millis", "any -> bigint", .kernel = count_since_1970, .resolve = expect_instant, .flags = SQL_NEVER_FALLS,
     .option = 1000},
    {"unix_micros", "any -> bigint", "epoch_us($1)", count_since_1970, expect_instant, .option = 1},
    {"timestamp_seconds", "any -> timestamp", .kernel = timestamp_of_count, .resolve = expect_number,
     .option = MICROS_PER_SECOND},
    {"timestamp_millis", "integral -> timestamp", .kernel = timestamp_of_count, .option = 1000},
    {"timestamp_micros", "integral -> timestamp", .kernel = timestamp_of_count, .option = 1},
    {0},
};
