/* The kernel behind every comparison of numbers in bulk: it tests whether each is in a closed range. NaN is in no
 * range. A kernel fills bitmap_size(count) bytes, and clears the bits past `count`. */
#ifndef SERAC_EXPR_RANGE_KERNELS_H
#define SERAC_EXPR_RANGE_KERNELS_H

#include "arrow/value.h"

/* `layout` is LAYOUT_INT32, LAYOUT_INT64, LAYOUT_FLOAT or LAYOUT_DOUBLE, and both limits fit it. */
void range_match(type_layout layout, const void *numbers, size_t count, value lowest, value highest, uint8_t *matches);
void range_match_portable(type_layout layout, const void *numbers, size_t count, value lowest, value highest,
                          uint8_t *matches);

/* For these, `count` is a multiple of eight. */
void range_match_neon(type_layout layout, const void *numbers, size_t count, value lowest, value highest,
                      uint8_t *matches);
void range_match_avx2(type_layout layout, const void *numbers, size_t count, value lowest, value highest,
                      uint8_t *matches);

#endif
