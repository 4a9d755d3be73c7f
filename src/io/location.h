/* Parsing and joining locations, as text. */
#ifndef SERAC_IO_LOCATION_H
#define SERAC_IO_LOCATION_H

#include "base/arena.h"

typedef struct location_parts {
    slice scheme;     /* empty for a bare path */
    slice authority;  /* the bucket or host; may be empty */
    const char *path; /* the rest, with its leading slash */
} location_parts;

location_parts location_split(const char *location);

/* The path of a location on local disk ("/a", "a", "file:/a", "file:///a"), or NULL for any other. */
const char *location_local_path(const char *location);

/* The part of a location that stays the same whichever equivalent scheme it is written with. */
slice location_key(const char *location);

/* "folder/name" with one slash between; NULL when memory ran out. */
char *location_join(arena *arena, const char *folder, const char *name);

/* What comes before the last slash; NULL when memory ran out. */
char *location_parent(arena *arena, const char *location);

/* Makes a bare path absolute and gives it the scheme "file://". Any other location is kept as it is. Trailing slashes
 * are removed. */
serac_status location_absolute(arena *arena, const char *location, const char **absolute, serac_error *error);

#endif
