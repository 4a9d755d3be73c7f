#include "data/write/batch_queue.h"

#include "base/list.h"
#include "base/memory.h"
#include "base/pool.h"

#define STRETCH_BYTES ((uint64_t)8 << 20)
/* All stretches together stay within this share of the memory budget. */
#define BUDGET_SHARES 8

typedef struct stretch {
    pool_task task;
    const batch_queue *feed;
    LIST(vector *) batches;
    uint64_t position;
    serac_status status;
    serac_error error;
} stretch;

/* The stretches are a ring, in which the one after `filling` is the oldest. */
struct batch_queue {
    serac_context *context;
    batch_taker *take;
    void *argument;
    bool in_order;
    uint64_t filling;
    uint64_t filled_bytes;
    size_t count;
    stretch stretches[];
};

static stretch *stretch_after(batch_queue *feed, size_t steps)
{
    return &feed->stretches[(feed->filling + steps) % feed->count];
}

static void take_stretch(void *argument)
{
    stretch *own = argument;
    for (size_t i = 0; i < own->batches.count; i++) {
        if (own->status == SERAC_OK)
            own->status = own->feed->take(own->feed->argument, own->batches.items[i], own->position, &own->error);
        vector_release(own->batches.items[i]);
    }
    own->batches.count = 0;
}

serac_status batch_queue_new(serac_context *context, batch_taker *take, void *argument, bool in_order,
                             batch_queue **made, serac_error *error)
{
    size_t count = in_order ? 2 : context_threads(context) + 1;
    batch_queue *feed = memory_zeroed(1, sizeof *feed + count * sizeof(stretch));
    TRY_ALLOC(*made = feed, error);
    *feed = (batch_queue){context, take, argument, in_order, .count = count};
    for (stretch *each = feed->stretches; each < feed->stretches + count; each++)
        *each = (stretch){{take_stretch, each}, feed};
    return SERAC_OK;
}

/* While a worker has the stretch, this thread takes later ones that none has started. */
static serac_status await_stretch(batch_queue *feed, size_t steps, serac_error *error)
{
    stretch *awaited = stretch_after(feed, steps);
    for (size_t later = steps; later < feed->count && !pool_is_done(&awaited->task); later++)
        pool_help(&stretch_after(feed, later)->task);
    pool_wait(&awaited->task);
    return awaited->status == SERAC_OK ? SERAC_OK : error_copy(error, &awaited->error);
}

serac_status batch_queue_add(batch_queue *feed, vector *batch, serac_error *error)
{
    stretch *own = stretch_after(feed, 0);
    TRY_ALLOC(list_push(NULL, &own->batches, batch), error);
    own->position = feed->filling;
    feed->filled_bytes += vector_memory(vector_retain(batch)) + batch->child_count * sizeof(vector);
    if (feed->filled_bytes < MIN(STRETCH_BYTES, context_memory(feed->context) / BUDGET_SHARES / feed->count))
        return SERAC_OK;
    if (feed->in_order)
        TRY(await_stretch(feed, 1, error));
    pool_submit(feed->context, &own->task);
    feed->filling++;
    feed->filled_bytes = 0;
    return await_stretch(feed, 0, error);
}

serac_status batch_queue_finish(batch_queue *feed, serac_error *error)
{
    for (size_t steps = 1; steps < feed->count; steps++)
        TRY(await_stretch(feed, steps, error));
    take_stretch(stretch_after(feed, 0));
    return await_stretch(feed, 0, error);
}

void batch_queue_free(batch_queue *feed)
{
    for (size_t i = 0; feed && i < feed->count; i++) {
        stretch *each = &feed->stretches[i];
        pool_withdraw(&each->task);
        for (size_t k = 0; k < each->batches.count; k++)
            vector_release(each->batches.items[k]);
        memory_free((void *)each->batches.items);
    }
    memory_free(feed);
}
