/* Sorts more rows than fit in memory, on every thread. A sample gives keys that cut the rows into ranges of a size
 * that does fit; the rows are dealt into those, spilling as they must; and each range is then sorted alone. Long rows
 * allow only a small sample, and a range that turns out too large is cut again in the same way. */
#include "base/memory.h"
#include "base/pool.h"
#include "data/write/buffer/thread_buffer.h"
#include "data/write/encode_jobs.h"

/* Ranges this small are sorted and gathered within the cache. */
#define CACHED_RANGE_BYTES (6 << 20)
#define DIRECT_SORT_BYTES (32 << 20)
/* With more ranges than this, each piece would be too short; they then grow as far as memory allows. */
#define MANY_RANGES 1024
#define SAMPLES_PER_RANGE 32
#define FEWEST_SAMPLES_PER_RANGE 2
/* A sample may always have this many rows, and this many bytes. */
#define FEWEST_SAMPLES 8
#define SMALL_SAMPLE_BYTES (8 << 20)
/* What sorting needs for each row and each column, beyond the packed size. */
#define SORTING_ROW_BYTES 64
#define UNPACKED_COLUMN_BYTES 6
/* Batches that one thread deals in a row. */
#define BATCHES_PER_TASK 16

typedef struct dealer {
    thread_buffer waiting;
    piece_reader reader;
    sort_keys keys;
    buffer ranges; /* uint32_t, for each row of a batch */
} dealer;

typedef struct large_sort {
    const encode_request *request;
    const row_run *run;
    row_order order;
    key_splitters splitters;
    arena arena;
    LIST(size_t) task_starts; /* among the pieces, and then their end */
    dealer *dealers;
    size_t dealer_count;
    piece_list *ranges;
    size_t range_count;
    size_t row_count;
} large_sort;

static size_t sorting_memory(const row_store *store, piece_totals run)
{
    return run.size + run.row_count * (SORTING_ROW_BYTES + store->packer.column_count * UNPACKED_COLUMN_BYTES);
}

bool encode_can_sort(const row_store *store, piece_totals run)
{
    return sorting_memory(store, run) <= MIN(DIRECT_SORT_BYTES, row_store_working_memory(store));
}

/* How many of the rows fit in `bytes`. */
static size_t rows_within(const row_store *store, piece_totals run, size_t bytes)
{
    return run.row_count / (sorting_memory(store, run) / (bytes + 1) + 1);
}

/* While it is taken, the other threads need no memory. */
static size_t largest_sample(const row_store *store, piece_totals run)
{
    size_t bytes = MAX(row_store_working_memory(store) * context_threads(store->context), SMALL_SAMPLE_BYTES);
    return MAX(rows_within(store, run, bytes), FEWEST_SAMPLES);
}

static size_t count_ranges(const row_store *store, piece_totals run)
{
    size_t needed = sorting_memory(store, run);
    size_t fewest = needed / (row_store_working_memory(store) / 2 + 1);
    size_t most = MIN(run.row_count, largest_sample(store, run) / FEWEST_SAMPLES_PER_RANGE);
    return MIN(MAX(fewest, MIN(needed / CACHED_RANGE_BYTES, MANY_RANGES)) + 1, most);
}

static serac_status choose_splitters(large_sort *sort, piece_totals totals, serac_error *error)
{
    row_store *store = sort->request->store;
    size_t affordable = rows_within(store, totals, row_store_working_memory(store));
    size_t wanted = MAX(sort->range_count * SAMPLES_PER_RANGE, MIN(ROW_ORDER_SAMPLE, affordable));
    wanted = MIN(wanted, largest_sample(store, totals));
    vector *sample;
    TRY(pieces_sample(store, sort->run->pieces, sort->run->piece_count, wanted, &sample, error));
    sort_keys *keys = &sort->dealers[0].keys;
    serac_status status = sort->order.ranks ? SERAC_OK : row_order_fit(&sort->order, sample, error);
    if (status == SERAC_OK)
        status = row_order_keys(&sort->order, sample, keys, error);
    vector_release(sample);
    TRY(status);
    return key_splitters_choose(&sort->splitters, keys, sort->range_count - 1, error);
}

/* A key that equals splitters may go on either side of each, so a very common key is spread over several ranges. */
static uint32_t range_of_key(const key_splitters *splitters, slice key, size_t row)
{
    size_t first = key_splitters_rank(splitters, key, false);
    if (first + 1 >= splitters->count || !slice_equal(splitters->keys[first + 1], key))
        return (uint32_t)first;
    return (uint32_t)(first + 1 + row % (key_splitters_rank(splitters, key, true) - first - 1));
}

static serac_status deal_batch(const large_sort *sort, dealer *self, vector *batch, size_t task, serac_error *error)
{
    TRY(row_order_keys(&sort->order, batch, &self->keys, error));
    self->ranges.size = 0;
    uint32_t *ranges = buffer_extend(&self->ranges, batch->length * sizeof *ranges);
    TRY_ALLOC(ranges, error);
    for (size_t row = 0; row < batch->length; row++)
        ranges[row] = range_of_key(&sort->splitters, sort_key(&self->keys, row), task + row);
    TRY(thread_buffer_add(&self->waiting, batch, ranges, task, error));
    return thread_buffer_is_full(&self->waiting) ? thread_buffer_spill(&self->waiting, error) : SERAC_OK;
}

static serac_status deal_task(void *argument, size_t task, size_t worker, serac_error *error)
{
    const large_sort *sort = argument;
    dealer *self = &sort->dealers[worker];
    for (size_t at = sort->task_starts.items[task], end = sort->task_starts.items[task + 1]; at < end;) {
        size_t count = pieces_in_batch(sort->run->pieces + at, end - at);
        vector *batch;
        TRY(pieces_read(sort->request->store, &self->reader, sort->run->pieces + at, count, &batch, error));
        pieces_release(sort->request->store, sort->run->pieces + at, count);
        serac_status status = deal_batch(sort, self, batch, task, error);
        vector_release(batch);
        TRY(status);
        at += count;
    }
    return thread_buffer_pack(&self->waiting, error);
}

static serac_status deal(large_sort *sort, serac_error *error)
{
    const row_run *run = sort->run;
    for (size_t at = 0, batch = 0; at < run->piece_count; batch++) {
        if (batch % BATCHES_PER_TASK == 0)
            TRY_ALLOC(list_push(&sort->arena, &sort->task_starts, at), error);
        at += pieces_in_batch(run->pieces + at, run->piece_count - at);
    }
    TRY_ALLOC(list_push(&sort->arena, &sort->task_starts, run->piece_count), error);
    return pool_for(sort->request->store->context, sort->task_starts.count - 1, deal_task, sort, error);
}

/* A range that has all of the rows would only be cut in the same way again. */
static bool must_be_cut(const large_sort *sort, piece_totals range)
{
    const row_store *store = sort->request->store;
    return range.row_count > FEWEST_SAMPLES && range.row_count < sort->row_count &&
           sorting_memory(store, range) > MAX(row_store_working_memory(store), 2 * CACHED_RANGE_BYTES);
}

static void free_dealer(dealer *self)
{
    thread_buffer_free(&self->waiting);
    piece_reader_free(&self->reader);
    sort_keys_free(&self->keys);
    buffer_free(&self->ranges);
    *self = (dealer){self->waiting};
}

/* Rows that did not all fit give up the rest of their memory too, for the work on each range. */
static serac_status gather_ranges(large_sort *sort, serac_error *error)
{
    bool spill_all = sort->request->store->spill != NULL;
    for (dealer *self = sort->dealers; self < sort->dealers + sort->dealer_count; self++) {
        if (spill_all)
            TRY(thread_buffer_spill(&self->waiting, error));
        for (size_t range = 0; range < sort->range_count; range++)
            TRY(thread_buffer_take(&self->waiting, range, &sort->ranges[range], error));
        if (spill_all)
            free_dealer(self);
    }
    key_splitters_free(&sort->splitters);
    sort->splitters = (key_splitters){0};
    return SERAC_OK;
}

static serac_status encode_ranges(large_sort *sort, serac_error *error)
{
    row_run *runs = arena_new(&sort->arena, row_run, sort->range_count);
    TRY_ALLOC(runs, error);
    encode_request request = *sort->request;
    request.order = &sort->order;
    request.close_files = false;
    size_t encoded = 0;
    for (size_t range = 0; range < sort->range_count; range++) {
        piece_list *pieces = &sort->ranges[range];
        pieces_sort_by_arrival(pieces);
        runs[range] = (row_run){sort->run->files, pieces->items, pieces->count};
        if (!must_be_cut(sort, pieces_total(pieces->items, pieces->count)))
            continue;
        TRY(encode_runs(&request, runs + encoded, range - encoded, error));
        TRY(encode_large_sorted_run(&request, &runs[range], error));
        encoded = range + 1;
    }
    TRY(encode_runs(&request, runs + encoded, sort->range_count - encoded, error));
    return sort->request->close_files ? file_series_close(&sort->run->files->series, error) : SERAC_OK;
}

static serac_status sort_and_encode(large_sort *sort, serac_error *error)
{
    row_store *store = sort->request->store;
    piece_totals totals = pieces_total(sort->run->pieces, sort->run->piece_count);
    size_t range_count = count_ranges(store, totals);
    sort->dealers = arena_new(&sort->arena, dealer, context_threads(store->context));
    sort->ranges = arena_new(&sort->arena, piece_list, range_count);
    TRY_ALLOC(sort->dealers && sort->ranges, error);
    sort->dealer_count = context_threads(store->context);
    sort->range_count = range_count;
    sort->row_count = totals.row_count;
    for (size_t i = 0; i < sort->dealer_count; i++)
        sort->dealers[i].waiting.store = store;
    TRY(choose_splitters(sort, totals, error));
    TRY(deal(sort, error));
    TRY(gather_ranges(sort, error));
    return encode_ranges(sort, error);
}

serac_status encode_large_sorted_run(const encode_request *request, const row_run *run, serac_error *error)
{
    large_sort sort = {request, run, *request->order};
    serac_status status = sort_and_encode(&sort, error);
    for (size_t i = 0; i < sort.dealer_count; i++)
        free_dealer(&sort.dealers[i]);
    for (size_t i = 0; i < sort.range_count; i++)
        memory_free(sort.ranges[i].items);
    key_splitters_free(&sort.splitters);
    if (!request->order->ranks)
        row_order_unfit(&sort.order);
    arena_free(&sort.arena);
    return status;
}
