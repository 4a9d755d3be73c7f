/* Reads plain-encoded values into the buffers of a vector. Input is followed by BUFFER_PADDING bytes. */
#ifndef SERAC_PARQUET_ENCODING_PLAIN_DECODER_H
#define SERAC_PARQUET_ENCODING_PLAIN_DECODER_H

#include "arrow/vector.h"
#include "base/cursor.h"
#include "parquet/schema.h"

typedef struct plain_decoder {
    cursor bytes;
    size_t next_bit; /* booleans count from the start of `bytes` */
} plain_decoder;

/* Values as they are stored, with no nulls among them. A zeroed struct is empty. */
typedef struct stored_values {
    buffer data;
    buffer offsets; /* BYTE_ARRAY: an int32_t for each value, and one more */
    size_t count;
    size_t expected_count; /* a hint, so that the buffers need not grow */
    size_t expected_bytes; /* likewise, for each BYTE_ARRAY value */
} stored_values;

serac_status plain_read(const parquet_column *column, plain_decoder *decoder, size_t count, stored_values *values,
                        serac_error *error);
serac_status plain_skip(const parquet_column *column, plain_decoder *decoder, size_t count, serac_error *error);

/* Moves the values into a vector of the column's type, converting them, and leaves `values` empty. */
serac_status stored_values_finish(const parquet_column *column, stored_values *values, vector **result,
                                  serac_error *error);
void stored_values_free(stored_values *values);

#endif
