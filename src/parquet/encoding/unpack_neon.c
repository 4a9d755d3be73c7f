/* The NEON kernel on bit-packed numbers. The compiler vectorises greatest_number_portable() itself. */
#include <arm_neon.h>

#include "parquet/encoding/unpack.h"

/* Where four numbers lie in sixteen bytes: each lane's four bytes, and the shift that brings its number down. */
typedef struct lane_places {
    uint8x16_t bytes;
    int32x4_t shifts;
} lane_places;

static lane_places places_from(unsigned first_bit, unsigned width)
{
    uint32x4_t bits = vmlaq_n_u32(vdupq_n_u32(first_bit), (uint32x4_t){0, 1, 2, 3}, width);
    uint32x4_t bytes = vmlaq_n_u32(vdupq_n_u32(0x03020100), vshrq_n_u32(bits, 3), 0x01010101);
    return (lane_places){vreinterpretq_u8_u32(bytes),
                         vnegq_s32(vreinterpretq_s32_u32(vandq_u32(bits, vdupq_n_u32(7))))};
}

static inline uint32x4_t unpack_four(const uint8_t *packed, lane_places places, uint32x4_t mask)
{
    uint32x4_t lanes = vreinterpretq_u32_u8(vqtbl1q_u8(vld1q_u8(packed), places.bytes));
    return vandq_u32(vshlq_u32(lanes, places.shifts), mask);
}

/* Eight numbers take exactly `width` bytes, so the same places serve every group of eight. */
void unpack_bits_neon(const uint8_t *packed, size_t first_bit, unsigned width, size_t count, uint32_t *numbers)
{
    const uint8_t *group = packed + first_bit / 8;
    unsigned high_bit = first_bit % 8 + 4 * width;
    lane_places low = places_from(first_bit % 8, width);
    lane_places high = places_from(high_bit % 8, width);
    uint32x4_t mask = vdupq_n_u32((1U << width) - 1);
    for (size_t i = 0; i < count; i += 8, group += width) {
        vst1q_u32(numbers + i, unpack_four(group, low, mask));
        vst1q_u32(numbers + i + 4, unpack_four(group + high_bit / 8, high, mask));
    }
}
