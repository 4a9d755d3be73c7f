/* Turns the rows of one row group into batches, in two steps (late materialisation). Filtering decodes the columns that
 * the filter and the deletes test, and finds the rows that remain. Completing decodes the other columns for those rows
 * only. */
#ifndef SERAC_DATA_READ_ROW_FILTER_H
#define SERAC_DATA_READ_ROW_FILTER_H

#include "data/read/file_columns.h"
#include "expr/evaluate.h"

typedef struct filtered_batch {
    row_selection rows;  /* none may be selected */
    uint32_t *survivors; /* what `rows.rows` points to */
    vector *stored;      /* one child for each top-level field of the file: NULL, or what was decoded of it */
    vector *deleted;     /* the column _deleted, when it is wanted */
} filtered_batch;

/* Set the first two members, and zero the rest. */
typedef struct row_filter {
    const file_columns *columns;
    group_reader *group;
    filtered_batch *current; /* the one being filtered */
    evaluator scratch;
    buffer bitmaps;
} row_filter;

/* Closes the group too, if there is one. */
void row_filter_free(row_filter *filtering);

/* Filters the rows that the group last stepped to. Whatever the outcome, the caller releases `batch`. */
serac_status row_filter_apply(row_filter *filtering, row_range rows, filtered_batch *batch, serac_error *error);
/* Moves the rows of the later batches into the first, unless a nested column was decoded; `*count` is what is left. */
serac_status row_filter_merge(row_filter *filtering, filtered_batch *batches, size_t *count, serac_error *error);
serac_status row_filter_complete(row_filter *filtering, filtered_batch *filtered, vector **batch, serac_error *error);

size_t filtered_batch_memory(const filtered_batch *batch);
/* Leaves it zeroed. */
void filtered_batch_release(filtered_batch *batch);

#endif
