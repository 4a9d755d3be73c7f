/* Kernels on bit-packed numbers, whose bits run from the least significant of each byte. Both their input and their
 * output must be followed by BUFFER_PADDING bytes. */
#ifndef SERAC_PARQUET_ENCODING_UNPACK_H
#define SERAC_PARQUET_ENCODING_UNPACK_H

#include <stddef.h>
#include <stdint.h>

/* Unpacks `count` numbers of `width` bits, 0 to 32, that start at bit `first_bit`. */
void unpack_bits(const uint8_t *packed, size_t first_bit, unsigned width, size_t count, uint32_t *numbers);
void unpack_bits_portable(const uint8_t *packed, size_t first_bit, unsigned width, size_t count, uint32_t *numbers);
/* These take widths up to 25. */
void unpack_bits_neon(const uint8_t *packed, size_t first_bit, unsigned width, size_t count, uint32_t *numbers);
void unpack_bits_avx2(const uint8_t *packed, size_t first_bit, unsigned width, size_t count, uint32_t *numbers);

/* The greatest number, or 0 for none. */
uint32_t greatest_number(const uint32_t *numbers, size_t count);
uint32_t greatest_number_portable(const uint32_t *numbers, size_t count);
uint32_t greatest_number_avx2(const uint32_t *numbers, size_t count);

#endif
