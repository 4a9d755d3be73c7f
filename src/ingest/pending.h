/* Rows that wait for the next commit. With keys, only the last change to each key counts. */
#ifndef SERAC_INGEST_PENDING_H
#define SERAC_INGEST_PENDING_H

#include "arrow/builder.h"
#include "arrow/stream.h"
#include "base/hash_map.h"
#include "types/schema.h"

typedef LIST(const schema_column *) key_columns;

/* Where a cell of a partial row comes from, other than an earlier pending row. */
#define CELL_OWN (-1)
#define CELL_IN_TABLE (-2)

/* A row that keeps some cells of the row that it replaces. */
typedef struct partial_row {
    size_t row;
    int64_t *origins; /* for each column */
    int64_t key_row;  /* the pending row with the key of the table's row that it needs, or -1 */
} partial_row;

typedef struct pending_rows {
    const key_columns *keys;
    builder open;
    LIST(vector *) batches;
    size_t count;
    size_t bytes;         /* held by the rows and the keys, as of a few rows ago */
    size_t open_bytes;    /* of those, by the open batch */
    hash_map last_change; /* by key: the row, or its complement for a removal */
    buffer key;
    buffer removed_key;
    LIST(partial_row) partial; /* in order */
    arena partial_arena;
} pending_rows;

/* `type` and `keys`, which may be empty, must outlive it. Call pending_free() even when this fails. */
serac_status pending_init(pending_rows *pending, const data_type *type, const key_columns *keys, serac_error *error);
void pending_free(pending_rows *pending);

/* A column of a row, which is null inside a null struct. */
value pending_key_value(const value *cells, const schema_column *column);

/* Leaves the key of a row in `key`. */
serac_status pending_make_key(const key_columns *keys, const value *cells, buffer *key, serac_error *error);

/* Removes the row with the key of `removed`, and then puts `row` in place of the row with its key. Each is one cell for
 * each column, or NULL. The cells that `kept` marks, if it is not NULL, keep the values of the removed row, or else of
 * the replaced one. Where there is no such row, they stand as they are given. */
serac_status pending_change(pending_rows *pending, const value *removed, const value *row, const bool *kept,
                            serac_error *error);

/* The rows to write or, with `removals`, those whose keys are to be deleted. They stay pending. Partial rows are left
 * out: see pending_write.h. */
serac_status pending_stream(pending_rows *pending, bool removals, batch_stream **stream, serac_error *error);
/* A bit for each row, set where it is the last change to its key and is, or is not, a removal. NULL when memory ran
 * out. */
uint8_t *pending_last_changes(const pending_rows *pending, bool removals, arena *arena);

#endif
