/* Which snapshots and refs expire, by the spec's retention policy. It reads no file. */
#ifndef SERAC_TABLE_MAINTENANCE_CLEANUP_RETENTION_H
#define SERAC_TABLE_MAINTENANCE_CLEANUP_RETENTION_H

#include "metadata/changes.h"
#include "scan/incremental.h"

/* A zeroed policy follows the table's history.expire.* properties. A branch's own settings override both. */
typedef struct retention_policy {
    bool has_older_than;
    int64_t older_than_ms;
    int64_t retain_last;  /* or 0 */
    id_list snapshot_ids; /* expire as well, whatever their age; one that a ref names is refused */
    /* A snapshot's age counts from when it stopped being a branch's head, and not from when it was made. */
    bool ages_from_replacement;
    id_list lately_named; /* by refs that are gone or have moved: these stay too */
} retention_policy;

typedef struct retention {
    snapshot_range expired;
    snapshot_range retained;
    string_list expired_refs;
    int64_t older_than_ms; /* the table's cutoff */
} retention;

/* The result is in `arena` and refers to `metadata`. */
serac_status retention_decide(arena *arena, const table_metadata *metadata, const retention_policy *policy,
                              int64_t now_ms, retention *result, serac_error *error);

#endif
