/* Takes row groups out of one file to go into another, without decoding them. */
#ifndef SERAC_PARQUET_WRITE_GROUP_COPY_H
#define SERAC_PARQUET_WRITE_GROUP_COPY_H

#include "parquet/file.h"
#include "parquet/write/writer.h"

/* Whether every row group stores its columns as the plan would, with its codec, statistics and bloom filters. */
bool parquet_can_copy(const parquet_write_plan *plan, const parquet_file *file);

/* Reads a row group of such a file, with its page index and its bloom filters. It refers to the file's footer. */
serac_status parquet_copy_group(const parquet_file *file, size_t row_group, parquet_encoded_group **group,
                                serac_error *error);

#endif
