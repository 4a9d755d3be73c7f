#include "data/read/open_ahead.h"

#include <pthread.h>

#include "base/memory.h"
#include "base/pool.h"

#define MEMORY_SHARE 8

typedef struct opening {
    pool_task task;
    const stream_parts *parts;
    size_t index;
    batch_stream *stream;
    serac_status status;
    serac_error error;
} opening;

struct open_ahead {
    serac_context *context;
    stream_parts parts;
    pthread_mutex_t lock; /* over what follows */
    opening **openings;   /* of each part, from when it is started until it is taken */
    size_t next;          /* to start */
    uint64_t held_bytes;
};

serac_status open_ahead_new(serac_context *context, const stream_parts *parts, open_ahead **ahead, serac_error *error)
{
    open_ahead *made = memory_new(open_ahead, 1);
    opening **openings = memory_new(opening *, parts->count);
    if (!made || !openings) {
        memory_free(made);
        memory_free((void *)openings);
        return fail_no_memory(error);
    }
    *made = (open_ahead){context, *parts, PTHREAD_MUTEX_INITIALIZER, openings};
    *ahead = made;
    return SERAC_OK;
}

static void run_opening(void *argument)
{
    opening *self = argument;
    self->status = self->parts->open(self->parts->argument, self->index, &self->stream, &self->error);
}

/* The distance grows with the parts that were taken, so that a query which wants only a few rows opens little. */
static void start_after(open_ahead *ahead, size_t index)
{
    const stream_parts *parts = &ahead->parts;
    size_t end = MIN(index + 1 + MIN(2 * index, pool_workers(ahead->context)), parts->count);
    for (ahead->next = MAX(ahead->next, index + 1); ahead->next < end; ahead->next++) {
        uint64_t held_bytes = ahead->held_bytes + parts->held_bytes(parts->argument, ahead->next);
        opening *made = held_bytes <= context_memory(ahead->context) / MEMORY_SHARE ? memory_new(opening, 1) : NULL;
        if (!made)
            return;
        *made = (opening){{run_opening, made}, parts, ahead->next};
        ahead->openings[ahead->next] = made;
        ahead->held_bytes = held_bytes;
        pool_submit_waiting(ahead->context, &made->task);
    }
}

serac_status open_ahead_take(open_ahead *ahead, size_t index, batch_stream **stream, serac_error *error)
{
    const stream_parts *parts = &ahead->parts;
    pthread_mutex_lock(&ahead->lock);
    opening *started = ahead->openings[index];
    ahead->openings[index] = NULL;
    if (started)
        ahead->held_bytes -= parts->held_bytes(parts->argument, index);
    start_after(ahead, index);
    pthread_mutex_unlock(&ahead->lock);
    if (!started)
        return parts->open(parts->argument, index, stream, error);
    pool_wait(&started->task);
    *stream = started->stream;
    serac_status status = started->status == SERAC_OK ? SERAC_OK : error_copy(error, &started->error);
    memory_free(started);
    return status;
}

void open_ahead_free(open_ahead *ahead)
{
    if (!ahead)
        return;
    for (size_t i = ahead->next; i-- > 0;) {
        if (!ahead->openings[i])
            continue;
        pool_withdraw(&ahead->openings[i]->task);
        stream_close(ahead->openings[i]->stream);
        memory_free(ahead->openings[i]);
    }
    pthread_mutex_destroy(&ahead->lock);
    memory_free((void *)ahead->openings);
    memory_free(ahead);
}
