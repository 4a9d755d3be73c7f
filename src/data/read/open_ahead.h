/* Opens numbered streams in advance on the pool's waiting threads, so that they are ready when the consumer's threads
 * take them in order. It is for a consumer that has its own threads, and so cannot use arrow/parallel_stream.h. */
#ifndef SERAC_DATA_READ_OPEN_AHEAD_H
#define SERAC_DATA_READ_OPEN_AHEAD_H

#include "arrow/parallel_stream.h"

typedef struct open_ahead open_ahead;

/* Uses `count`, `open`, `held_bytes` and `argument` of the parts. Nothing is opened yet. */
serac_status open_ahead_new(serac_context *context, const stream_parts *parts, open_ahead **ahead, serac_error *error);
/* Hands out one part. Each part may be taken only once. Several threads may call this at the same time. */
serac_status open_ahead_take(open_ahead *ahead, size_t index, batch_stream **stream, serac_error *error);
/* Closes the parts that were not taken. Accepts NULL. */
void open_ahead_free(open_ahead *ahead);

#endif
