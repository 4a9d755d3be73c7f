/* The rows in the files that one snapshot removed and added. A row that was only moved to another file appears on both
 * sides. */
#ifndef SERAC_TABLE_READ_SNAPSHOT_DIFF_H
#define SERAC_TABLE_READ_SNAPSHOT_DIFF_H

#include "data/read/reader.h"

typedef enum diff_side {
    SIDE_REMOVED, /* rows of the parent */
    SIDE_ADDED,   /* rows of the snapshot */
} diff_side;

typedef struct snapshot_diff snapshot_diff;

/* The arguments must outlive the diff, and the diff its streams. Freeing accepts NULL. */
serac_status snapshot_diff_new(file_io *io, const table_metadata *metadata, const snapshot *snapshot,
                               const data_type *row_type, snapshot_diff **diff, serac_error *error);
void snapshot_diff_free(snapshot_diff *diff);

/* False when the side surely has no rows. */
bool snapshot_diff_may_have_rows(const snapshot_diff *diff, diff_side side);
/* A side may be read any number of times, and gives its rows in the same order each time. */
serac_status snapshot_diff_rows(snapshot_diff *diff, diff_side side, batch_stream **stream, serac_error *error);

#endif
