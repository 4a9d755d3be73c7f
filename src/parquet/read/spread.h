/* Parquet stores no value for a null, and a vector has a place for every row. */
#ifndef SERAC_PARQUET_READ_SPREAD_H
#define SERAC_PARQUET_READ_SPREAD_H

#include "arrow/vector.h"

/* Moves the values of a primitive vector that nobody shares to the places whose bit in `present` is set, and zeroes the
 * others. It has as many values as there are set bits among `length`. Validity is left to the caller. */
serac_status spread_values(vector *values, const uint8_t *present, size_t length, serac_error *error);

#endif
