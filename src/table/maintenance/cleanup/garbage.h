/* Files that are to be deleted unless something turns out to reach them. They are known by their canonical paths alone,
 * so another spelling of a scheme or an authority spares a file rather than losing it. */
#ifndef SERAC_TABLE_MAINTENANCE_CLEANUP_GARBAGE_H
#define SERAC_TABLE_MAINTENANCE_CLEANUP_GARBAGE_H

#include "table/maintenance/cleanup/guard.h"
#include "table/maintenance/cleanup/reachable.h"

typedef struct garbage_file {
    const char *location;
    file_role role;
    int64_t size;
    bool spared;
} garbage_file;

/* Zeroed is empty. One thread uses it at a time. */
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
/* Whether every file is spared. */
bool garbage_is_empty(const garbage *set);

typedef struct deletion_counts {
    int64_t files[ROLE_COUNT];
    int64_t bytes;
    int64_t refused; /* files that the guard kept */
} deletion_counts;

/* Counts what is not spared and the guard allows, and deletes it unless `dry_run`. The others become spared. */
serac_status garbage_delete(garbage *set, deletion_guard *guard, bool dry_run, deletion_counts *counts,
                            serac_error *error);

#endif
