/* Parses OffsetIndex and ColumnIndex. */
#include "parquet/page_index.h"

#include <stddef.h>

/* A PageLocation has three fields and a stop. */
#define MIN_LOCATION_BYTES 7

static void read_location(thrift_reader *in, thrift_type type, parquet_page *page)
{
    static const thrift_member members[] = {
        [1] = {thrift_member_i64, offsetof(parquet_page, offset)},
        [2] = {thrift_member_i32, offsetof(parquet_page, size)},
        [3] = {thrift_member_i64, offsetof(parquet_page, first_row)},
    };
    page->statistics = (parquet_statistics){.null_count = PARQUET_UNKNOWN_COUNT, .nan_count = PARQUET_UNKNOWN_COUNT};
    thrift_read_struct(in, type, members, COUNT_OF(members), page);
}

/* Sets each page's row count; false unless the pages ascend, lie inside the chunk and cover its rows. */
static bool count_rows(parquet_page_index *index, const parquet_column_chunk *chunk, int64_t row_count)
{
    int64_t start = parquet_chunk_offset(chunk);
    int64_t end = start + chunk->compressed_size;
    for (size_t i = index->count; i-- > 0;) {
        parquet_page *page = &index->pages[i];
        if (page->offset < start || page->size <= 0 || page->size > end - page->offset)
            return false;
        if (page->first_row < 0 || page->first_row > row_count)
            return false;
        page->row_count = row_count - page->first_row;
        row_count = page->first_row;
        end = page->offset;
    }
    return row_count == 0;
}

serac_status parquet_offset_index_parse(arena *arena, slice bytes, const parquet_column_chunk *chunk, int64_t row_count,
                                        parquet_page_index *index, serac_error *error)
{
    thrift_reader in = {cursor_of(bytes)};
    parquet_page_index parsed = {0};
    for (thrift_field field = {0}; thrift_next_field(&in, &field);) {
        if (field.id != 1) {
            thrift_skip(&in, field.type);
            continue;
        }
        thrift_type element_type;
        size_t count = thrift_read_list(&in, field.type, &element_type);
        if (count > cursor_remaining(&in.bytes) / MIN_LOCATION_BYTES) {
            thrift_reject(&in);
            break;
        }
        TRY_ALLOC(parsed.pages = arena_new(arena, parquet_page, count), error);
        for (parsed.count = 0; parsed.count < count; parsed.count++)
            read_location(&in, element_type, &parsed.pages[parsed.count]);
    }
    if (in.failed || !count_rows(&parsed, chunk, row_count))
        return fail(error, SERAC_CORRUPT, "the offset index is corrupt");
    *index = parsed;
    return SERAC_OK;
}

/* Reads a list with one item for each page, into the member of its statistics at `offset`. */
static void read_for_pages(thrift_reader *in, thrift_type type, parquet_page_index *index, thrift_member_reader *read,
                           size_t offset)
{
    thrift_type element_type;
    if (thrift_read_list(in, type, &element_type) != index->count)
        thrift_reject(in);
    for (size_t i = 0; i < index->count && !in->failed; i++)
        read(in, element_type, (uint8_t *)&index->pages[i].statistics + offset);
}

static void read_null_page(thrift_reader *in, thrift_type type, void *has_bounds)
{
    *(bool *)has_bounds = thrift_read_i32(in, type) != THRIFT_TRUE;
}

serac_status parquet_column_index_parse(slice bytes, parquet_page_index *index, serac_error *error)
{
    static const thrift_member lists[] = {
        [1] = {read_null_page, offsetof(parquet_statistics, has_bounds)},
        [2] = {thrift_member_binary, offsetof(parquet_statistics, min)},
        [3] = {thrift_member_binary, offsetof(parquet_statistics, max)},
        [5] = {thrift_member_i64, offsetof(parquet_statistics, null_count)},
        [8] = {thrift_member_i64, offsetof(parquet_statistics, nan_count)},
    };
    thrift_reader in = {cursor_of(bytes)};
    for (thrift_field field = {0}; thrift_next_field(&in, &field);) {
        if ((size_t)field.id < COUNT_OF(lists) && lists[field.id].read)
            read_for_pages(&in, field.type, index, lists[field.id].read, lists[field.id].offset);
        else
            thrift_skip(&in, field.type);
    }
    /* Some writers mark a page without statistics as a null page, so only a null count proves that it is one. */
    for (size_t i = 0; i < index->count; i++) {
        parquet_statistics *statistics = &index->pages[i].statistics;
        statistics->has_bounds = statistics->has_bounds && statistics->min.data && statistics->max.data;
    }
    return in.failed ? fail(error, SERAC_CORRUPT, "the column index is corrupt") : SERAC_OK;
}
