/* The count and the bounds of a primitive column's values, gathered a vector at a time. A zeroed struct is empty. */
#ifndef SERAC_ARROW_COLUMN_SUMMARY_H
#define SERAC_ARROW_COLUMN_SUMMARY_H

#include "arrow/vector.h"

typedef struct column_summary {
    int64_t value_count; /* without nulls, with NaNs */
    int64_t nan_count;
    int64_t byte_count; /* of binary values */
    bool has_bounds;    /* of the values that are not NaN, in the order of value_compare() */
    value lower;
    value upper;
    buffer lower_bytes;
    buffer upper_bytes;
} column_summary;

/* Variants and geospatial types are counted, and get no bounds. */
serac_status column_summary_add(column_summary *summary, const data_type *type, const vector *column,
                                serac_error *error);
serac_status column_summary_merge(column_summary *summary, const data_type *type, const column_summary *other,
                                  serac_error *error);
void column_summary_free(column_summary *summary);

#endif
