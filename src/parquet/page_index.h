/* The page index of a column chunk: where its pages are, and their statistics. */
#ifndef SERAC_PARQUET_PAGE_INDEX_H
#define SERAC_PARQUET_PAGE_INDEX_H

#include "parquet/footer.h"

typedef struct parquet_page {
    int64_t offset;
    int32_t size; /* with its header */
    int64_t first_row;
    int64_t row_count;
    parquet_statistics statistics; /* nothing is known until the column index is parsed */
} parquet_page;

typedef struct parquet_page_index {
    parquet_page *pages; /* they ascend, lie inside the chunk and cover its rows */
    size_t count;
} parquet_page_index;

serac_status parquet_offset_index_parse(arena *arena, slice bytes, const parquet_column_chunk *chunk, int64_t row_count,
                                        parquet_page_index *index, serac_error *error);
/* Adds statistics, which refer to `bytes`, to the pages of a column that is in no list. */
serac_status parquet_column_index_parse(slice bytes, parquet_page_index *index, serac_error *error);

#endif
