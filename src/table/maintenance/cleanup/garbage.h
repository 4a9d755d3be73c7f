/* A set of candidates for deletion. A file is spared (kept) if anything turns out to refer to it. Files are compared by
 * canonical path only, ignoring scheme and authority, so a location that is written differently keeps a file and never
 * loses one. */
#ifndef SERAC_TABLE_MAINTENANCE_CLEANUP_GARBAGE_H
#define SERAC_TABLE_MAINTENANCE_CLEANUP_GARBAGE_H

#include "io/canonical.h"
#include "table/maintenance/cleanup/reachable.h"

typedef struct garbage_file {
    const char *location;
    file_role role;
    int64_t size;
    int64_t modified_ms; /* of a listed file */
    bool is_own_version; /* a listed metadata file that has the table's UUID */
    bool spared;
} garbage_file;

/* A zeroed struct is empty. One thread uses it at a time. */
typedef struct garbage {
    hash_map files; /* from a path to a garbage_file */
    location_resolver resolver;
    arena memory;
} garbage;

void garbage_free(garbage *set);

/* Two reachable_visitors, whose argument is the set. */
serac_status garbage_add(void *argument, const char *location, file_role role, int64_t size, serac_error *error);
serac_status garbage_spare(void *argument, const char *location, file_role role, int64_t size, serac_error *error);

/* The file with the path of `location`, or NULL. `parts` gets the location's canonical form. */
serac_status garbage_find(garbage *set, const char *location, location_parts *parts, garbage_file **file,
                          serac_error *error);
/* Spares every file under a canonical folder. */
void garbage_spare_folder(garbage *set, const location_parts *folder);
/* The files are in the order in which they were added. */
static inline size_t garbage_size(const garbage *set)
{
    return set->files.entries.count;
}

static inline garbage_file *garbage_at(const garbage *set, size_t index)
{
    return set->files.entries.items[index].pointer;
}

/* How many files will be deleted. */
int64_t garbage_doomed(const garbage *set);

#endif
