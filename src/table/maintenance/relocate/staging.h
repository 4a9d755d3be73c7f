/* What the parts of a path rewrite share: the prefixes, the staged files and the list of what to copy. */
#ifndef SERAC_TABLE_MAINTENANCE_RELOCATE_STAGING_H
#define SERAC_TABLE_MAINTENANCE_RELOCATE_STAGING_H

#include "base/hash_map.h"
#include "manifest/manifest_list.h"

typedef struct staging {
    file_io *io;
    const table_metadata *metadata; /* the last version to copy */
    slice source;                   /* this and the target have no closing slash */
    const char *target;
    const char *folder;
    hash_map listed; /* the sources that need no line in the file list, or have one */
    buffer file_list;
    string_list written;
    hash_map delete_sizes; /* of the staged position delete and Puffin files, by source */
    arena memory;
} staging;

/* Appends a location with the target prefix in place of the source's. One that lacks it is SERAC_INVALID. */
serac_status staging_append_target(const staging *stage, slice location, buffer *out, serac_error *error);
serac_status staging_target(const staging *stage, arena *arena, const char *location, const char **target,
                            serac_error *error);

/* Lists a file that is copied as it is. */
serac_status staging_copy(staging *stage, const char *location, serac_error *error);
/* Gives where to write a file's rewritten form, and lists that. Call staging_written() once it is there. */
serac_status staging_place(staging *stage, const char *location, const char **staged, serac_error *error);
serac_status staging_written(staging *stage, const char *staged, serac_error *error);

/* Stages a manifest with the delete files that are live in it, and describes the staged one in `manifest`. */
serac_status staging_rewrite_manifest(staging *stage, manifest_file *manifest, serac_error *error);
/* Stages the file of a position delete entry, whose rows or footer name data files, and gives its size. */
serac_status staging_rewrite_deletes(staging *stage, const manifest_entry *entry, int64_t *size, serac_error *error);

#endif
