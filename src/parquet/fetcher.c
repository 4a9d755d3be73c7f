/* Gets bytes of a Parquet file, from its tail, from ranges fetched ahead, or by reading now. */
#include "parquet/fetcher.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/large_pages.h"
#include "base/memory.h"
#include "base/spare_blocks.h"

/* Ranges this close are joined: the bytes between them cost less than a request. */
#define COALESCED_GAP ((int64_t)64 << 10)
#define REQUEST_BYTES ((int64_t)FETCHER_REQUEST_BYTES)

typedef struct fetched_range {
    read_window window;
    read_batch *pending;
    bool failed;
    bool is_borrowed; /* its bytes are a spare block */
    read_range requests[];
} fetched_range;

static bool window_holds(const read_window *window, parquet_extent range, slice *bytes)
{
    int64_t end = window->offset + (int64_t)window->bytes.size;
    if (!window->bytes.data || range.offset < window->offset || range.offset + range.size > end)
        return false;
    *bytes = slice_of(window->bytes.data + (range.offset - window->offset), (size_t)(end - range.offset));
    return true;
}

static bool tail_holds(const parquet_file *file, parquet_extent range, slice *bytes)
{
    return window_holds(&(read_window){file->size - (int64_t)file->tail.size, file->tail}, range, bytes);
}

static fetched_range *find_fetched(const fetcher *source, parquet_extent range, slice *bytes)
{
    for (size_t i = source->fetched.count; i-- > 0;)
        if (!source->fetched.items[i]->failed && window_holds(&source->fetched.items[i]->window, range, bytes))
            return source->fetched.items[i];
    return NULL;
}

bool fetcher_lacks(const fetcher *source, parquet_extent range)
{
    slice bytes;
    return input_is_remote(source->file->input) && range.size > 0 && !tail_holds(source->file, range, &bytes) &&
           !find_fetched(source, range, &bytes);
}

bool fetcher_want(fetcher *source, parquet_extent range)
{
    if (!fetcher_lacks(source, range))
        return true;
    source->wanted_bytes += (uint64_t)range.size;
    return list_push(NULL, &source->wanted, range);
}

static serac_status submit_range(fetcher *source, parquet_extent range, serac_error *error)
{
    size_t count = (size_t)((range.size + REQUEST_BYTES - 1) / REQUEST_BYTES);
    TRY_ALLOC(list_reserve(NULL, &source->fetched, 1), error);
    serac_context *context = source->file->context;
    if (!context_reserve(context, (uint64_t)range.size))
        return SERAC_OK;
    fetched_range *fetched = memory_zeroed(1, sizeof *fetched + count * sizeof(read_range));
    if (!fetched || spare_block_borrow(context, (size_t)range.size, &fetched->window.bytes, error) != SERAC_OK) {
        context_unreserve(context, (uint64_t)range.size);
        memory_free(fetched);
        return fail_no_memory(error);
    }
    uint8_t *data = fetched->window.bytes.data;
    source->fetched.items[source->fetched.count++] = fetched;
    fetched->window.offset = range.offset;
    fetched->is_borrowed = true;
    for (size_t i = 0; i < count; i++) {
        int64_t start = (int64_t)i * REQUEST_BYTES;
        fetched->requests[i] =
            (read_range){range.offset + start, (size_t)MIN(REQUEST_BYTES, range.size - start), data + start};
    }
    read_batch *batch = NULL;
    serac_status status = input_submit(source->file->input, fetched->requests, count, &batch, error);
    fetched->failed = status != SERAC_OK;
    fetched->pending = fetched->failed ? NULL : batch;
    return status;
}

static int compare_offsets(const void *a, const void *b)
{
    int64_t left = ((const parquet_extent *)a)->offset;
    int64_t right = ((const parquet_extent *)b)->offset;
    return (left > right) - (left < right);
}

serac_status fetcher_submit(fetcher *source, serac_error *error)
{
    parquet_extent *wanted = source->wanted.items;
    size_t count = source->wanted.count;
    if (!count)
        return SERAC_OK;
    source->wanted.count = 0;
    qsort(wanted, count, sizeof *wanted, compare_offsets);
    for (size_t i = 0; i < count;) {
        parquet_extent range = wanted[i++];
        for (; i < count && wanted[i].offset <= range.offset + range.size + COALESCED_GAP; i++)
            range.size = MAX(range.size, wanted[i].offset + wanted[i].size - range.offset);
        TRY(submit_range(source, range, error));
    }
    return SERAC_OK;
}

static serac_status await_range(fetched_range *fetched, serac_error *error)
{
    serac_status status = fetched->pending ? input_wait(fetched->pending, error) : SERAC_OK;
    fetched->pending = NULL;
    fetched->failed = status != SERAC_OK;
    return status;
}

serac_status fetcher_fetch(fetcher *source, serac_error *error)
{
    size_t first = source->fetched.count;
    TRY(fetcher_submit(source, error));
    /* Otherwise the one thread that receives every reply spends most of its time on page faults. */
    for (size_t i = first; i < source->fetched.count; i++)
        pages_populate(source->fetched.items[i]->window.bytes.data, source->fetched.items[i]->window.bytes.size);
    for (size_t i = 0; i < source->fetched.count; i++)
        if (source->fetched.items[i]->pending)
            TRY(await_range(source->fetched.items[i], error));
    return SERAC_OK;
}

bool fetcher_adopt(fetcher *source, read_window *window)
{
    fetched_range *fetched = list_reserve(NULL, &source->fetched, 1) ? memory_new(fetched_range, 1) : NULL;
    if (!fetched)
        return false;
    source->fetched.items[source->fetched.count++] = fetched;
    if (context_reserve(source->file->context, window->bytes.size)) {
        fetched->window = *window;
        *window = (read_window){0};
    }
    return true;
}

/* Bytes at the start of the range that the window already has are moved, not read again. */
static serac_status fill_window(const parquet_file *file, read_window *window, parquet_extent range, serac_error *error)
{
    slice kept = {0};
    if (window_holds(window, (parquet_extent){range.offset, 1}, &kept))
        memmove(window->bytes.data, kept.data, kept.size);
    window->offset = range.offset;
    window->bytes.size = kept.size;
    size_t missing = (size_t)range.size - kept.size;
    TRY_ALLOC(buffer_reserve(&window->bytes, missing), error);
    TRY(input_read(file->input, range.offset + (int64_t)kept.size, missing, window->bytes.data + kept.size, error));
    window->bytes.size += missing;
    return SERAC_OK;
}

serac_status fetcher_get(fetcher *source, read_window *window, parquet_extent range, int64_t ahead, slice *bytes,
                         serac_error *error)
{
    const parquet_file *file = source->file;
    if (range.offset > file->size || range.size > file->size - range.offset)
        return fail(error, SERAC_CORRUPT, "%" PRId64 " bytes at offset %" PRId64 " run past the end of the file",
                    range.size, range.offset);
    if (window_holds(window, range, bytes) || tail_holds(file, range, bytes))
        return SERAC_OK;
    TRY(fetcher_submit(source, error));
    fetched_range *fetched = find_fetched(source, range, bytes);
    if (fetched)
        return await_range(fetched, error);
    range.size = MIN(range.size + MAX(ahead, 0), file->size - range.offset);
    TRY(fill_window(file, window, range, error));
    *bytes = buffer_slice(&window->bytes);
    return SERAC_OK;
}

void fetcher_free(fetcher *source)
{
    for (size_t i = 0; i < source->fetched.count; i++) {
        fetched_range *fetched = source->fetched.items[i];
        await_range(fetched, NULL);
        context_unreserve(source->file->context, fetched->window.bytes.size);
        if (fetched->is_borrowed)
            spare_block_return(source->file->context, &fetched->window.bytes);
        buffer_free(&fetched->window.bytes);
        memory_free(fetched);
    }
    memory_free(source->fetched.items);
    memory_free(source->wanted.items);
}
