#include "parquet/encoding/hybrid_encoder.h"

#define GROUP 8
/* A shorter run saves less than the two headers that it costs. */
#define SHORTEST_RUN_BITS 64
/* Four numbers of this width and seven bits left over fit one word. */
#define WIDEST_FOR_FOUR 14

typedef struct bit_writer {
    uint8_t *at;
    uint64_t pending;
    unsigned count; /* below 8 between calls */
} bit_writer;

/* Stores a whole word, which the buffer's padding allows. */
static inline void put_bits(bit_writer *bits, uint64_t number, unsigned width)
{
    bits->pending |= number << bits->count;
    bits->count += width;
    memcpy(bits->at, &bits->pending, sizeof bits->pending);
    bits->at += bits->count / 8;
    bits->pending >>= bits->count & ~7U;
    bits->count &= 7;
}

/* The last group is filled with zeros. */
static void encode_packed(buffer *out, const uint32_t *numbers, size_t count, unsigned width)
{
    if (count == 0)
        return;
    size_t groups = (count + GROUP - 1) / GROUP;
    buffer_append_varint(out, groups << 1 | 1);
    bit_writer bits = {.at = buffer_extend(out, groups * width)};
    if (!bits.at)
        return;
    size_t i = 0;
    for (; width <= WIDEST_FOR_FOUR && i + 4 <= count; i += 4) {
        uint64_t low = numbers[i] | numbers[i + 1] << width;
        uint64_t high = numbers[i + 2] | numbers[i + 3] << width;
        put_bits(&bits, low | high << (2 * width), 4 * width);
    }
    for (; i < groups * GROUP; i++)
        put_bits(&bits, i < count ? numbers[i] : 0, width);
}

void hybrid_encode_run(buffer *out, uint32_t number, size_t count, unsigned width)
{
    buffer_append_varint(out, count << 1);
    buffer_append(out, &number, (width + 7) / 8);
}

static inline bool group_is_run(const uint32_t *numbers)
{
    uint32_t differences = 0;
    for (size_t i = 0; i < GROUP; i++)
        differences |= numbers[i] ^ numbers[0];
    return differences == 0;
}

void hybrid_encode(buffer *out, const uint32_t *numbers, size_t count, unsigned width)
{
    size_t written = 0;
    for (size_t at = 0; at + GROUP <= count;) {
        size_t end = at + GROUP;
        if (group_is_run(numbers + at)) {
            while (end < count && numbers[end] == numbers[at])
                end++;
            if ((end - at) * width >= SHORTEST_RUN_BITS) {
                encode_packed(out, numbers + written, at - written, width);
                hybrid_encode_run(out, numbers[at], end - at, width);
                written = end;
            } else {
                end = at + GROUP;
            }
        }
        at = end;
    }
    encode_packed(out, numbers + written, count - written, width);
}
