/* How table metadata is stored in memory, for the parser and for apply. For this layer only.
 *
 * Schemas, specs, sort orders, snapshots and statistics are often added and seldom removed. So a version points to
 * those of its base, and stores only its own additions, in a new link of a chain of arenas. A commit that removes any
 * of them starts a new chain with copies of what is left, so that a process that commits forever does not keep
 * growing. */
#ifndef SERAC_METADATA_TABLE_STORAGE_H
#define SERAC_METADATA_TABLE_STORAGE_H

#include "metadata/table_metadata.h"

typedef struct shared_arena {
    atomic_int references;
    arena arena;
    struct shared_arena *older;
} shared_arena;

/* Empty metadata with one reference and no chain; NULL when memory ran out. */
table_metadata *table_metadata_new(void);
/* A copy of `base` with no metadata location, which shares its chain. */
serac_status table_metadata_fork(const table_metadata *base, table_metadata **copy, serac_error *error);
/* The arena of the link that belongs to `metadata` alone, which is added when first needed; NULL when memory ran
 * out. */
arena *table_metadata_own_link(table_metadata *metadata);
/* Moves all that is still referred to into a new chain. `snapshots` and `snapshots_by_id` must hold the same. */
serac_status table_metadata_compact(table_metadata *metadata, serac_error *error);

/* Makes `snapshots_by_id` from `snapshots`. */
serac_status table_metadata_index_snapshots(table_metadata *metadata, serac_error *error);
/* Where a snapshot with this id is, or would go, in `snapshots_by_id`. */
size_t table_metadata_snapshot_position(const table_metadata *metadata, int64_t id);
/* Refuses snapshots that share an id or are their own ancestors. */
serac_status table_metadata_check_lineage(const table_metadata *metadata, serac_error *error);

#endif
