/* The one door through which maintenance deletes files. Metadata may name any file at all, so nothing outside the
 * table's own locations is deleted unless the user asks for that, and the catalog's files never are. */
#ifndef SERAC_TABLE_MAINTENANCE_CLEANUP_GUARD_H
#define SERAC_TABLE_MAINTENANCE_CLEANUP_GUARD_H

#include "io/canonical.h"
#include "table/table.h"

/* One thread uses it at a time. */
typedef struct deletion_guard {
    file_io *io;
    bool allow_outside;
    folder_list folders;
    const char *catalog_prefix; /* or NULL */
    location_resolver resolver;
    arena memory;
} deletion_guard;

/* Refuses a table that cannot be written, is in a transaction, or has gc.enabled=false; `activity` says what was to be
 * done, as in "expire snapshots". Call guard_free() even when this fails. */
serac_status guard_init(deletion_guard *guard, const serac_table *table, const char *activity, bool allow_outside,
                        serac_error *error);
void guard_free(deletion_guard *guard);

serac_status guard_allows(deletion_guard *guard, const char *location, bool *allowed, serac_error *error);
/* Deletes those of the files that the guard allows. */
serac_status guard_delete(deletion_guard *guard, const string_list *locations, serac_error *error);

/* The properties that send a table's files elsewhere, and then NULL. */
extern const char *const table_folder_properties[];

/* Appends a table's locations, canonical: its own, and those that its properties send data and metadata to. */
serac_status table_folders(location_resolver *resolver, arena *arena, const table_metadata *metadata,
                           folder_list *folders, serac_error *error);

#endif
