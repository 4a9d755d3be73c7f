/* Makes room for nulls. Parquet stores no value for a null, but a vector has a slot for every row. */
#ifndef SERAC_PARQUET_READ_SPREAD_H
#define SERAC_PARQUET_READ_SPREAD_H

#include "arrow/vector.h"

/* Moves the values of an unshared primitive vector to the slots whose bit in `present` is set, and zeroes the other
 * slots. The vector must have as many values as there are set bits among the first `length`. The caller sets the
 * validity bitmap. */
serac_status spread_values(vector *values, const uint8_t *present, size_t length, serac_error *error);

#endif
