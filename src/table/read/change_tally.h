/* Counts how often each row was removed and added, to tell real changes from rows that were only carried over, and
 * updates from deletes and inserts. Rows are known by a 128-bit hash. The hashes are dealt into shares, which spill
 * past the memory budget and are counted one at a time. What stays is the set of the rows that are changes. */
#ifndef SERAC_TABLE_READ_CHANGE_TALLY_H
#define SERAC_TABLE_READ_CHANGE_TALLY_H

#include "data/write/buffer/row_shares.h"
#include "table/read/snapshot_diff.h"
#include "types/schema.h"

typedef enum change_type {
    CHANGE_DELETE,
    CHANGE_INSERT,
    CHANGE_UPDATE_BEFORE,
    CHANGE_UPDATE_AFTER,
} change_type;

/* The rows of one side, which are numbered in the order in which they come. */
typedef struct tallied_side {
    int64_t added_count;
    int64_t taken_count;
    deletion_vector *changes;
    deletion_vector *updates;   /* of those */
    deletion_vector *ambiguous; /* of those: the updates whose identifier several rows have */
} tallied_side;

/* Set the members before `hashes`, and zero the rest. */
typedef struct change_tally {
    serac_context *context;
    const data_type *row_type;
    const schema_column *const *identifiers; /* none when updates are not wanted */
    size_t identifier_count;
    row_shares *hashes;
    tallied_side sides[2];
    buffer spelling;
    arena scratch;
} change_tally;

/* Forgets all rows, and leaves the tally ready. */
void change_tally_clear(change_tally *tally);

/* Counts a batch of one side of the snapshot at `ordinal`. Snapshots come in order, and their removed rows first. */
serac_status change_tally_add(change_tally *tally, const vector *batch, diff_side side, int32_t ordinal,
                              serac_error *error);
/* Finds the changes, once all batches are counted. */
serac_status change_tally_finish(change_tally *tally, serac_error *error);

bool change_tally_has_changes(const change_tally *tally, diff_side side);
/* Given the rows of a side again, in the same order, lists those that are real changes, with their change_type. */
serac_status change_tally_take(change_tally *tally, const vector *batch, diff_side side, uint32_t *rows,
                               uint32_t *types, size_t *count, serac_error *error);

#endif
