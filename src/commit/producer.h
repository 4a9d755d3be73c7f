/* Turns a snapshot_change into a snapshot on top of any version of the table, as often as a commit is retried. The
 * manifests of its added files are written once. */
#ifndef SERAC_COMMIT_PRODUCER_H
#define SERAC_COMMIT_PRODUCER_H

#include "commit/snapshot_change.h"
#include "io/io.h"
#include "metadata/changes.h"

typedef struct snapshot_producer snapshot_producer;

typedef enum commit_outcome {
    OUTCOME_NOT_COMMITTED,
    OUTCOME_COMMITTED, /* as its last attempt made it */
    OUTCOME_UNKNOWN,
} commit_outcome;

/* `pending` is `committed` with the steps of the transaction so far. `io` must outlive the producer. On failure, what
 * the change owns is deleted. */
serac_status producer_new(file_io *io, const table_metadata *committed, const table_metadata *pending,
                          const snapshot_change *change, snapshot_producer **producer, serac_error *error);
/* Deletes the files that the outcome shows to be of no use. */
void producer_free(snapshot_producer *producer, commit_outcome outcome);

int64_t producer_snapshot_id(const snapshot_producer *producer);
/* Its own copy, whose added files it may delete. */
snapshot_change *producer_change(snapshot_producer *producer);

/* A metadata_action, whose argument is the producer: validates, writes a manifest list, and adds the snapshot. The
 * updates last until the next attempt. */
serac_status producer_attempt(void *argument, arena *arena, const table_metadata *base, metadata_changes *changes,
                              serac_error *error);

/* The snapshot that a write to `branch` builds on: NULL when there is none, and main's when the branch is new. */
serac_status branch_head(const table_metadata *metadata, const char *branch, const snapshot **head, serac_error *error);

#endif
