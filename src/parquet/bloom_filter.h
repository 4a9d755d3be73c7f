/* Parquet's split block bloom filter: blocks of 32 bytes, in one of which a value sets eight bits. */
#ifndef SERAC_PARQUET_BLOOM_FILTER_H
#define SERAC_PARQUET_BLOOM_FILTER_H

#include "base/slice.h"

#define BLOOM_BLOCK_BYTES 32

/* The hash of a plain-encoded value, without the length of a BYTE_ARRAY. */
uint64_t bloom_filter_hash(slice plain);

/* `size` is a positive multiple of BLOOM_BLOCK_BYTES. An empty filter is all zeros. */
void bloom_filter_insert(uint8_t *bits, size_t size, uint64_t hash);
bool bloom_filter_may_contain(const uint8_t *bits, size_t size, uint64_t hash);

#endif
