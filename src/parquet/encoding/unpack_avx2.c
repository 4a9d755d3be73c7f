/* The AVX2 kernels on bit-packed numbers. */
#include <immintrin.h>

#include "parquet/encoding/unpack.h"

/* Eight numbers take exactly `width` bytes, so one shuffle and one shift serve every group of eight. Each half of the
 * register is loaded from the byte where its four numbers start. */
void unpack_bits_avx2(const uint8_t *packed, size_t first_bit, unsigned width, size_t count, uint32_t *numbers)
{
    const uint8_t *low = packed + first_bit / 8;
    int low_bit = (int)(first_bit % 8);
    int high_bit = low_bit + 4 * (int)width;
    __m256i steps = _mm256_mullo_epi32(_mm256_setr_epi32(0, 1, 2, 3, 0, 1, 2, 3), _mm256_set1_epi32((int)width));
    __m256i bits = _mm256_add_epi32(steps, _mm256_setr_m128i(_mm_set1_epi32(low_bit), _mm_set1_epi32(high_bit % 8)));
    __m256i first_bytes = _mm256_mullo_epi32(_mm256_srli_epi32(bits, 3), _mm256_set1_epi32(0x01010101));
    __m256i shuffle = _mm256_add_epi32(first_bytes, _mm256_set1_epi32(0x03020100));
    __m256i shifts = _mm256_and_si256(bits, _mm256_set1_epi32(7));
    __m256i mask = _mm256_set1_epi32((int)((1U << width) - 1));
    for (size_t i = 0; i < count; i += 8, low += width) {
        __builtin_prefetch(numbers + i + 256, 1);
        __m256i bytes = _mm256_loadu2_m128i((const void *)(low + high_bit / 8), (const void *)low);
        __m256i lanes = _mm256_srlv_epi32(_mm256_shuffle_epi8(bytes, shuffle), shifts);
        _mm256_storeu_si256((void *)(numbers + i), _mm256_and_si256(lanes, mask));
    }
}

uint32_t greatest_number_avx2(const uint32_t *numbers, size_t count)
{
    __m256i greatest = _mm256_setzero_si256();
    size_t whole = count / 8 * 8;
    for (size_t i = 0; i < whole; i += 8)
        greatest = _mm256_max_epu32(greatest, _mm256_loadu_si256((const void *)(numbers + i)));
    uint32_t lanes[9];
    _mm256_storeu_si256((void *)lanes, greatest);
    lanes[8] = greatest_number_portable(numbers + whole, count - whole);
    return greatest_number_portable(lanes, 9);
}
