/* The order in which a partition's rows are written: by sort fields, or in z-order over several columns.
 *
 * The z-order interleaves the bits of each value's rank in a sample, not the bits of the value itself. Every column
 * therefore has the same weight, whatever its range and skew. */
#ifndef SERAC_DATA_WRITE_ROW_ORDER_H
#define SERAC_DATA_WRITE_ROW_ORDER_H

#include "arrow/sort.h"
#include "data/write/row_term.h"
#include "types/sort_order.h"

/* How many rows to sample for the ranks of a z-order. */
#define ROW_ORDER_SAMPLE 4096

typedef struct order_term {
    row_term term;
    bool descending;
    bool nulls_first;
} order_term;

/* With no terms, rows keep the order in which they came. */
typedef struct row_order {
    const order_term *terms;
    size_t term_count;
    bool z_curve;
    key_splitters *ranks; /* of a z-curve that was fitted, one for each term; else NULL */
} row_order;

/* `rows` is the schema of the batches. */
serac_status row_order_of_sort(arena *arena, const schema *rows, const sort_order *sort, row_order *order,
                               serac_error *error);
serac_status row_order_of_z_curve(arena *arena, const schema *rows, const int32_t *ids, size_t id_count,
                                  row_order *order, serac_error *error);

/* Computes the ranks that a z-order needs from a sample of rows. Call it on a copy of the order, and call
 * row_order_unfit() even when this fails. */
serac_status row_order_fit(row_order *order, vector *sample, serac_error *error);
void row_order_unfit(row_order *order);

/* Replaces `keys` with those of a batch. Any number of threads may call it at once. */
serac_status row_order_keys(const row_order *order, vector *batch, sort_keys *keys, serac_error *error);

#endif
