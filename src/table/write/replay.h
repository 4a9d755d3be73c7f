/* A stream that can be read again from its start, so that a write which loses a conflict can be done again. */
#ifndef SERAC_TABLE_WRITE_REPLAY_H
#define SERAC_TABLE_WRITE_REPLAY_H

#include "arrow/stream.h"
#include "table/table.h"

typedef serac_status stream_write(void *argument, batch_stream *rows, serac_error *error);

/* table_rerun_on_conflict() for a write of `rows`, which the caller still closes. Their batches are kept meanwhile.
 * Once those outgrow an eighth of the memory budget they are let go, and a conflict is final. */
serac_status table_write_with_replay(serac_table *table, batch_stream *rows, stream_write *write, void *argument,
                                     serac_error *error);

#endif
