/* Turns the rows of one group into batches, in two steps. Sifting decodes what the filter and the deletes test, and
 * finds the rows that survive. Completing decodes the other columns, for those rows alone. */
#ifndef SERAC_DATA_READ_ROW_FILTER_H
#define SERAC_DATA_READ_ROW_FILTER_H

#include "data/read/file_columns.h"
#include "expr/evaluate.h"

typedef struct sifted_batch {
    row_selection rows;  /* none may be selected */
    uint32_t *survivors; /* what `rows.rows` points to */
    vector *stored;      /* one child for each top-level field of the file: NULL, or what was decoded of it */
    vector *deleted;     /* the column _deleted, when it is wanted */
} sifted_batch;

/* Set the first two members, and zero the rest. */
typedef struct row_sieve {
    const file_columns *columns;
    group_reader *group;
    sifted_batch *current; /* the one being sifted */
    evaluator scratch;
    buffer bitmaps;
} row_sieve;

/* Closes the group too, if there is one. */
void sieve_free(row_sieve *sieve);

/* Sifts the rows that the group last stepped to. Whatever the outcome, the caller releases `batch`. */
serac_status sieve_sift(row_sieve *sieve, row_range rows, sifted_batch *batch, serac_error *error);
/* Moves the rows of the later batches into the first, unless a nested column was decoded; `*count` is what is left. */
serac_status sieve_merge(row_sieve *sieve, sifted_batch *batches, size_t *count, serac_error *error);
serac_status sieve_complete(row_sieve *sieve, sifted_batch *sifted, vector **batch, serac_error *error);

size_t sifted_batch_memory(const sifted_batch *batch);
/* Leaves it zeroed. */
void sifted_batch_release(sifted_batch *batch);

#endif
