/* Ranges of a table's history. */
#ifndef SERAC_SCAN_INCREMENTAL_H
#define SERAC_SCAN_INCREMENTAL_H

#include "manifest/manifest_list.h"

typedef LIST(const snapshot *) snapshot_range;

/* The ancestors of `last` that came after the snapshot `after_id`, oldest first and with `last` itself. `after_id` may
 * have expired, as long as its child has not; SNAPSHOT_NONE takes every ancestor that is left. Any other id is
 * SERAC_INVALID. */
serac_status snapshots_between(arena *arena, const table_metadata *metadata, int64_t after_id, const snapshot *last,
                               snapshot_range *range, serac_error *error);

/* Appends the data manifests that the `append` snapshots of a range wrote. The ADDED entries in them whose snapshot is
 * the manifest's own are the appended files. */
serac_status appended_manifests(arena *arena, file_io *io, const snapshot_range *range, manifest_list *manifests,
                                serac_error *error);

#endif
