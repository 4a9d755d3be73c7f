#include "parquet/read/page_filter.h"

#include "base/memory.h"
#include "parquet/page_header.h"

#define USUAL_HEADER_BYTES 256
#define LONGEST_HEADER_BYTES ((size_t)1 << 20)

/* ---- On the thread that receives. */

static bool is_wanted(page_filter *filter, int64_t first, int64_t count)
{
    row_range_list *rows = &filter->rows;
    for (; rows->count > 0 && rows->items->first + rows->items->count <= first; rows->count--)
        rows->items++;
    return rows->count > 0 && rows->items->first < first + count;
}

static bool start_body(page_filter *filter, const page_header *header)
{
    int64_t size = (int64_t)filter->page.bytes.size + header->compressed_size;
    filter->body_left = (size_t)header->compressed_size;
    filter->keeps_page = true;
    if (size > filter->chunk.offset + filter->chunk.size - filter->page.offset || size > INT32_MAX)
        return false;
    if ((header->type == PARQUET_DATA_PAGE || header->type == PARQUET_DATA_PAGE_V2) && header->value_count) {
        parquet_page page = {.offset = filter->page.offset,
                             .size = (int32_t)size,
                             .first_row = filter->row,
                             .row_count = header->value_count};
        if (page.row_count > filter->group->row_count - filter->row || !list_push(NULL, &filter->pages, page))
            return false;
        filter->keeps_page = is_wanted(filter, filter->group->first_row + filter->row, page.row_count);
        filter->row += page.row_count;
    }
    return !filter->keeps_page || buffer_reserve(&filter->page.bytes, filter->body_left);
}

/* A header does not record its size, so bytes are added until it parses. Gives how many of them were its own. */
static size_t take_header(page_filter *filter, slice bytes)
{
    buffer *gathered = &filter->page.bytes;
    size_t before = gathered->size;
    page_header header;
    if (before == 0)
        filter->page.offset = filter->chunk.offset + filter->taken;
    buffer_append(gathered, bytes.data, MIN(bytes.size, MAX(before, USUAL_HEADER_BYTES)));
    size_t size = gathered->failed ? 0 : page_header_parse(buffer_slice(gathered), &header);
    if (size > 0)
        gathered->size = size;
    filter->has_header = size > 0;
    filter->gave_up = size > 0 ? !start_body(filter, &header) : gathered->failed || before > LONGEST_HEADER_BYTES;
    return gathered->size - before;
}

static size_t take_body(page_filter *filter, slice bytes)
{
    size_t size = MIN(bytes.size, filter->body_left);
    if (filter->keeps_page)
        buffer_append(&filter->page.bytes, bytes.data, size);
    filter->body_left -= size;
    return size;
}

static void end_page(page_filter *filter)
{
    filter->has_header = false;
    if (!filter->keeps_page)
        filter->page.bytes.size = 0;
    else if (list_push(NULL, &filter->kept, filter->page))
        filter->page = (read_window){0};
    else
        filter->gave_up = true;
}

static void take(void *argument, int64_t offset, slice bytes)
{
    page_filter *filter = argument;
    int64_t seen = filter->chunk.offset + filter->taken - offset;
    filter->gave_up |= seen < 0;
    for (size_t at = (size_t)seen; !filter->gave_up && at < bytes.size;) {
        size_t used =
            (filter->has_header ? take_body : take_header)(filter, slice_of(bytes.data + at, bytes.size - at));
        at += used;
        filter->taken += (int64_t)used;
        if (!filter->gave_up && filter->has_header && filter->body_left == 0)
            end_page(filter);
    }
}

/* ---- On the reader's thread. */

/* Neighbouring chunks share a request. */
static serac_status receive(input_file *input, const read_range *ranges, size_t count, read_batch **batches,
                            serac_error *error)
{
    serac_status status = SERAC_OK;
    for (size_t start = 0, end = 0; start < count && status == SERAC_OK; start = end) {
        for (size_t size = ranges[end++].size; end < count && size + ranges[end].size <= INPUT_REQUEST_BYTES;)
            size += ranges[end++].size;
        read_batch *batch = NULL;
        status = input_submit(input, ranges + start, end - start, &batch, error);
        batches[start] = status == SERAC_OK ? batch : NULL;
    }
    for (size_t i = 0; i < count; i++) {
        serac_status waited = input_wait(batches[i], status == SERAC_OK ? error : NULL);
        status = status == SERAC_OK ? waited : status;
    }
    return status;
}

static serac_status hand_over(page_filter *filter, fetcher *source, arena *arena, serac_error *error)
{
    if (filter->gave_up || filter->page.bytes.size > 0 || filter->row != filter->group->row_count)
        return SERAC_OK;
    parquet_page *pages = arena_copy(arena, filter->pages.items, filter->pages.count * sizeof *pages);
    TRY_ALLOC(pages, error);
    *filter->index = (parquet_page_index){.pages = pages, .count = filter->pages.count};
    for (size_t i = 0; i < filter->kept.count; i++)
        TRY(fetcher_adopt(source, &filter->kept.items[i], error));
    return SERAC_OK;
}

static void free_page_filter(page_filter *filter)
{
    for (size_t i = 0; i < filter->kept.count; i++)
        buffer_free(&filter->kept.items[i].bytes);
    buffer_free(&filter->page.bytes);
    memory_free(filter->kept.items);
    memory_free(filter->pages.items);
}

serac_status page_filters_run(page_filter *filters, size_t count, fetcher *source, arena *arena, serac_error *error)
{
    read_range *ranges = arena_new(arena, read_range, count);
    read_batch **batches = arena_new(arena, read_batch *, count);
    TRY_ALLOC(ranges && batches, error);
    uint64_t most_kept = 0;
    for (size_t i = 0; i < count; i++) {
        ranges[i] = (read_range){filters[i].chunk.offset, (size_t)filters[i].chunk.size, &filters[i], take};
        most_kept += ranges[i].size;
    }
    if (!context_reserve(source->file->context, most_kept))
        return SERAC_OK;
    serac_status status = receive(source->file->input, ranges, count, batches, error);
    context_unreserve(source->file->context, most_kept);
    for (size_t i = 0; i < count; i++) {
        if (status == SERAC_OK)
            status = hand_over(&filters[i], source, arena, error);
        free_page_filter(&filters[i]);
    }
    return status;
}
