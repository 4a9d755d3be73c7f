/* Deals both sides of a join into shares by their keys, so that rows with equal keys meet in the same share (a Grace
 * hash join). The build side comes first. Most rows of the probe side that match nothing are then dropped at once. */
#ifndef SERAC_DATA_WRITE_BUFFER_KEY_DEALER_H
#define SERAC_DATA_WRITE_BUFFER_KEY_DEALER_H

#include "data/write/buffer/row_shares.h"

typedef enum join_side {
    JOIN_BUILD,
    JOIN_PROBE,
} join_side;

/* Zeroed, it may be freed. */
typedef struct key_dealer {
    const field *columns; /* of the key; primitives */
    size_t column_count;
    size_t share_count;
    uint8_t *built; /* a bit for the hash of each key of the build side */
    uint64_t bit_count;
    buffer key;
    buffer numbers;
} key_dealer;

serac_status key_dealer_init(key_dealer *dealer, serac_context *context, const field *columns, size_t column_count,
                             serac_error *error);
void key_dealer_free(key_dealer *dealer);

/* The first columns of `keys` are the key of each row of `batch`. */
serac_status key_dealer_deal(key_dealer *dealer, join_side side, vector *batch, const vector *keys, row_shares *into,
                             serac_error *error);

/* Replaces `key` with bytes that are the same for equal keys alone. Null equals null. */
serac_status key_spell(const field *columns, size_t column_count, const vector *keys, size_t row, buffer *key,
                       serac_error *error);

#endif
