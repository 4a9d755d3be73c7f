/* The manifests and manifest lists that one snapshot writes, over all of its attempts. */
#ifndef SERAC_COMMIT_METADATA_FILES_H
#define SERAC_COMMIT_METADATA_FILES_H

#include "manifest/writer.h"

/* Zeroed but for `io`, then metadata_files_init(). */
typedef struct metadata_files {
    file_io *io;
    int64_t snapshot_id;
    char commit_uuid[UUID_TEXT_SIZE];
    string_list written;
    arena arena;
} metadata_files;

/* Draws the snapshot id and the part that the files' names share. */
serac_status metadata_files_init(metadata_files *files, serac_error *error);

/* Starts a manifest under a new name in the table's metadata folder. */
serac_status metadata_files_new_manifest(metadata_files *files, const table_metadata *metadata, int32_t spec_id,
                                         manifest_content content, manifest_writer **writer, serac_error *error);
serac_status metadata_files_name_list(metadata_files *files, const table_metadata *metadata, const char **location,
                                      serac_error *error);

/* Deletes, as far as it can, all that was written but for one manifest list and its manifests; with NULL, all. */
void metadata_files_delete_unused(metadata_files *files, const char *list_location, const manifest_list *manifests);

#endif
