/* The manifests and manifest lists that one snapshot writes, over all of its attempts. */
#ifndef SERAC_COMMIT_METADATA_FILES_H
#define SERAC_COMMIT_METADATA_FILES_H

#include "manifest/writer.h"

/* Set `io`, zero the rest, and call metadata_files_init(). */
typedef struct metadata_files {
    file_io *io;
    int64_t snapshot_id;
    char commit_uuid[UUID_TEXT_SIZE];
    string_list written;
    arena arena;
} metadata_files;

/* Chooses a random snapshot id, and the random part of the files' names. */
serac_status metadata_files_init(metadata_files *files, serac_error *error);

/* Starts a manifest under a new name in the table's metadata folder. */
serac_status metadata_files_new_manifest(metadata_files *files, const table_metadata *metadata, int32_t spec_id,
                                         manifest_content content, manifest_writer **writer, serac_error *error);
serac_status metadata_files_name_list(metadata_files *files, const table_metadata *metadata, const char **location,
                                      serac_error *error);

/* Deletes the files that were written, except the manifest list at `list_location` and its manifests. With NULL it
 * deletes all of them. Failures to delete are ignored. */
void metadata_files_delete_unused(metadata_files *files, const char *list_location, const manifest_list *manifests);

#endif
