/* A stream that can be read again from its start, so that a write which loses a conflict can be done again. */
#ifndef SERAC_TABLE_WRITE_REPLAY_H
#define SERAC_TABLE_WRITE_REPLAY_H

#include "arrow/stream.h"
#include "table/table.h"

typedef serac_status stream_write(void *argument, batch_stream *rows, serac_error *error);

/* Like table_rerun_on_conflict(), for a write of `rows`, which the caller still closes. Their batches are kept in
 * memory for another attempt. Once they exceed an eighth of the memory budget they are released, and a conflict is
 * final. */
serac_status table_write_with_replay(serac_table *table, batch_stream *rows, stream_write *write, void *argument,
                                     serac_error *error);

#endif
