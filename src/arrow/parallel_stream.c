/* Runs many streams on the thread pool. A step takes one batch from one part. Workers take steps while the batches
 * that wait for the consumer fit the budget, and then return to the pool: none ever blocks. The consumer takes steps
 * too whenever it has nothing to give, so the stream also works with no workers at all.
 *
 * Steps that wait on the network, of which opening a remote part is one, go to workers of their own on the waiting
 * threads. So the others only compute, and always on the earliest part that has its bytes. */
#include "arrow/parallel_stream.h"

#include <pthread.h>

#include "arrow/select.h"
#include "base/memory.h"
#include "base/pool.h"

/* In order, all that later parts give must wait for the first, so threads stay busy only with room for whole parts. */
#define ORDERED_BYTES ((uint64_t)128 << 20)
#define UNORDERED_BYTES_FOR_EACH_THREAD ((uint64_t)4 << 20)

/* Of remote files: about what a thread decodes in the time of a few requests. */
#define FETCHED_BYTES_FOR_EACH_THREAD ((uint64_t)40 << 20)
/* Receiving takes the consumer's processor now and then, and the workers must not stop for that. */
#define REMOTE_BYTES_FOR_EACH_THREAD ((uint64_t)12 << 20)
#define MEMORY_FOR_EACH_OPEN_PART ((uint64_t)32 << 20)

typedef struct queued_batch {
    struct queued_batch *next;
    vector *batch;
    size_t bytes;
} queued_batch;

typedef struct batch_queue {
    queued_batch *first;
    queued_batch *last;
} batch_queue;

typedef struct stream_part {
    batch_stream *stream; /* NULL before its first step and after its last */
    batch_queue ready;
    uint64_t held_bytes;
    bool is_busy;
    bool is_finished;
} stream_part;

typedef struct stream_worker {
    pool_task task;
    struct parallel_stream *stream;
    bool waits;
    bool is_active; /* under the lock */
} stream_worker;

typedef struct parallel_stream {
    batch_stream base;
    serac_context *context;
    stream_parts source;
    uint64_t budget;
    uint64_t held_budget;
    size_t most_open;
    stream_worker *workers;
    size_t worker_count;
    uint64_t rows_given;

    pthread_mutex_t lock; /* guards all below */
    pthread_cond_t stepped;
    stream_part *parts;
    size_t head;    /* the first part that is not both finished and drained */
    size_t started; /* parts from this one on have had no step */
    size_t open_count;
    size_t busy_count;
    size_t woken[2]; /* workers that are yet to look for a step, by whether they wait */
    batch_queue unordered;
    uint64_t queued_bytes;
    uint64_t held_bytes;
    bool is_stopping;
    size_t failed_part; /* the lowest, or SIZE_MAX */
    serac_error failure;
} parallel_stream;

static batch_queue *queue_of(parallel_stream *stream, size_t index)
{
    return stream->source.unordered ? &stream->unordered : &stream->parts[index].ready;
}

/* ---- Choosing steps. All of these are called with the lock held, and of parts that are not busy. */

static bool step_waits(const parallel_stream *stream, const stream_part *part)
{
    return stream->source.is_remote && (!part->stream || part->stream->waits);
}

static uint64_t next_held_bytes(const parallel_stream *stream, const stream_part *part)
{
    const stream_parts *source = &stream->source;
    if (part->stream)
        return part->stream->held_bytes;
    return source->held_bytes ? source->held_bytes(source->argument, (size_t)(part - stream->parts)) : 0;
}

static uint64_t held_after_step(const parallel_stream *stream, const stream_part *part)
{
    return stream->held_bytes - part->held_bytes + next_held_bytes(stream, part);
}

/* The earliest part, after `skipped` others, that may take a step that `waits` or not; else SIZE_MAX. The head may
 * always give the batch that the consumer needs, and the first few parts may hold what they must. */
static size_t find_work(parallel_stream *stream, bool waits, size_t skipped)
{
    size_t end = stream->started + stream->most_open - stream->open_count;
    end = MIN(MIN(end, stream->source.count), stream->failed_part);
    if (stream->is_stopping)
        return SIZE_MAX;
    if (stream->queued_bytes >= stream->budget)
        end = stream->head < end && !queue_of(stream, stream->head)->first ? stream->head + 1 : 0;
    for (size_t index = stream->head, earlier = 0; index < end; earlier += !stream->parts[index++].is_finished) {
        const stream_part *part = &stream->parts[index];
        if (part->is_busy || part->is_finished)
            continue;
        bool fits = earlier <= context_threads(stream->context) || held_after_step(stream, part) <= stream->held_budget;
        if (fits && step_waits(stream, part) == waits) {
            if (skipped-- == 0)
                return index;
        } else if (index >= stream->started) {
            break; /* parts that have had no step are all alike */
        }
    }
    return SIZE_MAX;
}

static void run_worker(void *argument);

static void wake_workers(parallel_stream *stream)
{
    bool has_work[2] = {true, true};
    for (stream_worker *worker = stream->workers; worker < stream->workers + stream->worker_count; worker++) {
        bool waits = worker->waits;
        if (worker->is_active || !has_work[waits])
            continue;
        if (!(has_work[waits] = find_work(stream, waits, stream->woken[waits]) != SIZE_MAX))
            continue;
        worker->is_active = true;
        stream->woken[waits]++;
        pool_wait(&worker->task); /* its last run has only to return */
        worker->task = (pool_task){.run = run_worker, .argument = worker};
        (waits ? pool_submit_waiting : pool_submit)(stream->context, &worker->task);
    }
}

/* ---- Steps. */

/* Gives a batch, or only opens a remote part, or finds that the part has `ended`. */
static serac_status produce(parallel_stream *stream, size_t index, queued_batch **queued, bool *ended,
                            serac_error *error)
{
    stream_part *part = &stream->parts[index];
    vector *batch = NULL;
    TRY(context_check(stream->context, error));
    if (!part->stream) {
        TRY(stream->source.open(stream->source.argument, index, &part->stream, error));
        if (stream->source.is_remote)
            return SERAC_OK;
    }
    TRY(stream_next(part->stream, &batch, error));
    *ended = !batch;
    if (!batch || batch->length == 0) {
        vector_release(batch);
        return SERAC_OK;
    }
    if (!(*queued = memory_alloc(sizeof **queued))) {
        vector_release(batch);
        return fail_no_memory(error);
    }
    **queued = (queued_batch){NULL, batch, vector_memory(batch)};
    return SERAC_OK;
}

/* Called and returns with the lock held. */
static void take_step(parallel_stream *stream, size_t index)
{
    stream_part *part = &stream->parts[index];
    queued_batch *queued = NULL;
    bool ended = false;
    serac_error error;
    part->is_busy = true;
    stream->busy_count++;
    stream->open_count += index == stream->started;
    stream->started += index == stream->started;
    stream->held_bytes = held_after_step(stream, part);
    part->held_bytes = next_held_bytes(stream, part);
    /* Under a limit, the first batch may well be the only one. */
    if (!stream->source.has_limit || index > 0 || part->stream)
        wake_workers(stream);
    pthread_mutex_unlock(&stream->lock);
    serac_status status = produce(stream, index, &queued, &ended, &error);
    ended |= status != SERAC_OK;
    if (ended) {
        stream_close(part->stream);
        part->stream = NULL;
    }
    pthread_mutex_lock(&stream->lock);
    part->is_busy = false;
    part->is_finished = ended;
    stream->busy_count--;
    stream->open_count -= ended;
    stream->held_bytes -= ended ? part->held_bytes : 0;
    if (queued) {
        batch_queue *queue = queue_of(stream, index);
        *(queue->first ? &queue->last->next : &queue->first) = queued;
        queue->last = queued;
        stream->queued_bytes += queued->bytes;
    } else if (status != SERAC_OK && index < stream->failed_part) {
        stream->failed_part = index;
        stream->failure = error;
    }
    pthread_cond_signal(&stream->stepped);
}

static void run_worker(void *argument)
{
    stream_worker *worker = argument;
    parallel_stream *stream = worker->stream;
    pthread_mutex_lock(&stream->lock);
    stream->woken[worker->waits]--;
    for (size_t index = SIZE_MAX;;) {
        /* Staying with a part keeps its pages and dictionaries in this processor's cache. */
        bool can_stay = index < stream->failed_part && !stream->parts[index].is_finished && !stream->is_stopping &&
                        stream->queued_bytes < stream->budget && !worker->waits &&
                        !step_waits(stream, &stream->parts[index]);
        if (!can_stay && (index = find_work(stream, worker->waits, 0)) == SIZE_MAX)
            break;
        take_step(stream, index);
    }
    wake_workers(stream);
    worker->is_active = false;
    pthread_mutex_unlock(&stream->lock);
}

/* ---- The consumer. */

static vector *pop(parallel_stream *stream, batch_queue *queue)
{
    queued_batch *queued = queue->first;
    vector *batch = queued->batch;
    queue->first = queued->next;
    stream->queued_bytes -= queued->bytes;
    memory_free(queued);
    return batch;
}

/* Called and returns with the lock held. A failure is reported after the rows that come before it. */
static serac_status await_batch(parallel_stream *stream, vector **batch, serac_error *error)
{
    while (stream->head < stream->source.count) {
        batch_queue *queue = queue_of(stream, stream->head);
        if (queue->first) {
            *batch = pop(stream, queue);
            return SERAC_OK;
        }
        if (stream->head == stream->failed_part)
            return error_copy(error, &stream->failure);
        if (stream->parts[stream->head].is_finished) {
            stream->head++;
            continue;
        }
        size_t index = find_work(stream, false, 0);
        /* Nothing says that a woken worker will get a thread. */
        if (index == SIZE_MAX && stream->busy_count == 0)
            index = find_work(stream, true, 0);
        if (index != SIZE_MAX) {
            take_step(stream, index);
            continue;
        }
        wake_workers(stream);
        pthread_cond_wait(&stream->stepped, &stream->lock);
    }
    return SERAC_OK;
}

static serac_status next_batch(batch_stream *base, vector **batch, serac_error *error)
{
    parallel_stream *stream = (parallel_stream *)base;
    uint64_t wanted = stream->source.has_limit ? stream->source.limit - stream->rows_given : UINT64_MAX;
    vector *whole = NULL;
    if (!wanted)
        return SERAC_OK;
    TRY(context_check(stream->context, error));
    pthread_mutex_lock(&stream->lock);
    serac_status status = await_batch(stream, &whole, error);
    if (whole && whole->length >= wanted)
        stream->is_stopping = true;
    else if (whole)
        wake_workers(stream);
    size_t done = stream->head;
    pthread_mutex_unlock(&stream->lock);
    if (stream->source.activity)
        context_progress(stream->context, stream->source.activity, done, stream->source.count);
    if (!whole)
        return status;
    size_t length = (size_t)MIN(whole->length, wanted);
    stream->rows_given += length;
    status = vector_slice(whole, 0, length, batch, error);
    vector_release(whole);
    return status;
}

static void drain(parallel_stream *stream, batch_queue *queue)
{
    while (queue->first)
        vector_release(pop(stream, queue));
}

static void close_stream(batch_stream *base)
{
    parallel_stream *stream = (parallel_stream *)base;
    pthread_mutex_lock(&stream->lock);
    stream->is_stopping = true;
    pthread_mutex_unlock(&stream->lock);
    for (size_t i = 0; i < stream->worker_count; i++)
        pool_withdraw(&stream->workers[i].task);
    for (size_t i = stream->head; i < stream->started; i++) {
        drain(stream, &stream->parts[i].ready);
        stream_close(stream->parts[i].stream);
    }
    drain(stream, &stream->unordered);
    if (stream->source.close)
        stream->source.close(stream->source.argument);
    pthread_cond_destroy(&stream->stepped);
    pthread_mutex_destroy(&stream->lock);
    memory_free(stream->workers);
    memory_free(stream->parts);
    memory_free(stream);
}

serac_status parallel_stream_new(serac_context *context, const stream_parts *parts, batch_stream **stream,
                                 serac_error *error)
{
    size_t threads = context_threads(context);
    size_t computing = MIN(threads - 1, parts->count);
    size_t ahead = (size_t)MIN(pool_workers(context), context_memory(context) / MEMORY_FOR_EACH_OPEN_PART + 1);
    size_t waiting = parts->is_remote ? MIN(threads + ahead, parts->count) : 0;
    uint64_t share = parts->is_remote ? REMOTE_BYTES_FOR_EACH_THREAD : UNORDERED_BYTES_FOR_EACH_THREAD;
    uint64_t budget = parts->unordered || parts->count == 1 ? threads * share : ORDERED_BYTES;
    parallel_stream *made = memory_new(parallel_stream, 1);
    if (!made) {
        if (parts->close)
            parts->close(parts->argument);
        return fail_no_memory(error);
    }
    *made = (parallel_stream){.base = {parts->type, next_batch, close_stream},
                              .context = context,
                              .source = *parts,
                              .budget = MIN(budget, context_memory(context) / 8 + 1),
                              .held_budget = MIN(threads * FETCHED_BYTES_FOR_EACH_THREAD, context_memory(context) / 8),
                              .most_open = parts->is_remote ? waiting : parts->count,
                              .workers = memory_new(stream_worker, computing + waiting),
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .stepped = PTHREAD_COND_INITIALIZER,
                              .parts = memory_new(stream_part, parts->count),
                              .failed_part = SIZE_MAX};
    if (!made->workers || !made->parts) {
        close_stream(&made->base);
        return fail_no_memory(error);
    }
    made->worker_count = computing + waiting;
    for (size_t i = 0; i < made->worker_count; i++)
        made->workers[i] = (stream_worker){.stream = made, .waits = i >= computing};
    *stream = &made->base;
    return SERAC_OK;
}
