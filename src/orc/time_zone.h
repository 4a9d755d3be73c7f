/* Offsets from UTC, from the system's time zone files (RFC 8536). ORC stores a timestamp without a zone as an instant
 * in its writer's zone. The C library knows one zone for the whole process, so it cannot serve here. */
#ifndef SERAC_ORC_TIME_ZONE_H
#define SERAC_ORC_TIME_ZONE_H

#include "io/io.h"

/* A change of the clocks on a weekday of a month, as in POSIX's "M3.2.0/2". */
typedef struct zone_change {
    int month;
    int week; /* 5 is the last */
    int weekday;
    int32_t seconds; /* of local time, after midnight */
} zone_change;

/* Zeroed is UTC. */
typedef struct time_zone {
    size_t count;
    int64_t *transitions;
    int32_t *offsets; /* before each transition */
    /* After the last transition. */
    int32_t standard_offset;
    int32_t daylight_offset;
    zone_change daylight_start; /* month 0 when the zone has no daylight time */
    zone_change daylight_end;
} time_zone;

/* A name such as "America/Los_Angeles", or an offset such as "GMT+08:00". */
serac_status time_zone_load(arena *arena, serac_context *context, const char *name, time_zone *zone,
                            serac_error *error);

/* Seconds ahead of UTC at an instant, in seconds since 1970. */
int32_t time_zone_offset(const time_zone *zone, int64_t instant);

#endif
