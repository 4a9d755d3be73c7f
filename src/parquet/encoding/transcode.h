/* Converts a page's values from the less common encodings to the plain one. Only the plain decoder then needs to
 * support reading and skipping a few values at a time. */
#ifndef SERAC_PARQUET_ENCODING_TRANSCODE_H
#define SERAC_PARQUET_ENCODING_TRANSCODE_H

#include "base/buffer.h"
#include "parquet/schema.h"

/* Appends at most `limit` values to `plain`. `encoded` is followed by BUFFER_PADDING bytes. */
serac_status transcode_to_plain(const parquet_column *column, parquet_encoding encoding, slice encoded, size_t limit,
                                buffer *plain, serac_error *error);

#endif
