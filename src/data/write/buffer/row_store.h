/* Holds rows in numbered groups, such as partitions, until they are written: packed in memory while the budget lasts,
 * and in a spill file after that.
 *
 *     batches -> a window of a few -> packed rows, ordered by group -> one piece of them for each group
 */
#ifndef SERAC_DATA_WRITE_BUFFER_ROW_STORE_H
#define SERAC_DATA_WRITE_BUFFER_ROW_STORE_H

#include "data/write/buffer/packed_rows.h"
#include "io/spill.h"

/* What the thread buffers of one write share. Any number of threads may use it at once. */
typedef struct row_store {
    serac_context *context;
    row_packer packer;
    atomic_uint_least64_t next_serial;
    pthread_mutex_t lock; /* over the creation of `spill` */
    spill_file *spill;
} row_store;

/* Call row_store_free() even when this fails. */
serac_status row_store_init(row_store *store, serac_context *context, const data_type *type, serac_error *error);
void row_store_free(row_store *store);

/* The bytes that one thread may use for one kind of working memory, outside the reserved half of the budget. */
size_t row_store_working_memory(const row_store *store);

/* Some rows of one group. */
typedef struct row_piece {
    packed_range rows; /* `packed` is NULL when they are spilled, and then they are all that was packed */
    size_t size;       /* their share of the packed bytes */
    int64_t spill_offset;
    uint64_t position; /* with `serial`, the order in which they came */
    uint64_t serial;
} row_piece;

/* On the heap. A zeroed struct is empty. */
typedef LIST(row_piece) piece_list;

typedef struct piece_totals {
    size_t row_count;
    size_t size;
} piece_totals;

piece_totals pieces_total(const row_piece *pieces, size_t count);
void pieces_sort_by_arrival(piece_list *pieces);
/* Lets later spills reuse the disk space of these pieces, which will not be read again. */
void pieces_release(row_store *store, const row_piece *pieces, size_t count);
/* How many of the first pieces together make a batch of a good size. It is at least one. */
size_t pieces_in_batch(const row_piece *pieces, size_t count);

/* One thread's reusable memory. A zeroed struct is ready to use. */
typedef struct piece_reader {
    buffer spilled;
    LIST(packed_range) ranges;
} piece_reader;

/* The rows of one or more pieces as one batch. */
serac_status pieces_read(row_store *store, piece_reader *reader, const row_piece *pieces, size_t count, vector **batch,
                         serac_error *error);
/* Samples about `wanted` rows from across the pieces, without dictionaries. The same pieces give the same sample. */
serac_status pieces_sample(row_store *store, const row_piece *pieces, size_t count, size_t wanted, vector **sample,
                           serac_error *error);
void piece_reader_free(piece_reader *reader);

/* Writes a batch to the spill file, and fills in where it is. `scratch` and `packed` are reusable memory. */
serac_status row_store_spill(row_store *store, vector *batch, buffer *scratch, buffer *packed, row_piece *piece,
                             serac_error *error);

#endif
