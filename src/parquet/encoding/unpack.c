/* The portable kernels on bit-packed numbers, and the choice of kernel. */
#include "parquet/encoding/unpack.h"

#include <string.h>

#include "base/cpu.h"

/* A number and the up to seven bits before it in its first byte must fit a lane. */
#define WIDEST_IN_A_LANE 25

void unpack_bits_portable(const uint8_t *packed, size_t first_bit, unsigned width, size_t count, uint32_t *numbers)
{
    uint64_t mask = (UINT64_C(1) << width) - 1;
    for (size_t i = 0, bit = first_bit; i < count; i++, bit += width) {
        uint64_t word;
        memcpy(&word, packed + bit / 8, sizeof word);
        numbers[i] = (uint32_t)((word >> (bit % 8)) & mask);
    }
}

uint32_t greatest_number_portable(const uint32_t *numbers, size_t count)
{
    uint32_t greatest = 0;
    for (size_t i = 0; i < count; i++)
        greatest = numbers[i] > greatest ? numbers[i] : greatest;
    return greatest;
}

void unpack_bits(const uint8_t *packed, size_t first_bit, unsigned width, size_t count, uint32_t *numbers)
{
#if SERAC_AVX2
    if (width <= WIDEST_IN_A_LANE && cpu_has_avx2()) {
        unpack_bits_avx2(packed, first_bit, width, count, numbers);
        return;
    }
#elif SERAC_NEON
    if (width <= WIDEST_IN_A_LANE) {
        unpack_bits_neon(packed, first_bit, width, count, numbers);
        return;
    }
#endif
    unpack_bits_portable(packed, first_bit, width, count, numbers);
}

uint32_t greatest_number(const uint32_t *numbers, size_t count)
{
#if SERAC_AVX2
    if (cpu_has_avx2())
        return greatest_number_avx2(numbers, count);
#endif
    return greatest_number_portable(numbers, count);
}
