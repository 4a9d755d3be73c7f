/* Takes row groups, or some of their column chunks, out of one file to go into another, without decoding them. */
#ifndef SERAC_PARQUET_WRITE_GROUP_COPY_H
#define SERAC_PARQUET_WRITE_GROUP_COPY_H

#include "parquet/file.h"
#include "parquet/write/writer.h"

/* Whether every row group stores its columns as the plan would, with its codec, statistics and bloom filters. */
bool parquet_can_copy(const parquet_write_plan *plan, const parquet_file *file);

/* In place of a column of the file: the leaf is encoded anew. */
#define PARQUET_NOT_COPIED SIZE_MAX

/* The same question for each top-level field of the plan that is not yet flagged in `encoded`. It flags those that
 * cannot be copied, and gives the file's column for each leaf of the others. False when no leaf can be copied. */
bool parquet_choose_copies(const parquet_write_plan *plan, const parquet_file *file, bool *encoded, size_t *columns);

/* What replaces some columns of a row group. */
typedef struct parquet_splice {
    const size_t *columns; /* from parquet_choose_copies() */
    size_t leaf_count;
    const parquet_encoded_group *encoded; /* the same rows of the leaves that are not copied */
} parquet_splice;

/* Reads a row group of such a file, with its page index and its bloom filters. `splice` is NULL to copy every column.
 * The group refers to the file's footer and to the encoded group. */
serac_status parquet_copy_group(const parquet_file *file, size_t row_group, const parquet_splice *splice,
                                parquet_encoded_group **group, serac_error *error);

#endif
