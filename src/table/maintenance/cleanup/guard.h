/* Expiry, purging and orphan removal delete files only through this guard. It lets a table delete a file only if the
 * table owns it, which means that all of these hold:
 *
 * - It lies in the table's locations, unless the user allows more, and it is not the catalog's.
 * - It is not shared with another name for the table, in any catalog (catalog/sharing.h).
 * - No other table of the catalog refers to it (census.h).
 * - If only a listing found it, it also came from one of the table's own writers (provenance.h). */
#ifndef SERAC_TABLE_MAINTENANCE_CLEANUP_GUARD_H
#define SERAC_TABLE_MAINTENANCE_CLEANUP_GUARD_H

#include "catalog/sharing.h"
#include "table/maintenance/cleanup/census.h"
#include "table/maintenance/cleanup/provenance.h"

typedef struct guard_options {
    const char *activity; /* for errors, as in "expire snapshots" */
    bool allow_outside;
    catalog_census *census;        /* one to reuse, or NULL */
    const folder_listing *listing; /* set when the files came from a listing, and not from the table's metadata */
} guard_options;

typedef struct deletion_counts {
    int64_t files[ROLE_COUNT];
    int64_t bytes;
    int64_t outside;  /* files that were kept for lying outside the table's locations */
    int64_t shared;   /* files that were kept because the table has another name */
    int64_t borrowed; /* files that were kept because another table reaches them */
} deletion_counts;

/* One thread uses it at a time. */
typedef struct deletion_guard {
    const serac_table *table;
    guard_options options;
    folder_list folders;
    table_sharing sharing; /* known after guard_review() */
    deletion_counts counts;

    garbage *reviewed;
    const char *catalog_prefix; /* or NULL */
    location_resolver resolver;
    arena memory;
} deletion_guard;

/* Refuses a table that cannot be written, is in a transaction, or has gc.enabled=false. Call guard_free() even when
 * this fails. */
serac_status guard_init(deletion_guard *guard, const serac_table *table, guard_options options, serac_error *error);
void guard_free(deletion_guard *guard);

/* Marks as kept each file that the table does not own, and counts the files of each kind. */
serac_status guard_review(deletion_guard *guard, garbage *files, serac_error *error);
/* Deletes the files that guard_review() did not keep. */
serac_status guard_delete(deletion_guard *guard, serac_error *error);

/* Declares that a table has no other name. Returns how many notes said that it had (catalog/sharing.h). */
serac_status table_take_ownership(const serac_table *table, int64_t *note_count, serac_error *error);

#endif
