/* The folders in which tables keep their files. */
#ifndef SERAC_CATALOG_TABLE_FOLDERS_H
#define SERAC_CATALOG_TABLE_FOLDERS_H

#include "io/canonical.h"
#include "io/io.h"
#include "metadata/table_metadata.h"

/* The properties that put a table's files outside its location, ending with NULL. */
extern const char *const table_folder_properties[];

/* Appends a table's folders in canonical form: its location, and those that its properties set for data and
 * metadata. */
serac_status table_folders(location_resolver *resolver, arena *arena, const table_metadata *metadata,
                           folder_list *folders, serac_error *error);

bool is_metadata_file_name(const char *location);

/* The nearest folder at or above `location` whose "metadata" folder holds a metadata file, or NULL. This finds a table
 * of any catalog. Folders that cannot be listed are skipped. */
serac_status table_folder_above(arena *arena, file_io *io, const char *location, const char **folder,
                                serac_error *error);

#endif
