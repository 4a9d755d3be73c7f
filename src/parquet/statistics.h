/* Parquet's statistics and bloom filters in terms of Iceberg values. */
#ifndef SERAC_PARQUET_STATISTICS_H
#define SERAC_PARQUET_STATISTICS_H

#include "arrow/value.h"
#include "parquet/schema.h"

/* The bounds of a chunk or a page as values of `column->type`; false when there are none that can be trusted.
 * Bounds of floats are never NaN, and a zero is widened to take in both signs. Those of strings may be cut. */
bool parquet_bounds(const parquet_column *column, const parquet_statistics *statistics, value *lower, value *upper);

/* What a bloom filter holds for a value of `column->type`; false when that cannot be told. */
bool parquet_value_hash(const parquet_column *column, const value *item, uint64_t *hash);

#endif
