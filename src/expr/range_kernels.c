#include "expr/range_kernels.h"

#include "base/cpu.h"

static inline __attribute__((always_inline)) bool in_range(type_layout layout, const void *numbers, size_t row,
                                                           value lowest, value highest)
{
    if (layout == LAYOUT_FLOAT || layout == LAYOUT_DOUBLE) {
        double real = layout == LAYOUT_FLOAT ? ((const float *)numbers)[row] : ((const double *)numbers)[row];
        return (real >= lowest.real) & (real <= highest.real);
    }
    int64_t integer = layout == LAYOUT_INT32 ? ((const int32_t *)numbers)[row] : ((const int64_t *)numbers)[row];
    return (integer >= lowest.integer) & (integer <= highest.integer);
}

static inline __attribute__((always_inline)) void match(type_layout layout, const void *numbers, size_t count,
                                                        value lowest, value highest, uint8_t *matches)
{
    for (size_t start = 0; start < count; start += 64) {
        size_t rows = MIN(count - start, 64);
        uint64_t word = 0;
        for (size_t i = 0; i < rows; i++)
            word |= (uint64_t)in_range(layout, numbers, start + i, lowest, highest) << i;
        memcpy(matches + start / 8, &word, sizeof word);
    }
}

void range_match_portable(type_layout layout, const void *numbers, size_t count, value lowest, value highest,
                          uint8_t *matches)
{
    /* A constant layout in each call gives each its own loop. */
    if (layout == LAYOUT_INT32)
        match(LAYOUT_INT32, numbers, count, lowest, highest, matches);
    else if (layout == LAYOUT_INT64)
        match(LAYOUT_INT64, numbers, count, lowest, highest, matches);
    else if (layout == LAYOUT_FLOAT)
        match(LAYOUT_FLOAT, numbers, count, lowest, highest, matches);
    else
        match(LAYOUT_DOUBLE, numbers, count, lowest, highest, matches);
}

void range_match(type_layout layout, const void *numbers, size_t count, value lowest, value highest, uint8_t *matches)
{
    size_t whole = SERAC_NEON || cpu_has_avx2() ? count / 64 * 64 : 0;
#if SERAC_AVX2
    if (whole > 0)
        range_match_avx2(layout, numbers, whole, lowest, highest, matches);
#elif SERAC_NEON
    range_match_neon(layout, numbers, whole, lowest, highest, matches);
#endif
    size_t width = layout == LAYOUT_INT32 || layout == LAYOUT_FLOAT ? 4 : 8;
    range_match_portable(layout, (const uint8_t *)numbers + whole * width, count - whole, lowest, highest,
                         matches + whole / 8);
}
