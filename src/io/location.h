/* The spelling of locations. */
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

/* A part of a location that is the same for every spelling of its scheme. */
slice location_key(const char *location);

/* "folder/name" with one slash between; NULL when memory ran out. */
char *location_join(arena *arena, const char *folder, const char *name);

/* What comes before the last slash; NULL when memory ran out. */
char *location_parent(arena *arena, const char *location);

/* A bare path, made absolute and given the scheme "file://"; any other location as it is. Closing slashes go. */
serac_status location_absolute(arena *arena, const char *location, const char **absolute, serac_error *error);

#endif
