/* Canonical locations. A file has exactly one, so maintenance can compare them before it deletes anything. */
#ifndef SERAC_IO_CANONICAL_H
#define SERAC_IO_CANONICAL_H

#include "base/buffer.h"
#include "base/hash_map.h"
#include "base/list.h"
#include "io/location.h"

/* Remembers the local folders that it has resolved. A zeroed struct is ready to use. One thread uses it at a time. */
typedef struct location_resolver {
    hash_map folders;
    arena memory;
    buffer path;
} location_resolver;

void location_resolver_free(location_resolver *resolver);

/* Collapses repeated slashes. A local file gets the scheme "file", no authority, and an absolute path in which symbolic
 * links to folders are resolved. The parts point into `location` and into the resolver, and are valid until the
 * resolver's next call. */
serac_status location_canonical(location_resolver *resolver, const char *location, location_parts *parts,
                                serac_error *error);
/* The same for a folder, whose path then ends with a slash. The parts are in `arena`. */
serac_status location_canonical_folder(location_resolver *resolver, arena *arena, const char *folder,
                                       location_parts *parts, serac_error *error);

/* Whether two schemes are the same, counting s3a and s3n as s3. */
bool location_same_scheme(slice a, slice b);
/* Whether a canonical location is a canonical folder or lies under it. One that steps up with ".." does not. */
bool location_is_within(const location_parts *location, const location_parts *folder);

/* Canonical folders, in an arena. */
typedef LIST(location_parts) folder_list;

/* Adds a folder in which a table may own files. NULL, "" and this machine's root folder are ignored. */
serac_status folders_add_owned(location_resolver *resolver, arena *arena, const char *folder, folder_list *folders,
                               serac_error *error);
bool folders_hold(const folder_list *folders, const location_parts *location);

#endif
