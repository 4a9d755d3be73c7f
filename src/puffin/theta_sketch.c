/* The compact form, in little-endian 64-bit words:
 *
 *     words of preamble (1 byte) | serial version 3 | family 3 | 0 | 0 | flags | hash of the seed (2 bytes)
 *     number of hashes (4 bytes) | 1.0f                                            unless the sketch is empty
 *     theta                                                                        when it is an estimate
 *     hash ...                                                                     ascending
 */
#include "puffin/theta_sketch.h"

#include <stdlib.h>

#define SEED 9001
#define SEED_HASH 0x93cc
#define FLAG_READ_ONLY 2
#define FLAG_EMPTY 4
#define FLAG_COMPACT 8
#define FLAG_ORDERED 16

static uint64_t rotate(uint64_t word, int bits)
{
    return word << bits | word >> (64 - bits);
}

static uint64_t avalanche(uint64_t word)
{
    word = (word ^ word >> 33) * UINT64_C(0xff51afd7ed558ccd);
    word = (word ^ word >> 33) * UINT64_C(0xc4ceb9fe1a85ec53);
    return word ^ word >> 33;
}

/* The first half of the 128-bit Murmur3 hash, x64 variant. */
static uint64_t murmur3_128(slice bytes)
{
    const uint64_t first = UINT64_C(0x87c37b91114253d5);
    const uint64_t second = UINT64_C(0x4cf5ad432745937f);
    uint64_t low = SEED;
    uint64_t high = SEED;
    for (size_t at = 0; at < bytes.size; at += 16) {
        uint64_t words[2] = {0};
        bool is_whole = bytes.size - at >= sizeof words;
        memcpy(words, bytes.data + at, is_whole ? sizeof words : bytes.size - at);
        low ^= rotate(words[0] * first, 31) * second;
        if (is_whole)
            low = (rotate(low, 27) + high) * 5 + 0x52dce729;
        high ^= rotate(words[1] * second, 33) * first;
        if (is_whole)
            high = (rotate(high, 31) + low) * 5 + 0x38495ab5;
    }
    high ^= bytes.size;
    low = (low ^ bytes.size) + high;
    return avalanche(low) + avalanche(high + low);
}

static int compare_hashes(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* Leaves the smallest distinct hashes, in order. */
static void trim(theta_sketch *sketch)
{
    qsort(sketch->hashes, sketch->count, sizeof(uint64_t), compare_hashes);
    size_t distinct = 0;
    for (size_t i = 0; i < sketch->count; i++) {
        if (distinct == 0 || sketch->hashes[i] != sketch->hashes[distinct - 1])
            sketch->hashes[distinct++] = sketch->hashes[i];
    }
    if (distinct > THETA_NOMINAL_ENTRIES)
        sketch->theta = sketch->hashes[THETA_NOMINAL_ENTRIES];
    sketch->count = MIN(distinct, THETA_NOMINAL_ENTRIES);
}

void theta_sketch_add(theta_sketch *sketch, slice bytes)
{
    uint64_t hash = murmur3_128(bytes) >> 1;
    if (bytes.size == 0 || hash == 0 || (sketch->theta != 0 && hash >= sketch->theta))
        return;
    uint64_t *recent = &sketch->recent[hash % COUNT_OF(sketch->recent)];
    if (*recent == hash)
        return;
    *recent = hash;
    sketch->hashes[sketch->count++] = hash;
    if (sketch->count == COUNT_OF(sketch->hashes))
        trim(sketch);
}

double theta_sketch_encode(theta_sketch *sketch, buffer *out)
{
    trim(sketch);
    bool is_empty = sketch->count == 0;
    bool is_estimate = sketch->theta != 0;
    uint8_t flags = FLAG_READ_ONLY | FLAG_COMPACT | FLAG_ORDERED | (is_empty ? FLAG_EMPTY : 0);
    const uint8_t preamble[] = {is_empty ? 1 : 2 + is_estimate, 3, 3, 0, 0, flags};
    buffer_append(out, preamble, sizeof preamble);
    buffer_append(out, &(uint16_t){is_empty ? 0 : SEED_HASH}, sizeof(uint16_t));
    if (!is_empty) {
        buffer_append(out, &(uint32_t){(uint32_t)sketch->count}, sizeof(uint32_t));
        buffer_append(out, &(float){1}, sizeof(float));
    }
    if (is_estimate)
        buffer_append(out, &sketch->theta, sizeof sketch->theta);
    buffer_append(out, sketch->hashes, sketch->count * sizeof(uint64_t));
    return (double)sketch->count * (is_estimate ? (double)INT64_MAX / (double)sketch->theta : 1);
}
