/* Whose a file is that a listing found and the table's metadata does not name. It is the table's if its name or its
 * content says so (metadata/file_mark.h), or if it appeared in the table's location after the table did and no other
 * table's metadata there reaches it. */
#ifndef SERAC_TABLE_MAINTENANCE_CLEANUP_PROVENANCE_H
#define SERAC_TABLE_MAINTENANCE_CLEANUP_PROVENANCE_H

#include "table/maintenance/cleanup/garbage.h"
#include "table/table.h"

typedef struct folder_listing {
    LIST(file_info) metadata_files; /* all that it found, of any age */
    /* Also keep the files that no Iceberg writer would have left: those outside the folders for data and metadata, and
     * those of other types. */
    bool leftovers_only;
} folder_listing;

typedef struct provenance {
    bool has_fork;     /* another name for the table has been committing in the same folder */
    bool has_unmarked; /* some of the files that are left could be another engine's, written for any table */
} provenance;

/* Spares the files that are not plainly the table's. Outside its location that is every file without its mark, unless
 * `allow_outside` is set. */
serac_status provenance_review(garbage *files, const serac_table *table, const folder_listing *listing,
                               bool allow_outside, provenance *result, serac_error *error);

#endif
