/* Takes batches from one thread, and hands them on to the pool in stretches, so that they are partitioned and packed
 * while that thread makes the next. An input shorter than a stretch never leaves its thread. */
#ifndef SERAC_DATA_WRITE_BATCH_QUEUE_H
#define SERAC_DATA_WRITE_BATCH_QUEUE_H

#include "arrow/vector.h"
#include "base/context.h"

/* `position` is the number of the batch's stretch. */
typedef serac_status batch_taker(void *argument, vector *batch, uint64_t position, serac_error *error);

typedef struct batch_queue batch_queue;

/* With `in_order`, one stretch is taken at a time. */
serac_status batch_queue_new(serac_context *context, batch_taker *take, void *argument, bool in_order,
                             batch_queue **made, serac_error *error);
/* Retains the batch. A failure may be that of an earlier one. */
serac_status batch_queue_add(batch_queue *feed, vector *batch, serac_error *error);
/* Returns when every batch has been taken. */
serac_status batch_queue_finish(batch_queue *feed, serac_error *error);
/* Drops what no thread has started on. Accepts NULL. */
void batch_queue_free(batch_queue *feed);

#endif
