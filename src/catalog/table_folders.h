/* The folders in which tables keep their files. */
#ifndef SERAC_CATALOG_TABLE_FOLDERS_H
#define SERAC_CATALOG_TABLE_FOLDERS_H

#include "io/canonical.h"
#include "io/io.h"
#include "metadata/table_metadata.h"

/* The properties that send a table's files elsewhere, and then NULL. */
extern const char *const table_folder_properties[];

/* Appends a table's locations, canonical: its own, and those that its properties send data and metadata to. */
serac_status table_folders(location_resolver *resolver, arena *arena, const table_metadata *metadata,
                           folder_list *folders, serac_error *error);

bool is_metadata_file_name(const char *location);

/* The nearest folder at or above `location` whose "metadata" folder holds a metadata file, or NULL. This finds a table
 * of any catalog. Folders that cannot be listed are passed over. */
serac_status table_folder_above(arena *arena, file_io *io, const char *location, const char **folder,
                                serac_error *error);

#endif
