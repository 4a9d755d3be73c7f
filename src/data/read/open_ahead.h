/* Opens numbered streams on the waiting threads, before the threads that take them in order come to them. It is for a
 * consumer with threads of its own, which arrow/parallel_stream.h cannot serve. */
#ifndef SERAC_DATA_READ_OPEN_AHEAD_H
#define SERAC_DATA_READ_OPEN_AHEAD_H

#include "arrow/parallel_stream.h"

typedef struct open_ahead open_ahead;

/* Uses `count`, `open`, `held_bytes` and `argument` of the parts. Nothing is opened yet. */
serac_status open_ahead_new(serac_context *context, const stream_parts *parts, open_ahead **ahead, serac_error *error);
/* Gives a part, at most once. Threads may call it at once. */
serac_status open_ahead_take(open_ahead *ahead, size_t index, batch_stream **stream, serac_error *error);
/* Closes the parts that were not taken. Accepts NULL. */
void open_ahead_free(open_ahead *ahead);

#endif
