/* Writes dates, times and timestamps by a compiled pattern. */
#include <stdlib.h>

#include "sql/functions/time/pattern.h"
#include "sql/functions/time/zones.h"

typedef struct formatter {
    buffer *out;
    const date_pattern *pattern;
    const sql_environment *environment;
    const data_type *type;
    int64_t day;
    civil_date date;
    int64_t nanos; /* since midnight */
    int64_t instant;
} formatter;

static int64_t field_value(const formatter *in, pattern_field field)
{
    int64_t seconds = in->nanos / NANOS_PER_SECOND;
    switch (field) {
    case FIELD_ERA:
        return in->date.year > 0;
    case FIELD_YEAR:
        return in->date.year;
    case FIELD_YEAR_OF_ERA:
        return in->date.year > 0 ? in->date.year : 1 - in->date.year;
    case FIELD_QUARTER:
        return (in->date.month + 2) / 3;
    case FIELD_MONTH:
        return in->date.month;
    case FIELD_DAY_OF_YEAR:
        return day_of_year(in->day);
    case FIELD_DAY:
        return in->date.day;
    case FIELD_WEEK_OF_MONTH:
        return (in->date.day - 1) % 7 + 1;
    case FIELD_WEEKDAY:
        return day_of_week(in->day);
    case FIELD_JULIAN_DAY:
        return in->day + MODIFIED_JULIAN_1970;
    case FIELD_HALF_DAY:
        return seconds / 3600 / 12;
    case FIELD_HOUR:
        return seconds / 3600;
    case FIELD_HOUR_FROM_1:
        return (seconds / 3600 + 23) % 24 + 1;
    case FIELD_HALF_DAY_HOUR:
        return seconds / 3600 % 12;
    case FIELD_HALF_DAY_HOUR_FROM_1:
        return (seconds / 3600 + 11) % 12 + 1;
    case FIELD_MINUTE:
        return seconds / 60 % 60;
    case FIELD_SECOND:
        return seconds % 60;
    default:
        return in->nanos % NANOS_PER_SECOND;
    }
}

static bool has_field(const data_type *type, pattern_field field)
{
    if (field == FIELD_OFFSET)
        return type_has_zone(type);
    return type->kind != (field < FIELD_HALF_DAY ? TYPE_TIME : TYPE_DATE);
}

static void append_gmt_offset(buffer *out, int32_t offset, bool in_full)
{
    buffer_append_string(out, "GMT");
    size_t hours = out->size + 1;
    if (offset != 0)
        zone_append_offset(out, offset, ":", in_full, 2);
    if (offset != 0 && !in_full && !out->failed && out->data[hours] == '0')
        memmove(out->data + hours, out->data + hours + 1, --out->size - hours);
}

static serac_status format_zone(const formatter *in, const pattern_step *step, serac_error *error)
{
    const char *id = in->environment->zone_name;
    int32_t offset = zone_offset_at(in->environment->zone, in->instant);
    if (step->kind == STEP_ZONE_NAME)
        return zone_append_name(in->out, id, in->environment->zone, in->instant, step->in_full, error);
    if (step->kind == STEP_ZONE_ID)
        zone_append_id(in->out, id);
    else if (step->kind == STEP_GMT_OFFSET)
        append_gmt_offset(in->out, offset, step->in_full);
    else if (abs(offset) < (step->most == 2 ? 1 : 60))
        buffer_append(in->out, step->text.data, step->text.size);
    else
        zone_append_offset(in->out, offset, step->separator, (int)step->least, (int)step->most);
    return SERAC_OK;
}

static void format_field(buffer *out, const pattern_step *step, int64_t number)
{
    if (step->kind == STEP_NAME) {
        slice name = pattern_name(step, number);
        buffer_append(out, name.data, name.size);
        return;
    }
    if (step->kind == STEP_TWO_DIGIT_YEAR)
        number = llabs(number) % 100;
    else if (step->kind == STEP_FRACTION)
        number /= (int64_t)decimal_power_of_ten(9 - (int32_t)step->most);
    if (number < 0 || (step->sign == SIGN_IF_WIDE && number >= decimal_power_of_ten((int32_t)step->least)))
        buffer_append_byte(out, number < 0 ? '-' : '+');
    digits_append(out, (uint64_t)llabs(number), step->least);
}

static serac_status format_steps(const formatter *in, const pattern_step *steps, size_t count, serac_error *error)
{
    for (const pattern_step *step = steps; step < steps + count; step++) {
        if (step->kind == STEP_LITERAL) {
            buffer_append(in->out, step->text.data, step->text.size);
        } else if (step->kind == STEP_OPTIONAL) {
            size_t start = in->out->size;
            serac_status status = format_steps(in, step + 1, step->size, error);
            if (status == SERAC_INVALID)
                in->out->size = start;
            else
                TRY(status);
            step += step->size;
        } else if (!has_field(in->type, step->field)) {
            return fail(error, SERAC_INVALID, "the date pattern '%.*s' has a field that a %s lacks",
                        SLICE_ARGS(in->pattern->text), sql_type_text(in->type).text);
        } else if (step->field == FIELD_OFFSET) {
            TRY(format_zone(in, step, error));
        } else {
            format_field(in->out, step, field_value(in, step->field));
        }
    }
    return SERAC_OK;
}

serac_status date_pattern_format(buffer *out, const date_pattern *pattern, const sql_environment *environment,
                                 const data_type *type, int64_t stored, serac_error *error)
{
    wall_time wall = wall_time_of(environment, type, stored);
    formatter in = {out,
                    pattern,
                    environment,
                    type,
                    wall.day,
                    calendar_date(wall.day),
                    wall.micros * 1000 + moment_extra_nanos(type, stored),
                    moment_micros(type, stored)};
    return format_steps(&in, pattern->steps.items, pattern->steps.count, error);
}
