/* Gets bytes of a Parquet file, from its tail, from ranges fetched ahead, or by reading now. */
#include "parquet/read/fetcher.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"

/* Ranges this close are joined: the bytes between them cost less than a request. */
#define COALESCED_GAP ((int64_t)64 << 10)

static fetched_range *find_fetched(const fetcher *source, parquet_extent range, slice *bytes)
{
    for (size_t i = source->fetched.count; i-- > 0;)
        if (!source->fetched.items[i]->failed && read_window_holds(&source->fetched.items[i]->window, range, bytes))
            return source->fetched.items[i];
    return NULL;
}

bool fetcher_lacks(const fetcher *source, parquet_extent range)
{
    slice bytes;
    return input_is_remote(source->file->input) && range.size > 0 && !parquet_file_holds(source->file, range, &bytes) &&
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
    fetched_range *fetched;
    TRY_ALLOC(list_reserve(NULL, &source->fetched, 1), error);
    TRY(fetched_range_start(source->file->context, source->file->input, range, &fetched, error));
    if (fetched)
        source->fetched.items[source->fetched.count++] = fetched;
    return SERAC_OK;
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

serac_status fetcher_fetch(fetcher *source, serac_error *error)
{
    size_t first = source->fetched.count;
    TRY(fetcher_submit(source, error));
    for (size_t i = first; i < source->fetched.count; i++)
        fetched_range_populate(source->fetched.items[i]);
    for (size_t i = 0; i < source->fetched.count; i++)
        TRY(fetched_range_await(source->fetched.items[i], error));
    return SERAC_OK;
}

serac_status fetcher_adopt(fetcher *source, read_window *window, serac_error *error)
{
    fetched_range *fetched;
    TRY_ALLOC(list_reserve(NULL, &source->fetched, 1), error);
    TRY(fetched_range_adopt(source->file->context, window, &fetched, error));
    if (fetched)
        source->fetched.items[source->fetched.count++] = fetched;
    return SERAC_OK;
}

/* Bytes at the start of the range that the window already has are moved, not read again. */
static serac_status fill_window(const parquet_file *file, read_window *window, parquet_extent range, serac_error *error)
{
    slice kept = {0};
    if (read_window_holds(window, (parquet_extent){range.offset, 1}, &kept))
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
    if (read_window_holds(window, range, bytes) || parquet_file_holds(file, range, bytes))
        return SERAC_OK;
    TRY(fetcher_submit(source, error));
    fetched_range *fetched = find_fetched(source, range, bytes);
    if (fetched)
        return fetched_range_await(fetched, error);
    range.size = MIN(range.size + MAX(ahead, 0), file->size - range.offset);
    TRY(fill_window(file, window, range, error));
    *bytes = buffer_slice(&window->bytes);
    return SERAC_OK;
}

void fetcher_free(fetcher *source)
{
    for (size_t i = 0; i < source->fetched.count; i++)
        fetched_range_free(source->fetched.items[i]);
    memory_free(source->fetched.items);
    memory_free(source->wanted.items);
}
