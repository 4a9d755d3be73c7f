/* A queue that takes batches from one thread and hands them to the pool, so that they are partitioned and packed while
 * that thread produces more. Consecutive batches are handed over together, as a "stretch". An input shorter than one
 * stretch is processed on the producer's thread. */
#ifndef SERAC_DATA_WRITE_BATCH_QUEUE_H
#define SERAC_DATA_WRITE_BATCH_QUEUE_H

#include "arrow/vector.h"
#include "base/context.h"

/* `position` is the number of the batch's stretch. */
typedef serac_status batch_taker(void *argument, vector *batch, uint64_t position, serac_error *error);

typedef struct batch_queue batch_queue;

/* With `in_order`, stretches are processed one at a time. */
serac_status batch_queue_new(serac_context *context, batch_taker *take, void *argument, bool in_order,
                             batch_queue **made, serac_error *error);
/* Retains the batch. A failure that it returns may come from an earlier batch. */
serac_status batch_queue_add(batch_queue *feed, vector *batch, serac_error *error);
/* Returns when every batch has been taken. */
serac_status batch_queue_finish(batch_queue *feed, serac_error *error);
/* Drops what no thread has started on. Accepts NULL. */
void batch_queue_free(batch_queue *feed);

#endif
