/* Parquet's split block bloom filter. */
#include "parquet/bloom_filter.h"

#include <xxhash.h>

#define BLOCK_WORDS 8

static const uint32_t salts[BLOCK_WORDS] = {0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d,
                                            0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31};

uint64_t bloom_filter_hash(slice plain)
{
    return XXH64(plain.data, plain.size, 0);
}

static size_t block_offset(size_t size, uint64_t hash)
{
    return (size_t)(((hash >> 32) * (size / BLOOM_BLOCK_BYTES)) >> 32) * BLOOM_BLOCK_BYTES;
}

static uint32_t word_bit(uint64_t hash, size_t word)
{
    return UINT32_C(1) << (((uint32_t)hash * salts[word]) >> 27);
}

void bloom_filter_insert(uint8_t *bits, size_t size, uint64_t hash)
{
    uint32_t block[BLOCK_WORDS];
    uint8_t *place = bits + block_offset(size, hash);
    memcpy(block, place, sizeof block);
    for (size_t word = 0; word < BLOCK_WORDS; word++)
        block[word] |= word_bit(hash, word);
    memcpy(place, block, sizeof block);
}

bool bloom_filter_may_contain(const uint8_t *bits, size_t size, uint64_t hash)
{
    uint32_t block[BLOCK_WORDS];
    memcpy(block, bits + block_offset(size, hash), sizeof block);
    for (size_t word = 0; word < BLOCK_WORDS; word++)
        if (!(block[word] & word_bit(hash, word)))
            return false;
    return true;
}
