/* Makes a table or a view whose files were copied or moved to another folder name that folder, in one commit. Data
 * files stay as they are. Manifests, lists and position deletes, which hold locations, are written again. Nothing in
 * the old folder is changed. */
#ifndef SERAC_TABLE_MAINTENANCE_RELOCATE_ARRIVAL_H
#define SERAC_TABLE_MAINTENANCE_RELOCATE_ARRIVAL_H

#include "catalog/home.h"

/* Two local folders, without closing slashes. `to` is spelled as the table is to spell it. */
typedef struct folder_move {
    const char *from;
    const char *to;
    bool is_copy; /* the original is still in use */
} folder_move;

/* The files that rewritten ones have replaced, under `to`. They are kept until every table that may name them has been
 * rewritten. Zeroed is empty. */
typedef struct replaced_files {
    string_list locations;
    bool may_be_in_use; /* by a name in another catalog */
    arena memory;
} replaced_files;

/* `stored->location` is the catalog's pointer, and `metadata_file` is where that file lies now. */
serac_status rewrite_arrived_entry(serac_catalog *catalog, const stored_location *stored, const char *metadata_file,
                                   const folder_move *move, replaced_files *replaced, serac_error *error);

/* Deletes the files if `all_rewritten`, as far as it can, and frees the list. */
void replaced_files_finish(replaced_files *replaced, file_io *io, bool all_rewritten);

#endif
