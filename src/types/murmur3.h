/* The 32-bit Murmur3 hash, x86 variant, seeded with 0, which the bucket transform is defined on. */
#ifndef SERAC_TYPES_MURMUR3_H
#define SERAC_TYPES_MURMUR3_H

#include "base/slice.h"

static inline uint32_t murmur3_scramble(uint32_t word)
{
    word *= 0xcc9e2d51U;
    return (word << 15 | word >> 17) * 0x1b873593U;
}

static inline uint32_t murmur3_step(uint32_t hash, uint32_t word)
{
    hash ^= murmur3_scramble(word);
    return (hash << 13 | hash >> 19) * 5 + 0xe6546b64U;
}

static inline uint32_t murmur3_finish(uint32_t hash, size_t size)
{
    hash ^= (uint32_t)size;
    hash = (hash ^ hash >> 16) * 0x85ebca6bU;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35U;
    return hash ^ hash >> 16;
}

/* The hash of a number's 8 little-endian bytes. */
static inline uint32_t murmur3_long(int64_t number)
{
    return murmur3_finish(murmur3_step(murmur3_step(0, (uint32_t)number), (uint32_t)((uint64_t)number >> 32)), 8);
}

static inline uint32_t murmur3_bytes(slice bytes)
{
    uint32_t hash = 0;
    size_t at = 0;
    for (; at + 4 <= bytes.size; at += 4) {
        uint32_t word;
        memcpy(&word, bytes.data + at, 4);
        hash = murmur3_step(hash, word);
    }
    uint32_t tail = 0;
    for (size_t i = bytes.size; i > at; i--)
        tail = tail << 8 | bytes.data[i - 1];
    return murmur3_finish(hash ^ murmur3_scramble(tail), bytes.size);
}

#endif
