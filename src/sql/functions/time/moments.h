/* Instants, local times and the calendar, as java.time treats them. A NULL zone is UTC. A result that its type cannot
 * hold is SERAC_INVALID. */
#ifndef SERAC_SQL_FUNCTIONS_TIME_MOMENTS_H
#define SERAC_SQL_FUNCTIONS_TIME_MOMENTS_H

#include "io/time_zone.h"
#include "sql/functions/time/temporal.h"

#define MICROS_PER_MINUTE (60 * MICROS_PER_SECOND)

#define fail_out_of_range(error, what) fail(error, SERAC_INVALID, "the result overflows the range of %s", what)

/* What a zone's clocks and calendars show. */
typedef struct wall_time {
    int64_t day;    /* since 1970 */
    int64_t micros; /* since midnight */
} wall_time;

/* The zone in which a value of this type is read. */
static inline const time_zone *zone_for_type(const sql_environment *environment, const data_type *type)
{
    return type_has_zone(type) ? environment->zone : NULL;
}

/* What TIMESTAMP means in the session. */
static inline const data_type *session_timestamp_type(const sql_environment *environment)
{
    return type_of(environment->timestamp_is_ntz ? TYPE_TIMESTAMP : TYPE_TIMESTAMPTZ);
}

/* In seconds, at an instant in microseconds. */
static inline int32_t zone_offset_at(const time_zone *zone, int64_t instant)
{
    return zone ? time_zone_offset(zone, floor_divide(instant, MICROS_PER_SECOND)) : 0;
}

static inline wall_time wall_time_at(const time_zone *zone, int64_t instant)
{
    wall_time wall = {floor_divide(instant, MICROS_PER_DAY), floor_modulo(instant, MICROS_PER_DAY)};
    if (zone) {
        wall.micros += zone_offset_at(zone, instant) * MICROS_PER_SECOND;
        wall.day += floor_divide(wall.micros, MICROS_PER_DAY);
        wall.micros = floor_modulo(wall.micros, MICROS_PER_DAY);
    }
    return wall;
}

/* A stored time or timestamp, in microseconds. */
static inline int64_t moment_micros(const data_type *type, int64_t stored)
{
    return type_is_nano_timestamp(type) ? floor_divide(stored, 1000) : stored;
}

/* Of a date, a time or a timestamp, without any nanoseconds. */
static inline wall_time wall_time_of(const sql_environment *environment, const data_type *type, int64_t stored)
{
    if (type->kind == TYPE_DATE)
        return (wall_time){stored, 0};
    return wall_time_at(zone_for_type(environment, type), moment_micros(type, stored));
}

static inline int128 wall_time_total(wall_time wall)
{
    return (int128)wall.day * MICROS_PER_DAY + wall.micros;
}

extern const char *const month_names[12];
extern const char *const weekday_names[7];

/* Monday is 0. */
static inline int64_t day_of_week(int64_t day)
{
    return floor_modulo(day + 3, 7);
}

/* A time that the clocks skipped moves on by the gap, and one that they repeated is the earlier instant. */
serac_status wall_time_instant(const time_zone *zone, wall_time wall, int64_t *instant, serac_error *error);
/* The same for a time that was derived from the instant `origin`, whose offset it keeps if it can. */
serac_status wall_time_instant_like(const time_zone *zone, wall_time wall, int64_t origin, int64_t *instant,
                                    serac_error *error);
serac_status day_start(const time_zone *zone, int64_t day, int64_t *instant, serac_error *error);

/* The nanoseconds that a stored value has after its microsecond. */
static inline int64_t moment_extra_nanos(const data_type *type, int64_t stored)
{
    return type_is_nano_timestamp(type) ? floor_modulo(stored, 1000) : 0;
}

/* Stores an instant and the nanoseconds after its microsecond, which only a timestamp in nanoseconds keeps. */
serac_status moment_store(const data_type *type, int64_t instant, int64_t nanos, int64_t *stored, serac_error *error);

/* Adds months and then days on the calendar, and then elapsed time. */
serac_status instant_add(const time_zone *zone, int64_t start, int64_t months, int64_t days, int64_t micros,
                         int64_t *instant, serac_error *error);

int32_t month_length(int32_t year, int32_t month);
/* From 1. */
int64_t day_of_year(int64_t day);
/* False when there is no such date, or DATE cannot hold it. */
bool day_from_parts(int64_t year, int64_t month, int64_t day_of_month, int64_t *day);
bool time_from_parts(int64_t hour, int64_t minute, int64_t second, int64_t micros, int64_t *time);
/* The last of the month stands in for a day that the month lacks. The result may be past the range of DATE. */
int64_t day_add_months(int64_t day, int64_t months);

/* The try_ functions give null for a bad value, but fail for a bad pattern or zone. This makes `status` such a failure.
 */
static inline serac_status unforgiven(const sql_row *row, serac_status status, serac_error *error)
{
    if (status != SERAC_INVALID || !(row->call->flags & SQL_TRIES))
        return status;
    if (error)
        error->status = SERAC_UNSUPPORTED;
    return SERAC_UNSUPPORTED;
}

/* Each ends a kernel with a number that may have overflowed. */
serac_status return_date(int64_t day, value *result, serac_error *error);
serac_status return_timestamp(int128 micros, value *result, serac_error *error);

/* number * multiplier / divisor, with a half rounded away from zero; false when it passes 64 bits. */
bool scale_and_round(int64_t number, int128 multiplier, int128 divisor, int64_t *result);

/* Java's cast of a double to a long, and its Math.round(): NaN is 0, and what does not fit is the nearest that does. */
int64_t real_to_long(double number);
int64_t real_round(double number);

/* Appends "2024-06-15", and "12:30:00.5" with the fraction's digits up to the last that is not zero. */
void day_append_text(buffer *out, int64_t day);
void time_append_text(buffer *out, int64_t nanos);
/* With zeros in front, up to `width` digits. */
void digits_append(buffer *out, uint64_t number, size_t width);
/* A point and the digits, or nothing for 0. */
void fraction_append(buffer *out, int64_t nanos);

#endif
