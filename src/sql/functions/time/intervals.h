/* The values of Spark's three kinds of interval, and their text. */
#ifndef SERAC_SQL_FUNCTIONS_TIME_INTERVALS_H
#define SERAC_SQL_FUNCTIONS_TIME_INTERVALS_H

#include "sql/functions/time/moments.h"

/* The months or the microseconds in one of a unit. */
int64_t interval_unit_size(interval_unit unit);
/* In capitals. */
const char *interval_unit_name(interval_unit unit);

/* A year-month or a day-time interval of `amount` months or microseconds. */
serac_status return_interval(const data_type *type, int128 amount, value *result, serac_error *error);
serac_status return_calendar_interval(arena *arena, int128 months, int128 days, int128 micros, value *result,
                                      serac_error *error);
/* An interval of any kind. The days of a day-time interval are days of the calendar. */
calendar_interval interval_parts(const data_type *type, const value *item);

/* Reads amounts and units, as in "1 day 2 hours". `*units` gets the bit 1 << unit of each that was named. */
serac_status interval_parse_units(slice text, calendar_interval *interval, unsigned *units, serac_error *error);
/* Reads "1 02:03" or "INTERVAL '1 02:03' DAY TO MINUTE" as a year-month or day-time type with just those units. */
serac_status interval_parse_fields(const data_type *type, slice text, value *result, serac_error *error);

void interval_append_text(buffer *out, const data_type *type, const value *item);

#endif
