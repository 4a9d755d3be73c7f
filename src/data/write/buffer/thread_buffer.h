/* The rows that one thread has put into a row_store. */
#ifndef SERAC_DATA_WRITE_BUFFER_THREAD_BUFFER_H
#define SERAC_DATA_WRITE_BUFFER_THREAD_BUFFER_H

#include "data/write/buffer/row_store.h"

typedef struct buffered_group {
    piece_list held; /* in the thread buffer's memory */
    piece_list spilled;
    uint32_t window_rows;
} buffered_group;

/* One thread uses it at a time. Zeroed, with `store` set, it is empty. */
typedef struct thread_buffer {
    row_store *store;
    LIST(buffered_group) groups;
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
} thread_buffer;

/* Adds a batch with a group for each row. Rows are ordered by `position`, and then as they came. */
serac_status thread_buffer_add(thread_buffer *waiting, vector *batch, const uint32_t *groups, uint64_t position,
                               serac_error *error);
/* Packs the window, so that every row is in a piece. */
serac_status thread_buffer_pack(thread_buffer *waiting, serac_error *error);

/* Whether the memory budget is used up. If so, the owner must call thread_buffer_spill(). Before that, it may write out
 * the in-memory pieces of some groups itself, and empty their lists. */
bool thread_buffer_is_full(const thread_buffer *waiting);
/* Moves the in-memory pieces to disk, and frees their memory. */
serac_status thread_buffer_spill(thread_buffer *waiting, serac_error *error);

/* Moves a group's pieces to the end of `pieces`. Those in memory are valid until the thread buffer spills or is
 * freed. */
serac_status thread_buffer_take(thread_buffer *waiting, size_t group, piece_list *pieces, serac_error *error);
void thread_buffer_free(thread_buffer *waiting);

#endif
