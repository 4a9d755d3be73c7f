/* The order in which a partition's rows are written: by sort fields, or along a z-curve through several columns.
 *
 * A z-curve interleaves the bits of each value's rank in a sample rather than of the value, so that every column has
 * an equal say, whatever its range and its skew. */
#ifndef SERAC_DATA_WRITE_ROW_ORDER_H
#define SERAC_DATA_WRITE_ROW_ORDER_H

#include "arrow/sort.h"
#include "data/write/row_term.h"
#include "types/sort_order.h"

/* The rows of a sample that gives fine enough ranks. */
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

/* Fits a copy of an order to a sample of rows, as a z-curve needs. Call row_order_unfit() even when this fails. */
serac_status row_order_fit(row_order *order, vector *sample, serac_error *error);
void row_order_unfit(row_order *order);

/* Replaces `keys` with those of a batch. Any number of threads may call it at once. */
serac_status row_order_keys(const row_order *order, vector *batch, sort_keys *keys, serac_error *error);

#endif
