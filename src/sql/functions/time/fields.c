/* The parts of dates, times, timestamps and intervals: year(), hour(), EXTRACT and their like. */
#include "base/text.h"
#include "sql/functions/time/intervals.h"

/* The first six are the units of intervals. */
typedef enum date_part {
    PART_YEAR,
    PART_MONTH,
    PART_DAY,
    PART_HOUR,
    PART_MINUTE,
    PART_SECOND_WITH_FRACTION,
    PART_SECOND,
    PART_QUARTER,
    PART_WEEK,
    PART_YEAR_OF_WEEK,
    PART_DAY_OF_YEAR,
    PART_DAY_OF_WEEK,
    PART_ISO_DAY_OF_WEEK,
    PART_WEEKDAY,
    DATE_PARTS,
} date_part;

static const struct {
    const char *words[5]; /* for EXTRACT */
    const char *duckdb;   /* a function of a date or of a timestamp without a zone */
    int added;            /* to DuckDB's result */
} parts[DATE_PARTS] = {
    [PART_YEAR] = {{"year", "y", "years", "yr", "yrs"}, "year"},
    [PART_MONTH] = {{"month", "mon", "mons", "months"}, "month"},
    [PART_DAY] = {{"day", "d", "days"}, "day"},
    [PART_HOUR] = {{"hour", "h", "hours", "hr", "hrs"}, "hour"},
    [PART_MINUTE] = {{"minute", "m", "min", "mins", "minutes"}, "minute"},
    [PART_SECOND_WITH_FRACTION] = {{"second", "s", "sec", "seconds", "secs"}},
    [PART_SECOND] = {{NULL}, "second"},
    [PART_QUARTER] = {{"quarter", "qtr"}, "quarter"},
    [PART_WEEK] = {{"week", "w", "weeks"}},
    [PART_YEAR_OF_WEEK] = {{"yearofweek"}},
    [PART_DAY_OF_YEAR] = {{"doy"}, "dayofyear"},
    [PART_DAY_OF_WEEK] = {{"dayofweek", "dow"}, "dayofweek", 1},
    [PART_ISO_DAY_OF_WEEK] = {{"dayofweek_iso", "dow_iso"}, "isodow"},
    [PART_WEEKDAY] = {{NULL}, "isodow", -1},
};

static const data_type seconds_type = {.kind = TYPE_DECIMAL, .precision = 8, .scale = 6};

static int64_t part_of(date_part part, wall_time wall)
{
    int64_t thursday = wall.day - day_of_week(wall.day) + 3;
    switch (part) {
    case PART_YEAR:
        return calendar_date(wall.day).year;
    case PART_MONTH:
        return calendar_date(wall.day).month;
    case PART_DAY:
        return calendar_date(wall.day).day;
    case PART_HOUR:
        return wall.micros / MICROS_PER_HOUR;
    case PART_MINUTE:
        return wall.micros / MICROS_PER_MINUTE % 60;
    case PART_SECOND_WITH_FRACTION:
        return wall.micros % MICROS_PER_MINUTE;
    case PART_SECOND:
        return wall.micros / MICROS_PER_SECOND % 60;
    case PART_QUARTER:
        return (calendar_date(wall.day).month + 2) / 3;
    case PART_WEEK:
        return (day_of_year(thursday) + 6) / 7;
    case PART_YEAR_OF_WEEK:
        return calendar_date(thursday).year;
    case PART_DAY_OF_YEAR:
        return day_of_year(wall.day);
    case PART_DAY_OF_WEEK:
        return day_of_week(wall.day + 1) + 1;
    default:
        return day_of_week(wall.day) + (part == PART_ISO_DAY_OF_WEEK);
    }
}

static serac_status return_part(const sql_row *row, int64_t number, value *result)
{
    *result = row->call->type->kind == TYPE_DECIMAL ? VALUE_DECIMAL(number) : VALUE_INTEGER(number);
    return SERAC_OK;
}

static serac_status moment_part(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    wall_time wall = wall_time_of(row->environment, row->call->args[0]->type, args[0].integer);
    return return_part(row, part_of((date_part)row->call->option, wall), result);
}

static serac_status interval_part(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    calendar_interval whole = interval_parts(row->call->args[0]->type, &args[0]);
    int64_t amounts[] = {whole.months / 12, whole.months % 12, (int32_t)(whole.days + whole.micros / MICROS_PER_DAY)};
    date_part part = (date_part)row->call->option;
    return return_part(
        row, part <= PART_DAY ? amounts[part] : part_of(part, (wall_time){0, whole.micros % MICROS_PER_DAY}), result);
}

static serac_status short_name(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    int64_t number = part_of((date_part)row->call->option, (wall_time){args[0].integer, 0});
    *result =
        VALUE_BYTES(slice_of(row->call->option == PART_MONTH ? month_names[number - 1] : weekday_names[number], 3));
    return SERAC_OK;
}

static bool is_time_of_day(date_part part)
{
    return part >= PART_HOUR && part <= PART_SECOND;
}

static serac_status resolve_part(sql_builder *in, sql_expr *call, serac_error *error)
{
    const data_type *from = call->args[0]->type;
    date_part part = (date_part)call->option;
    call->kernel = moment_part;
    call->type = part == PART_SECOND_WITH_FRACTION ? &seconds_type : type_of(TYPE_INT);
    call->name = "date_part";
    call->flags |= part == PART_YEAR ? SQL_NEVER_FALLS : 0;
    /* The year of a timestamp with a zone is left to the kernel, so that a filter on it reaches the scan. */

    if (!parts[part].duckdb || zone_for_type(in->environment, from) || (part == PART_YEAR && type_has_zone(from)))
        return SERAC_OK;
    /* DuckDB's functions of a timestamp with a zone go through ICU, which is slow. */
    const char *operand = type_has_zone(from) ? "make_timestamp(epoch_us($1))" : "$1";
    const char *added = parts[part].added > 0 ? " + 1" : parts[part].added < 0 ? " - 1" : "";
    TRY_ALLOC(call->duckdb = arena_printf(in->arena, "CAST(%s(%s)%s AS INTEGER)", parts[part].duckdb, operand, added),
              error);
    return SERAC_OK;
}

static date_part find_part(slice word)
{
    for (date_part part = 0; part < DATE_PARTS; part++) {
        for (size_t i = 0; i < COUNT_OF(parts[part].words) && parts[part].words[i]; i++) {
            if (text_is_word(word, parts[part].words[i]))
                return part;
        }
    }
    return DATE_PARTS;
}

static bool has_part(const data_type *type, date_part part)
{
    if (type->refinement == REFINED_CALENDAR)
        return part <= PART_SECOND_WITH_FRACTION;
    if (sql_type_is_interval(type))
        return part >= type->first_unit && part <= type->last_unit;
    return type->kind == TYPE_TIME ? is_time_of_day(part) : part < DATE_PARTS;
}

static serac_status resolve_extract(sql_builder *in, sql_expr *call, serac_error *error)
{
    const data_type *from = call->args[1]->type;
    value word = call->args[0]->constant;
    if (word.is_null) {
        const sql_expr *null;
        TRY(sql_constant(in, type_of(TYPE_DOUBLE), VALUE_NULL, &null, error));
        return sql_become(call, null);
    }
    date_part part = find_part(word.bytes);
    if (!has_part(from, part))
        return fail(error, SERAC_INVALID, "cannot extract %.*s from %s", SLICE_ARGS(utf8_prefix(word.bytes, 80)),
                    sql_type_text(from).text);
    call->option = part;
    call->args++;
    call->count = 1;
    if (!sql_type_is_interval(from)) {
        const char *types = is_time_of_day(part) ? "anytimestamp/time" : "date/anytimestamp";
        TRY(sql_match_signature(in, types, NULL, call, error));
        return resolve_part(in, call, error);
    }
    call->kernel = interval_part;
    call->type = part == PART_YEAR || part == PART_DAY ? type_of(TYPE_INT)
                 : part == PART_SECOND_WITH_FRACTION   ? &seconds_type
                                                       : sql_type_refined(REFINED_TINYINT);
    return SERAC_OK;
}

const sql_function sql_date_part_functions[] = {
    {"year", "date/anytimestamp", .resolve = resolve_part, .option = PART_YEAR},
    {"quarter", "date/anytimestamp", .resolve = resolve_part, .option = PART_QUARTER},
    {"month", "date/anytimestamp", .resolve = resolve_part, .option = PART_MONTH},
    {"weekofyear", "date/anytimestamp", .resolve = resolve_part, .option = PART_WEEK},
    {"day dayofmonth", "date/anytimestamp", .resolve = resolve_part, .option = PART_DAY},
    {"dayofyear", "date/anytimestamp", .resolve = resolve_part, .option = PART_DAY_OF_YEAR},
    {"dayofweek", "date/anytimestamp", .resolve = resolve_part, .option = PART_DAY_OF_WEEK},
    {"weekday", "date/anytimestamp", .resolve = resolve_part, .option = PART_WEEKDAY},
    {"hour", "anytimestamp/time", .resolve = resolve_part, .option = PART_HOUR},
    {"minute", "anytimestamp/time", .resolve = resolve_part, .option = PART_MINUTE},
    {"second", "anytimestamp/time", .resolve = resolve_part, .option = PART_SECOND},
    {"monthname", "date -> string", .kernel = short_name, .option = PART_MONTH},
    {"dayname", "date -> string", .kernel = short_name, .option = PART_WEEKDAY},
    {"extract", "const string, any", .resolve = resolve_extract, .spelling = "extract($1 FROM $2)"},
    {"date_part", "const string, any", .resolve = resolve_extract},
    {"datepart", "const string, any", .resolve = resolve_extract, .spelling = "datepart($1 FROM $2)"},
    {0},
};
