/* Time zones by Java's ids and names. */
#ifndef SERAC_SQL_FUNCTIONS_TIME_ZONES_H
#define SERAC_SQL_FUNCTIONS_TIME_ZONES_H

#include "io/time_zone.h"

#define ZONE_MAX_OFFSET (18 * 3600)
#define ZONE_MAX_ID_SIZE 63

/* As sql_load_zone(). An offset lives in `arena`, and a region is read once and lives as long as the context. */
serac_status zone_find(arena *arena, serac_context *context, slice id, const time_zone **zone, serac_error *error);
/* A zone that is always `seconds` ahead of UTC; NULL when memory ran out. */
const time_zone *zone_of_offset(arena *arena, int32_t seconds);

/* Appends a valid id as Java spells it: "PST" is America/Los_Angeles, and "GMT+8" is GMT+08:00. */
void zone_append_id(buffer *out, const char *id);
/* Appends "PDT" or "Pacific Daylight Time". It is SERAC_UNSUPPORTED where serac does not know Java's name. */
serac_status zone_append_name(buffer *out, const char *id, const time_zone *zone, int64_t instant, bool in_full,
                              serac_error *error);
/* Consumes such a name, and gives the id of a zone that has it, or NULL. */
const char *zone_scan_name(slice *text, bool in_full);

/* Appends a sign, hours and then `least` or more of the minutes and seconds, up to `most`: as many as are needed. */
void zone_append_offset(buffer *out, int32_t offset, const char *separator, int least, int most);

#endif
