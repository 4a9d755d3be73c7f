/* Each loop turns eight numbers into one byte of the bitmap. */
#include <immintrin.h>

#include "expr/range_kernels.h"

static void match_int32(const int32_t *numbers, size_t count, int32_t lowest, int32_t highest, uint8_t *matches)
{
    __m256i low = _mm256_set1_epi32(lowest);
    __m256i high = _mm256_set1_epi32(highest);
    for (size_t row = 0; row < count; row += 8) {
        __m256i lanes = _mm256_loadu_si256((const void *)(numbers + row));
        __m256i outside = _mm256_or_si256(_mm256_cmpgt_epi32(low, lanes), _mm256_cmpgt_epi32(lanes, high));
        matches[row / 8] = (uint8_t)~_mm256_movemask_ps(_mm256_castsi256_ps(outside));
    }
}

static inline int outside_int64(const int64_t *numbers, __m256i low, __m256i high)
{
    __m256i lanes = _mm256_loadu_si256((const void *)numbers);
    __m256i outside = _mm256_or_si256(_mm256_cmpgt_epi64(low, lanes), _mm256_cmpgt_epi64(lanes, high));
    return _mm256_movemask_pd(_mm256_castsi256_pd(outside));
}

static void match_int64(const int64_t *numbers, size_t count, int64_t lowest, int64_t highest, uint8_t *matches)
{
    __m256i low = _mm256_set1_epi64x(lowest);
    __m256i high = _mm256_set1_epi64x(highest);
    for (size_t row = 0; row < count; row += 8) {
        int outside = outside_int64(numbers + row, low, high) | outside_int64(numbers + row + 4, low, high) << 4;
        matches[row / 8] = (uint8_t)~outside;
    }
}

static void match_float(const float *numbers, size_t count, float lowest, float highest, uint8_t *matches)
{
    __m256 low = _mm256_set1_ps(lowest);
    __m256 high = _mm256_set1_ps(highest);
    for (size_t row = 0; row < count; row += 8) {
        __m256 lanes = _mm256_loadu_ps(numbers + row);
        __m256 inside = _mm256_and_ps(_mm256_cmp_ps(lanes, low, _CMP_GE_OQ), _mm256_cmp_ps(lanes, high, _CMP_LE_OQ));
        matches[row / 8] = (uint8_t)_mm256_movemask_ps(inside);
    }
}

static inline int inside_double(const double *numbers, __m256d low, __m256d high)
{
    __m256d lanes = _mm256_loadu_pd(numbers);
    __m256d inside = _mm256_and_pd(_mm256_cmp_pd(lanes, low, _CMP_GE_OQ), _mm256_cmp_pd(lanes, high, _CMP_LE_OQ));
    return _mm256_movemask_pd(inside);
}

static void match_double(const double *numbers, size_t count, double lowest, double highest, uint8_t *matches)
{
    __m256d low = _mm256_set1_pd(lowest);
    __m256d high = _mm256_set1_pd(highest);
    for (size_t row = 0; row < count; row += 8) {
        int inside = inside_double(numbers + row, low, high) | inside_double(numbers + row + 4, low, high) << 4;
        matches[row / 8] = (uint8_t)inside;
    }
}

void range_match_avx2(type_layout layout, const void *numbers, size_t count, value lowest, value highest,
                      uint8_t *matches)
{
    if (layout == LAYOUT_INT32)
        match_int32(numbers, count, (int32_t)lowest.integer, (int32_t)highest.integer, matches);
    else if (layout == LAYOUT_INT64)
        match_int64(numbers, count, lowest.integer, highest.integer, matches);
    else if (layout == LAYOUT_FLOAT)
        match_float(numbers, count, (float)lowest.real, (float)highest.real, matches);
    else
        match_double(numbers, count, lowest.real, highest.real, matches);
}
