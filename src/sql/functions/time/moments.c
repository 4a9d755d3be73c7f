#include "sql/functions/time/moments.h"

#include <math.h>

#define MAX_DATE_YEAR 6000000

const char *const month_names[] = {"January", "February", "March",     "April",   "May",      "June",
                                   "July",    "August",   "September", "October", "November", "December"};
const char *const weekday_names[] = {"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"};

static serac_status narrow_instant(int128 micros, int64_t *instant, serac_error *error)
{
    if (micros < INT64_MIN || micros > INT64_MAX)
        return fail_out_of_range(error, "a timestamp");
    *instant = (int64_t)micros;
    return SERAC_OK;
}

static serac_status resolve_wall_time(const time_zone *zone, wall_time wall, int32_t preferred, int64_t *instant,
                                      serac_error *error)
{
    int64_t offset = 0;
    if (zone && wall.day == (int32_t)wall.day)
        offset = time_zone_local_offset(zone, wall.day * 86400 + wall.micros / MICROS_PER_SECOND, preferred);
    return narrow_instant(wall_time_total(wall) - (int128)offset * MICROS_PER_SECOND, instant, error);
}

serac_status wall_time_instant(const time_zone *zone, wall_time wall, int64_t *instant, serac_error *error)
{
    return resolve_wall_time(zone, wall, TIME_ZONE_ANY_OFFSET, instant, error);
}

serac_status wall_time_instant_like(const time_zone *zone, wall_time wall, int64_t origin, int64_t *instant,
                                    serac_error *error)
{
    return resolve_wall_time(zone, wall, zone_offset_at(zone, origin), instant, error);
}

serac_status day_start(const time_zone *zone, int64_t day, int64_t *instant, serac_error *error)
{
    TRY(wall_time_instant(zone, (wall_time){day, 0}, instant, error));
    /* Where the clocks jumped over midnight from before it, the day starts with the jump. */
    while (zone && wall_time_at(zone, *instant - MICROS_PER_SECOND).day >= day)
        *instant -= MICROS_PER_SECOND;
    return SERAC_OK;
}

serac_status moment_store(const data_type *type, int64_t instant, int64_t nanos, int64_t *stored, serac_error *error)
{
    int128 ticks = type_is_nano_timestamp(type) ? (int128)instant * 1000 + nanos : instant;
    *stored = (int64_t)ticks;
    return *stored == ticks ? SERAC_OK : fail_out_of_range(error, "a timestamp in nanoseconds");
}

serac_status instant_add(const time_zone *zone, int64_t start, int64_t months, int64_t days, int64_t micros,
                         int64_t *instant, serac_error *error)
{
    if (months != 0) {
        wall_time wall = wall_time_at(zone, start);
        wall.day = day_add_months(wall.day, months);
        TRY(wall_time_instant_like(zone, wall, start, &start, error));
    }
    if (!zone || days != (int32_t)days)
        return narrow_instant(start + wall_time_total((wall_time){days, micros}), instant, error);
    if (days != 0) {
        wall_time wall = wall_time_at(zone, start);
        wall.day += days;
        TRY(wall_time_instant_like(zone, wall, start, &start, error));
    }
    return narrow_instant((int128)start + micros, instant, error);
}

int32_t month_length(int32_t year, int32_t month)
{
    if (month == 2)
        return 28 + (year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
    return 30 + (month + month / 8) % 2;
}

int64_t day_of_year(int64_t day)
{
    return day - calendar_days((civil_date){calendar_date(day).year, 1, 1}) + 1;
}

bool day_from_parts(int64_t year, int64_t month, int64_t day_of_month, int64_t *day)
{
    if (year < -MAX_DATE_YEAR || year > MAX_DATE_YEAR || month < 1 || month > 12 || day_of_month < 1 ||
        day_of_month > month_length((int32_t)year, (int32_t)month))
        return false;
    *day = calendar_days((civil_date){(int32_t)year, (int32_t)month, (int32_t)day_of_month});
    return *day == (int32_t)*day;
}

bool time_from_parts(int64_t hour, int64_t minute, int64_t second, int64_t micros, int64_t *time)
{
    if (hour < 0 || hour > 23 || minute < 0 || minute > 59 || second < 0 || second > 59 || micros < 0)
        return false;
    *time = hour * MICROS_PER_HOUR + minute * MICROS_PER_MINUTE + second * MICROS_PER_SECOND + micros;
    return true;
}

int64_t day_add_months(int64_t day, int64_t months)
{
    civil_date date = calendar_date(day);
    int64_t month = (int64_t)date.year * 12 + date.month - 1 + MAX(MIN(months, INT32_MAX), INT32_MIN);
    date.year = (int32_t)floor_divide(month, 12);
    date.month = (int32_t)floor_modulo(month, 12) + 1;
    date.day = MIN(date.day, month_length(date.year, date.month));
    return calendar_days(date);
}

serac_status return_date(int64_t day, value *result, serac_error *error)
{
    *result = VALUE_INTEGER(day);
    return day == (int32_t)day ? SERAC_OK : fail_out_of_range(error, "a date");
}

serac_status return_timestamp(int128 micros, value *result, serac_error *error)
{
    *result = VALUE_INTEGER(0);
    return narrow_instant(micros, &result->integer, error);
}

static uint128 magnitude(int128 number)
{
    return number < 0 ? -(uint128)number : (uint128)number;
}

bool scale_and_round(int64_t number, int128 multiplier, int128 divisor, int64_t *result)
{
    uint128 factor = magnitude(number);
    uint128 below = magnitude(divisor);
    uint128 part = magnitude(multiplier) % below;
    uint128 whole = magnitude(multiplier) / below;
    if (whole > UINT64_MAX && factor != 0)
        return false;
    /* factor * part may pass 128 bits, so it is divided as it is summed, a bit of the factor at a time. */
    uint128 quotient = 0;
    uint128 rest = 0;
    if (part <= UINT64_MAX) {
        quotient = factor * part / below;
        rest = factor * part % below;
    }
    for (int bit = 63; part > UINT64_MAX && bit >= 0; bit--) {
        quotient = 2 * quotient + 2 * rest / below;
        rest = 2 * rest % below + (factor >> bit & 1) * part;
        quotient += rest / below;
        rest %= below;
    }
    quotient += factor * whole + (2 * rest >= below);
    bool negative = (number < 0) ^ (multiplier < 0) ^ (divisor < 0);
    *result = (int64_t)(negative ? -(uint64_t)quotient : (uint64_t)quotient);
    return quotient <= (uint128)INT64_MAX + negative;
}

int64_t real_to_long(double number)
{
    if (fabs(number) < 0x1p63)
        return (int64_t)number;
    return isnan(number) ? 0 : number < 0 ? INT64_MIN : INT64_MAX;
}

int64_t real_round(double number)
{
    return real_to_long(floor(number) + (number - floor(number) >= 0.5));
}

void digits_append(buffer *out, uint64_t number, size_t width)
{
    char digits[20];
    size_t start = sizeof digits;
    do {
        digits[--start] = (char)('0' + number % 10);
        number /= 10;
    } while (start > 0 && (number > 0 || sizeof digits - start < width));
    buffer_append(out, digits + start, sizeof digits - start);
}

void fraction_append(buffer *out, int64_t nanos)
{
    if (nanos == 0)
        return;
    size_t width = 9;
    for (; nanos % 10 == 0; nanos /= 10)
        width--;
    buffer_append_byte(out, '.');
    digits_append(out, (uint64_t)nanos, width);
}

void day_append_text(buffer *out, int64_t day)
{
    civil_date date = calendar_date(day);
    if (date.year < 0 || date.year > 9999)
        buffer_append_byte(out, date.year < 0 ? '-' : '+');
    digits_append(out, (uint64_t)magnitude(date.year), 4);
    buffer_append_byte(out, '-');
    digits_append(out, (uint64_t)date.month, 2);
    buffer_append_byte(out, '-');
    digits_append(out, (uint64_t)date.day, 2);
}

void time_append_text(buffer *out, int64_t nanos)
{
    uint64_t seconds = (uint64_t)(nanos / NANOS_PER_SECOND);
    digits_append(out, seconds / 3600, 2);
    buffer_append_byte(out, ':');
    digits_append(out, seconds / 60 % 60, 2);
    buffer_append_byte(out, ':');
    digits_append(out, seconds % 60, 2);
    fraction_append(out, nanos % NANOS_PER_SECOND);
}
