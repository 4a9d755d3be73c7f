/* From values as Parquet stores them to those of their Iceberg type. */
#ifndef SERAC_PARQUET_READ_CONVERT_H
#define SERAC_PARQUET_READ_CONVERT_H

#include "parquet/schema.h"

/* Applies the column's conversion, if it has one; false when a value does not fit. `offsets` is for BYTE_ARRAY alone.
 * `stored` is aligned, and followed by 16 bytes that may be read. */
bool parquet_convert(const parquet_column *column, const void *stored, const int32_t *offsets, size_t count, void *out);

#endif
