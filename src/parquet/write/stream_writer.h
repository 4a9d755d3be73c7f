/* A whole stream of batches as one Parquet file, in order and on the calling thread. */
#ifndef SERAC_PARQUET_WRITE_STREAM_WRITER_H
#define SERAC_PARQUET_WRITE_STREAM_WRITER_H

#include "arrow/stream.h"
#include "parquet/write/writer.h"

/* Gives `sink` the bytes of a file that holds the rest of `rows`. `options` may be NULL for the defaults. */
serac_status parquet_write_stream(batch_stream *rows, const parquet_write_options *options, parquet_sink sink,
                                  serac_error *error);

#endif
