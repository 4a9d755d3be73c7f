/* The statistics of a page or a chunk, while it is being written. */
#ifndef SERAC_PARQUET_WRITE_VALUE_SUMMARY_H
#define SERAC_PARQUET_WRITE_VALUE_SUMMARY_H

#include "parquet/write/write_plan.h"

/* A zeroed summary is empty. Its buffers remember a failed allocation. */
typedef struct value_summary {
    int64_t null_count;
    int64_t nan_count;
    bool has_bounds;
    value lower;
    value upper;
    buffer lower_bytes; /* what the bounds refer to */
    buffer upper_bytes;
} value_summary;

/* Widens the bounds to take in two values, which are copied. */
void value_summary_add_range(value_summary *summary, const leaf_plan *plan, value lower, value upper);
/* Takes in one or more values of a fixed width: integers as they are stored, and others as a vector holds them. */
void value_summary_add_fixed(value_summary *summary, const leaf_plan *plan, const void *values, size_t count);
/* Takes in one or more plain-encoded BYTE_ARRAY values, which are followed by padding. */
void value_summary_add_plain_bytes(value_summary *summary, const leaf_plan *plan, slice plain);
void value_summary_merge(value_summary *summary, const leaf_plan *plan, const value_summary *other);

/* Each appends a bound in plain encoding. Strings and binaries are cut to about `length`. */
void value_summary_append_lower(buffer *out, const value_summary *summary, const leaf_plan *plan, size_t length);
void value_summary_append_upper(buffer *out, const value_summary *summary, const leaf_plan *plan, size_t length);

serac_status value_summary_check(const value_summary *summary, serac_error *error);
/* Forgets all values, and keeps its memory. */
void value_summary_reset(value_summary *summary);
void value_summary_free(value_summary *summary);

#endif
