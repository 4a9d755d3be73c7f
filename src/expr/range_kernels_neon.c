/* Each step turns eight numbers into one byte of the bitmap. */
#include <arm_neon.h>

#include "expr/range_kernels.h"

#define INLINE static inline __attribute__((always_inline))

/* These give a lane of ones for each number in the range. */

INLINE uint32x4_t two_inside(type_layout layout, const void *numbers, size_t row, value lowest, value highest)
{
    if (layout == LAYOUT_INT64) {
        int64x2_t lanes = vld1q_s64((const int64_t *)numbers + row);
        return vreinterpretq_u32_u64(
            vandq_u64(vcgeq_s64(lanes, vdupq_n_s64(lowest.integer)), vcleq_s64(lanes, vdupq_n_s64(highest.integer))));
    }
    float64x2_t lanes = vld1q_f64((const double *)numbers + row);
    return vreinterpretq_u32_u64(
        vandq_u64(vcgeq_f64(lanes, vdupq_n_f64(lowest.real)), vcleq_f64(lanes, vdupq_n_f64(highest.real))));
}

INLINE uint32x4_t four_inside(type_layout layout, const void *numbers, size_t row, value lowest, value highest)
{
    if (layout == LAYOUT_INT32) {
        int32x4_t lanes = vld1q_s32((const int32_t *)numbers + row);
        return vandq_u32(vcgeq_s32(lanes, vdupq_n_s32((int32_t)lowest.integer)),
                         vcleq_s32(lanes, vdupq_n_s32((int32_t)highest.integer)));
    }
    if (layout == LAYOUT_FLOAT) {
        float32x4_t lanes = vld1q_f32((const float *)numbers + row);
        return vandq_u32(vcgeq_f32(lanes, vdupq_n_f32((float)lowest.real)),
                         vcleq_f32(lanes, vdupq_n_f32((float)highest.real)));
    }
    return vuzp1q_u32(two_inside(layout, numbers, row, lowest, highest),
                      two_inside(layout, numbers, row + 2, lowest, highest));
}

INLINE void match(type_layout layout, const void *numbers, size_t count, value lowest, value highest, uint8_t *matches)
{
    const uint16x8_t bits = {1, 2, 4, 8, 16, 32, 64, 128};
    for (size_t row = 0; row < count; row += 8) {
        uint16x8_t inside = vuzp1q_u16(vreinterpretq_u16_u32(four_inside(layout, numbers, row, lowest, highest)),
                                       vreinterpretq_u16_u32(four_inside(layout, numbers, row + 4, lowest, highest)));
        matches[row / 8] = (uint8_t)vaddvq_u16(vandq_u16(inside, bits));
    }
}

void range_match_neon(type_layout layout, const void *numbers, size_t count, value lowest, value highest,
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
