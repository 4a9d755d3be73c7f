/* The rows that one thread has put into a row_store. */
#ifndef SERAC_DATA_WRITE_BUFFER_THREAD_BUFFER_H
#define SERAC_DATA_WRITE_BUFFER_THREAD_BUFFER_H

#include "data/write/buffer/row_store.h"

typedef struct pile_group {
    piece_list held; /* in the pile's memory */
    piece_list spilled;
    uint32_t window_rows;
} pile_group;

/* One thread uses it at a time. Zeroed, with `store` set, it is empty. */
typedef struct row_pile {
    row_store *store;
    LIST(pile_group) groups;
    /* The window: batches that are not packed yet. */
    LIST(vector *) batches;
    buffer row_groups;         /* uint32_t, for each of their rows */
    LIST(uint32_t) met_groups; /* those with rows in the window */
    size_t window_size;
    uint64_t position;
    /* Packed rows. */
    LIST(buffer) blocks; /* borrowed, and filled as far as their size */
    size_t most_held_size;
    size_t held_size;
    size_t reserved_size; /* the part of that which the budget granted */
    buffer scratch;
    buffer packed;
} row_pile;

/* Adds a batch with a group for each row. Rows are ordered by `position`, and then as they came. */
serac_status row_pile_add(row_pile *pile, vector *batch, const uint32_t *groups, uint64_t position, serac_error *error);
/* Packs the window, so that every row is in a piece. */
serac_status row_pile_pack(row_pile *pile, serac_error *error);

/* Whether the budget is used up, so that the owner must call row_pile_spill(). It may first write groups' held pieces
 * itself, and empty their lists. */
bool row_pile_is_full(const row_pile *pile);
/* Moves the held pieces to disk, and frees their memory. */
serac_status row_pile_spill(row_pile *pile, serac_error *error);

/* Moves a group's pieces to the end of `pieces`. Held ones are valid until the pile spills or is freed. */
serac_status row_pile_take(row_pile *pile, size_t group, piece_list *pieces, serac_error *error);
void row_pile_free(row_pile *pile);

#endif
