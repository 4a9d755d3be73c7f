/* Updates a table or a view whose files were copied or moved, so that its metadata refers to the new folder, in one
 * commit. Manifests, manifest lists and position deletes contain locations, so they are rewritten. Data files stay as
 * they are, and nothing in the old folder is changed. */
#ifndef SERAC_TABLE_MAINTENANCE_RELOCATE_ARRIVAL_H
#define SERAC_TABLE_MAINTENANCE_RELOCATE_ARRIVAL_H

#include "catalog/home.h"

/* Two local folders, without trailing slashes. `to` is written as it should appear in the table's metadata. */
typedef struct folder_move {
    const char *from;
    const char *to;
    bool is_copy; /* the original is still in use */
} folder_move;

/* The files under `to` that were replaced by rewritten ones. They are kept until every table that may refer to them has
 * been rewritten. A zeroed struct is empty. */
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
