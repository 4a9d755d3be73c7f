/* Casts to and from dates, times, timestamps and intervals, and their text. */
#include <math.h>

#include "sql/functions/time/intervals.h"
#include "sql/functions/time/moment_parse.h"

static const data_type micros_as_seconds = {.kind = TYPE_DECIMAL, .precision = 19, .scale = 6};

static bool is_exact_number(const data_type *type)
{
    return sql_type_is_numeric(type) && !type_is_real(type);
}

/* Whether values of `temporal` and of `number` convert to each other. */
static bool has_numbers(const data_type *temporal, const data_type *number)
{
    if (type_has_zone(temporal))
        return sql_type_is_numeric(number);
    return sql_type_is_interval(temporal) && temporal->refinement != REFINED_CALENDAR && is_exact_number(number);
}

bool sql_temporal_can_cast(const data_type *from, const data_type *to)
{
    if (from->kind == TYPE_STRING || to->kind == TYPE_STRING || (type_is_dated(from) && type_is_dated(to)))
        return true;
    if (from->kind == TYPE_TIME)
        return to->kind == TYPE_TIME || is_exact_number(to);
    return (sql_type_is_interval(from) && from->refinement == to->refinement) || has_numbers(from, to) ||
           has_numbers(to, from);
}

const char *sql_temporal_cast_template(const data_type *from, const data_type *to)
{
    if (sql_type_is_interval(from) && from->refinement == to->refinement)
        return to->last_unit == UNIT_MONTH || to->last_unit == UNIT_SECOND ? "$1" : NULL;
    /* DuckDB's casts of a timestamp with a zone go through ICU, which is slower than the kernel. */
    bool is_plain = (from->kind == TYPE_DATE || from->kind == TYPE_TIMESTAMP) &&
                    (to->kind == TYPE_DATE || to->kind == TYPE_TIMESTAMP);
    return is_plain ? "CAST($1 AS $T)" : NULL;
}

/* ---- Text. */

void sql_temporal_append_text(buffer *out, const sql_environment *environment, const data_type *type, const value *item)
{
    if (sql_type_is_interval(type)) {
        interval_append_text(out, type, item);
        return;
    }
    wall_time wall = wall_time_of(environment, type, item->integer);
    if (type->kind != TYPE_TIME)
        day_append_text(out, wall.day);
    if (type_is_timestamp(type))
        buffer_append_byte(out, ' ');
    if (type->kind != TYPE_DATE)
        time_append_text(out, wall.micros * 1000 + moment_extra_nanos(type, item->integer));
}

void sql_temporal_append_literal(buffer *out, const sql_environment *environment, const data_type *type,
                                 const value *item)
{
    bool needs_quotes = !sql_type_is_interval(type) || type->refinement == REFINED_CALENDAR;
    if (needs_quotes)
        buffer_printf(out, "%s '", type->kind == TYPE_TIME ? "TIME" : sql_type_text(type).text);
    sql_temporal_append_text(out, environment, type, item);
    if (needs_quotes)
        buffer_append_byte(out, '\'');
}

static serac_status to_text(const sql_environment *environment, arena *arena, const data_type *from, value item,
                            value *result, serac_error *error)
{
    buffer text = {0};
    sql_temporal_append_text(&text, environment, from, &item);
    const char *kept;
    TRY_ALLOC(kept = buffer_finish(&text, arena), error);
    *result = value_from_string(kept);
    return SERAC_OK;
}

static serac_status from_text(const sql_environment *environment, arena *arena, const data_type *to, slice text,
                              value *result, serac_error *error)
{
    if (!sql_type_is_interval(to))
        return moment_parse(environment, arena, to, text, &result->integer, error);
    if (to->refinement != REFINED_CALENDAR)
        return interval_parse_fields(to, text, result, error);
    /* This one cast gives null for bad text, even in ANSI mode. */
    calendar_interval parts;
    unsigned units;
    *result = VALUE_NULL;
    if (interval_parse_units(text, &parts, &units, NULL) != SERAC_OK)
        return SERAC_OK;
    return return_calendar_interval(arena, parts.months, parts.days, parts.micros, result, error);
}

/* ---- Numbers: seconds since 1970 or since midnight, or the count of an interval's last unit. */

static serac_status to_number(const sql_environment *environment, arena *arena, const data_type *from,
                              const data_type *to, int64_t stored, value *result, serac_error *error)
{
    const data_type *middle = type_of(TYPE_LONG);
    value number;
    stored = moment_micros(from, stored);
    if (type_is_timestamp(from) && !sql_type_is_integral(to)) {
        middle = type_of(TYPE_DOUBLE);
        number = VALUE_REAL((double)stored / MICROS_PER_SECOND);
    } else if (to->kind == TYPE_DECIMAL && (from->kind == TYPE_TIME || from->last_unit == UNIT_SECOND)) {
        middle = &micros_as_seconds;
        number = VALUE_DECIMAL(stored);
    } else if (sql_type_is_interval(from)) {
        number = VALUE_INTEGER(stored / interval_unit_size(from->last_unit));
    } else {
        number = VALUE_INTEGER(floor_divide(stored, MICROS_PER_SECOND));
    }
    return sql_cast_value(environment, arena, middle, to, number, result, error);
}

static serac_status number_to_interval(const data_type *from, const data_type *to, value item, value *result,
                                       serac_error *error)
{
    int64_t amount;
    if (!scale_and_round(interval_unit_size(to->last_unit), from->kind == TYPE_DECIMAL ? item.decimal : item.integer,
                         decimal_power_of_ten(from->scale), &amount))
        return fail_out_of_range(error, "an interval");
    return return_interval(to, amount, result, error);
}

/* As in Spark, a whole number that is too large gives the last timestamp, and a decimal wraps around. */
static serac_status number_to_instant(const data_type *from, value item, int64_t *instant, serac_error *error)
{
    if (type_is_real(from)) {
        double micros = item.real * MICROS_PER_SECOND;
        if (!(fabs(micros) <= 0x1p63))
            return fail(error, SERAC_INVALID, "no timestamp is %g seconds from 1970", item.real);
        *instant = real_to_long(micros);
    } else if (from->kind != TYPE_DECIMAL) {
        if (__builtin_mul_overflow(item.integer, MICROS_PER_SECOND, instant))
            *instant = item.integer < 0 ? INT64_MIN : INT64_MAX;
    } else if (from->scale > 6) {
        *instant = (int64_t)(item.decimal / decimal_power_of_ten(from->scale - 6));
    } else {
        *instant = (int64_t)((uint64_t)item.decimal * (uint64_t)decimal_power_of_ten(6 - from->scale));
    }
    return SERAC_OK;
}

/* ---- The whole. */

static serac_status dated_to_instant(const sql_environment *environment, const data_type *from, const data_type *to,
                                     int64_t stored, int64_t *instant, serac_error *error)
{
    const time_zone *zone = zone_for_type(environment, to);
    if (from->kind == TYPE_DATE)
        return day_start(zone, stored, instant, error);
    if (type_has_zone(from) != type_has_zone(to))
        return wall_time_instant(zone, wall_time_of(environment, from, stored), instant, error);
    *instant = moment_micros(from, stored);
    return SERAC_OK;
}

serac_status sql_temporal_cast_value(const sql_environment *environment, arena *arena, const data_type *from,
                                     const data_type *to, value item, value *result, serac_error *error)
{
    *result = item;
    if (to->kind == TYPE_STRING)
        return to_text(environment, arena, from, item, result, error);
    if (from->kind == TYPE_STRING)
        return from_text(environment, arena, to, item.bytes, result, error);
    if (sql_type_is_numeric(to))
        return to_number(environment, arena, from, to, item.integer, result, error);
    if (to->kind == TYPE_TIME || to->refinement == REFINED_CALENDAR)
        return SERAC_OK;
    if (sql_type_is_interval(to) && sql_type_is_numeric(from))
        return number_to_interval(from, to, item, result, error);
    if (sql_type_is_interval(to)) {
        result->integer -= to->last_unit == UNIT_SECOND ? 0 : item.integer % interval_unit_size(to->last_unit);
        return SERAC_OK;
    }
    if (to->kind == TYPE_DATE)
        return return_date(wall_time_of(environment, from, item.integer).day, result, error);
    int64_t instant;
    TRY(type_is_dated(from) ? dated_to_instant(environment, from, to, item.integer, &instant, error)
                            : number_to_instant(from, item, &instant, error));
    return moment_store(to, instant, moment_extra_nanos(from, item.integer), &result->integer, error);
}
