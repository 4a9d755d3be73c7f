/* Years are counted from 1 March here, which puts the leap day last and makes the months' lengths regular. */
#include "base/calendar.h"

#include <time.h>

#define DAYS_IN_400_YEARS 146097
#define DAYS_BEFORE_1970 719468 /* from 1 March of year 0 */

static int64_t days_before_year(int64_t year_of_cycle)
{
    return year_of_cycle * 365 + year_of_cycle / 4 - year_of_cycle / 100 + year_of_cycle / 400;
}

/* Every five months from March hold 153 days. */
static int64_t days_before_month(int64_t months_after_march)
{
    return (153 * months_after_march + 2) / 5;
}

civil_date calendar_date(int64_t days)
{
    int64_t cycle = floor_divide(days + DAYS_BEFORE_1970, DAYS_IN_400_YEARS);
    int64_t day = days + DAYS_BEFORE_1970 - cycle * DAYS_IN_400_YEARS;
    int64_t year = day / 365;
    year -= days_before_year(year) > day;
    day -= days_before_year(year);
    int64_t month = (5 * day + 2) / 153;
    return (civil_date){.year = (int32_t)(cycle * 400 + year + (month >= 10)),
                        .month = (int32_t)((month + 2) % 12 + 1),
                        .day = (int32_t)(day - days_before_month(month) + 1)};
}

int64_t calendar_days(civil_date date)
{
    int64_t year = (int64_t)date.year - (date.month < 3);
    return floor_divide(year, 400) * DAYS_IN_400_YEARS + days_before_year(floor_modulo(year, 400)) +
           days_before_month((date.month + 9) % 12) + date.day - 1 - DAYS_BEFORE_1970;
}

static int64_t read_clock_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t clock_now_ms(void)
{
    return read_clock_ms(CLOCK_REALTIME);
}

int64_t clock_steady_ms(void)
{
    return read_clock_ms(CLOCK_MONOTONIC);
}
