/* Visits the files that are reachable from a table's metadata. */
#ifndef SERAC_TABLE_MAINTENANCE_CLEANUP_REACHABLE_H
#define SERAC_TABLE_MAINTENANCE_CLEANUP_REACHABLE_H

#include "manifest/manifest_list.h"
#include "scan/incremental.h"

/* Ordered from the leaves of the metadata tree to its root, which is the order to delete them in. The first three are
 * the values of file_content. */
typedef enum file_role {
    ROLE_DATA,
    ROLE_POSITION_DELETES,
    ROLE_EQUALITY_DELETES,
    ROLE_MANIFEST,
    ROLE_MANIFEST_LIST,
    ROLE_STATISTICS,
    ROLE_METADATA,
    ROLE_COUNT,
} file_role;

/* It is called for one file at a time, perhaps more than once for the same. `size` is 0 where none is recorded. */
typedef serac_status reachable_visitor(void *argument, const char *location, file_role role, int64_t size,
                                       serac_error *error);

typedef struct reachable_walk {
    file_io *io;
    const table_metadata *metadata;
    reachable_visitor *visit;
    void *argument;
    bool ignore_missing; /* otherwise a manifest or a list that cannot be read fails the walk */
} reachable_walk;

/* The manifest lists and the statistics files of snapshots, and nothing below them. */
serac_status reachable_snapshot_files(const reachable_walk *walk, const snapshot_range *snapshots, serac_error *error);
/* Manifests, and the files that are live in them. The file of a DELETED entry is not visited. */
serac_status reachable_manifest_files(const reachable_walk *walk, const manifest_list *manifests, serac_error *error);
/* Both of those, for snapshots of the walk's metadata. */
serac_status reachable_from_snapshots(const reachable_walk *walk, const snapshot_range *snapshots, serac_error *error);
/* Everything: all snapshots, all statistics files, the metadata file, those in its log, and the version hint. */
serac_status reachable_from_table(const reachable_walk *walk, serac_error *error);

#endif
