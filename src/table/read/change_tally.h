/* Counts how often each row was removed and added, to tell real changes from rows that were only carried over, and
 * updates from deletes and inserts. Rows are known by a 128-bit hash. To fit a memory budget, a tally can take one
 * share of all rows and ignore the rest. */
#ifndef SERAC_TABLE_READ_CHANGE_TALLY_H
#define SERAC_TABLE_READ_CHANGE_TALLY_H

#include "arrow/vector.h"
#include "base/hash_map.h"
#include "table/read/snapshot_diff.h"
#include "types/schema.h"

typedef enum change_type {
    CHANGE_DELETE,
    CHANGE_INSERT,
    CHANGE_UPDATE_BEFORE,
    CHANGE_UPDATE_AFTER,
} change_type;

/* Set the members before `rows`, and zero the rest. */
typedef struct change_tally {
    const data_type *row_type;
    const schema_column *const *identifiers; /* none when updates are not wanted */
    size_t identifier_count;
    uint64_t share;
    uint64_t share_count;
    hash_map rows;
    hash_map keys;
    buffer spelling;
    arena counts;
    arena scratch;
} change_tally;

/* Forgets all rows, and leaves the tally ready. */
void change_tally_clear(change_tally *tally);
uint64_t change_tally_memory(const change_tally *tally);

/* Counts a batch of one side of the snapshot at `ordinal`. Snapshots come in order, and their removed rows first. */
serac_status change_tally_add(change_tally *tally, const vector *batch, diff_side side, int32_t ordinal,
                              serac_error *error);

/* Given the same batches again, lists the rows of each that are real changes, with their change_type. */
serac_status change_tally_take(change_tally *tally, const vector *batch, diff_side side, int32_t ordinal,
                               uint32_t *rows, uint32_t *types, size_t *count, serac_error *error);

#endif
