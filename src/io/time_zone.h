/* Offsets from UTC, from the system's time zone files (RFC 8536). The C library knows one zone for the whole process,
 * so it cannot serve here. Instants and local times are in seconds since 1970. */
#ifndef SERAC_IO_TIME_ZONE_H
#define SERAC_IO_TIME_ZONE_H

#include "io/io.h"

/* A change of the clocks on a weekday of a month, as in POSIX's "M3.2.0/2". */
typedef struct zone_change {
    int month;
    int week; /* 5 is the last */
    int weekday;
    int32_t seconds; /* of local time, after midnight */
} zone_change;

/* A zeroed struct is UTC. */
typedef struct time_zone {
    size_t count;
    int64_t *transitions;
    int32_t *offsets; /* before each transition */
    uint32_t *index;  /* for each stretch of half a year from 1833 to 2106, the transitions before it */
    /* After the last transition. */
    char standard_name[8]; /* "PST" */
    char daylight_name[8];
    int32_t standard_offset;
    int32_t daylight_offset;
    zone_change daylight_start; /* month 0 when the zone has no daylight time */
    zone_change daylight_end;
} time_zone;

/* A name such as "America/Los_Angeles", or an offset such as "GMT+08:00". */
serac_status time_zone_load(arena *arena, serac_context *context, const char *name, time_zone *zone,
                            serac_error *error);

/* Seconds ahead of UTC at an instant. */
int32_t time_zone_offset(const time_zone *zone, int64_t instant);

#define TIME_ZONE_ANY_OFFSET INT32_MIN

/* The offset that converts a local time to an instant, chosen as Java does. A time in a daylight-saving gap gets the
 * offset from before the change. So does a time that occurs twice, unless `preferred` is the offset from after the
 * change. */
int32_t time_zone_local_offset(const time_zone *zone, int64_t local, int32_t preferred);

#endif
