/* Encodes levels and dictionary codes as a mix of repeated runs and bit-packed groups of eight:
 *
 *     varint(count << 1) | value in whole bytes        varint(groups << 1 | 1) | groups * width bytes
 */
#ifndef SERAC_PARQUET_ENCODING_HYBRID_ENCODER_H
#define SERAC_PARQUET_ENCODING_HYBRID_ENCODER_H

#include "base/buffer.h"

/* The bits that hold `highest`, and at least one. */
static inline unsigned hybrid_bit_width(uint32_t highest)
{
    return 32 - (unsigned)__builtin_clz(highest | 1);
}

void hybrid_encode(buffer *out, const uint32_t *numbers, size_t count, unsigned width);
void hybrid_encode_run(buffer *out, uint32_t number, size_t count, unsigned width);

#endif
