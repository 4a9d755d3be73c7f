/* Sorts rows on normalised keys: byte strings that, compared as unsigned bytes, order as the rows should. */
#ifndef SERAC_ARROW_SORT_H
#define SERAC_ARROW_SORT_H

#include "arrow/vector.h"

/* Values order as value_compare() has it, nulls aside. */
typedef struct sort_column {
    const vector *values; /* primitive; it may have a dictionary */
    bool descending;
    bool nulls_first;
} sort_column;

/* One key for each row. No key is a proper prefix of another of the same columns. A zeroed struct is empty, and
 * reusable. */
typedef struct sort_keys {
    buffer bytes;
    buffer ends; /* size_t: a 0, then the end of each key */
    size_t count;
} sort_keys;

static inline slice sort_key(const sort_keys *keys, size_t row)
{
    const size_t *ends = (const size_t *)keys->ends.data;
    return slice_of(keys->bytes.data + ends[row], ends[row + 1] - ends[row]);
}

/* Eight bytes of a key from `depth`, with zeros past its end, as a number that orders as they do. */
static inline uint64_t sort_key_word(slice key, size_t depth)
{
    if (key.size <= depth)
        return 0;
    uint64_t word;
    memcpy(&word, key.data + depth, sizeof word);
    word = __builtin_bswap64(word);
    return key.size - depth >= sizeof word ? word : word & ~(UINT64_MAX >> (8 * (key.size - depth)));
}

/* Replaces `keys` with those of one or more columns of the same length. */
serac_status sort_keys_build(sort_keys *keys, const sort_column *columns, size_t column_count, serac_error *error);
void sort_keys_free(sort_keys *keys);

/* Writes the numbers of the rows in the order of their keys. Equal keys keep their order. */
serac_status sort_keys_order(const sort_keys *keys, uint32_t *rows, serac_error *error);

/* Keys that divide the key space into ranges. A zeroed struct has none. */
typedef struct key_splitters {
    arena arena;
    slice *keys;
    uint64_t *words; /* of each key, at `depth` */
    size_t depth;    /* the length of the prefix that all of the keys share */
    size_t count;
} key_splitters;

/* Chooses `count` of a sample's keys, which is not empty, at even steps through their order. */
serac_status key_splitters_choose(key_splitters *splitters, const sort_keys *sample, size_t count, serac_error *error);
/* How many splitters are less than the key, or with `or_equal` not greater. The key is one of a sort_keys. */
size_t key_splitters_rank(const key_splitters *splitters, slice key, bool or_equal);
void key_splitters_free(key_splitters *splitters);

#endif
