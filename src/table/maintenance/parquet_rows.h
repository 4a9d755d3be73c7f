/* Writes a stream as a plain Parquet file, for the files other than data that maintenance writes. */
#ifndef SERAC_TABLE_MAINTENANCE_PARQUET_ROWS_H
#define SERAC_TABLE_MAINTENANCE_PARQUET_ROWS_H

#include "arrow/stream.h"
#include "io/io.h"

/* Writes a WRITE_NEW file, and closes `rows`, even on failure. */
serac_status parquet_rows_write(file_io *io, const char *location, batch_stream *rows, int64_t *file_size,
                                serac_error *error);

#endif
