#include "parquet/read/page_filter.h"

#include "base/memory.h"
#include "parquet/page_header.h"

#define USUAL_HEADER_BYTES 256
#define LONGEST_HEADER_BYTES ((size_t)1 << 20)

/* ---- On the thread that receives. */

static bool is_wanted(page_sifter *sifter, int64_t first, int64_t count)
{
    row_range_list *rows = &sifter->rows;
    for (; rows->count > 0 && rows->items->first + rows->items->count <= first; rows->count--)
        rows->items++;
    return rows->count > 0 && rows->items->first < first + count;
}

static bool start_body(page_sifter *sifter, const page_header *header)
{
    int64_t size = (int64_t)sifter->page.bytes.size + header->compressed_size;
    sifter->body_left = (size_t)header->compressed_size;
    sifter->keeps_page = true;
    if (size > sifter->chunk.offset + sifter->chunk.size - sifter->page.offset || size > INT32_MAX)
        return false;
    if ((header->type == PARQUET_DATA_PAGE || header->type == PARQUET_DATA_PAGE_V2) && header->value_count) {
        parquet_page page = {.offset = sifter->page.offset,
                             .size = (int32_t)size,
                             .first_row = sifter->row,
                             .row_count = header->value_count};
        if (page.row_count > sifter->group->row_count - sifter->row || !list_push(NULL, &sifter->pages, page))
            return false;
        sifter->keeps_page = is_wanted(sifter, sifter->group->first_row + sifter->row, page.row_count);
        sifter->row += page.row_count;
    }
    return !sifter->keeps_page || buffer_reserve(&sifter->page.bytes, sifter->body_left);
}

/* A header does not record its size, so bytes are added until it parses. Gives how many of them were its own. */
static size_t take_header(page_sifter *sifter, slice bytes)
{
    buffer *gathered = &sifter->page.bytes;
    size_t before = gathered->size;
    page_header header;
    if (before == 0)
        sifter->page.offset = sifter->chunk.offset + sifter->taken;
    buffer_append(gathered, bytes.data, MIN(bytes.size, MAX(before, USUAL_HEADER_BYTES)));
    size_t size = gathered->failed ? 0 : page_header_parse(buffer_slice(gathered), &header);
    if (size > 0)
        gathered->size = size;
    sifter->has_header = size > 0;
    sifter->gave_up = size > 0 ? !start_body(sifter, &header) : gathered->failed || before > LONGEST_HEADER_BYTES;
    return gathered->size - before;
}

static size_t take_body(page_sifter *sifter, slice bytes)
{
    size_t size = MIN(bytes.size, sifter->body_left);
    if (sifter->keeps_page)
        buffer_append(&sifter->page.bytes, bytes.data, size);
    sifter->body_left -= size;
    return size;
}

static void end_page(page_sifter *sifter)
{
    sifter->has_header = false;
    if (!sifter->keeps_page)
        sifter->page.bytes.size = 0;
    else if (list_push(NULL, &sifter->kept, sifter->page))
        sifter->page = (read_window){0};
    else
        sifter->gave_up = true;
}

static void take(void *argument, int64_t offset, slice bytes)
{
    page_sifter *sifter = argument;
    int64_t seen = sifter->chunk.offset + sifter->taken - offset;
    sifter->gave_up |= seen < 0;
    for (size_t at = (size_t)seen; !sifter->gave_up && at < bytes.size;) {
        size_t used =
            (sifter->has_header ? take_body : take_header)(sifter, slice_of(bytes.data + at, bytes.size - at));
        at += used;
        sifter->taken += (int64_t)used;
        if (!sifter->gave_up && sifter->has_header && sifter->body_left == 0)
            end_page(sifter);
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

static serac_status hand_over(page_sifter *sifter, fetcher *source, arena *arena, serac_error *error)
{
    if (sifter->gave_up || sifter->page.bytes.size > 0 || sifter->row != sifter->group->row_count)
        return SERAC_OK;
    parquet_page *pages = arena_copy(arena, sifter->pages.items, sifter->pages.count * sizeof *pages);
    TRY_ALLOC(pages, error);
    *sifter->index = (parquet_page_index){.pages = pages, .count = sifter->pages.count};
    for (size_t i = 0; i < sifter->kept.count; i++)
        TRY(fetcher_adopt(source, &sifter->kept.items[i], error));
    return SERAC_OK;
}

static void free_sifter(page_sifter *sifter)
{
    for (size_t i = 0; i < sifter->kept.count; i++)
        buffer_free(&sifter->kept.items[i].bytes);
    buffer_free(&sifter->page.bytes);
    memory_free(sifter->kept.items);
    memory_free(sifter->pages.items);
}

serac_status page_sifters_run(page_sifter *sifters, size_t count, fetcher *source, arena *arena, serac_error *error)
{
    read_range *ranges = arena_new(arena, read_range, count);
    read_batch **batches = arena_new(arena, read_batch *, count);
    TRY_ALLOC(ranges && batches, error);
    uint64_t most_kept = 0;
    for (size_t i = 0; i < count; i++) {
        ranges[i] = (read_range){sifters[i].chunk.offset, (size_t)sifters[i].chunk.size, &sifters[i], take};
        most_kept += ranges[i].size;
    }
    if (!context_reserve(source->file->context, most_kept))
        return SERAC_OK;
    serac_status status = receive(source->file->input, ranges, count, batches, error);
    context_unreserve(source->file->context, most_kept);
    for (size_t i = 0; i < count; i++) {
        if (status == SERAC_OK)
            status = hand_over(&sifters[i], source, arena, error);
        free_sifter(&sifters[i]);
    }
    return status;
}
