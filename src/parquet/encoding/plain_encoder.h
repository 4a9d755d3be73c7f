/* Values of a vector in the form that Parquet stores. */
#ifndef SERAC_PARQUET_ENCODING_PLAIN_ENCODER_H
#define SERAC_PARQUET_ENCODING_PLAIN_ENCODER_H

#include "parquet/write/levels.h"
#include "parquet/write/value_summary.h"

/* Reusable memory. A zeroed struct is ready to use. */
typedef struct plain_scratch {
    buffer gathered;
    buffer converted;
} plain_scratch;

/* One or more values of a fixed width, side by side in their stored form, in the vector or in `scratch`; NULL when
 * memory ran out. They are added to `summary`. */
const uint8_t *plain_fixed_values(plain_scratch *scratch, const leaf_plan *plan, const leaf_levels *rows,
                                  value_summary *summary);

/* Appends BYTE_ARRAY values, each after its length. */
void plain_append_bytes(buffer *out, const leaf_levels *rows);
/* Appends booleans to the `bit_count` that `out` holds, and adds them to `summary`. */
void plain_append_booleans(buffer *out, size_t bit_count, const leaf_plan *plan, const leaf_levels *rows,
                           value_summary *summary);

#endif
