/* The proleptic Gregorian calendar, and the clock. */
#ifndef SERAC_BASE_CALENDAR_H
#define SERAC_BASE_CALENDAR_H

#include <stdint.h>

#define NANOS_PER_SECOND INT64_C(1000000000)
#define MICROS_PER_SECOND INT64_C(1000000)
#define MICROS_PER_HOUR (3600 * MICROS_PER_SECOND)
#define MICROS_PER_DAY (24 * MICROS_PER_HOUR)

typedef struct civil_date {
    int32_t year;
    int32_t month; /* 1 to 12 */
    int32_t day;   /* 1 to 31 */
} civil_date;

/* Division and remainder that round down, for a positive divisor. */
static inline int64_t floor_divide(int64_t number, int64_t divisor)
{
    return number / divisor - (number % divisor < 0);
}

static inline int64_t floor_modulo(int64_t number, int64_t divisor)
{
    return number % divisor + (number % divisor < 0 ? divisor : 0);
}

/* Days count from 1970-01-01. */
civil_date calendar_date(int64_t days);
int64_t calendar_days(civil_date date);

/* Milliseconds since 1970. */
int64_t clock_now_ms(void);
/* Milliseconds on a clock that never steps back. */
int64_t clock_steady_ms(void);

#endif
