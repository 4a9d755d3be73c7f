/* Reads a few rows of a remote column chunk that has no page index. Only the page headers say where the pages are, so
 * the whole chunk must be downloaded. It is parsed as it arrives, and only the pages with those rows are kept in
 * memory. */
#ifndef SERAC_PARQUET_READ_PAGE_FILTER_H
#define SERAC_PARQUET_READ_PAGE_FILTER_H

#include "arrow/row_selection.h"
#include "parquet/page_index.h"
#include "parquet/read/fetcher.h"

/* Set the first part, and zero the rest. The column must not be inside a list. */
typedef struct page_filter {
    parquet_extent chunk;
    const parquet_row_group *group;
    row_range_list rows;       /* those wanted, which the filter passes one by one */
    parquet_page_index *index; /* gets every data page, unless the chunk is malformed */

    int64_t taken; /* bytes of the chunk */
    int64_t row;   /* of the group, at which the next page starts */
    read_window page;
    bool has_header;
    size_t body_left;
    bool keeps_page;
    bool gave_up;
    LIST(read_window) kept;
    LIST(parquet_page) pages;
} page_filter;

/* Fetches the chunks, gives their kept pages to `source`, and puts their indexes in `arena`. A chunk that is malformed,
 * or that memory has no room for, is left to be read in the usual way. */
serac_status page_filters_run(page_filter *filters, size_t count, fetcher *source, arena *arena, serac_error *error);

#endif
