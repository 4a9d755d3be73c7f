/* Rows that wait for the next commit. With keys, only the last change to each key counts. */
#ifndef SERAC_INGEST_PENDING_H
#define SERAC_INGEST_PENDING_H

#include "arrow/builder.h"
#include "arrow/stream.h"
#include "base/hash_map.h"
#include "types/schema.h"

typedef LIST(const schema_column *) key_columns;

typedef struct pending_rows {
    const key_columns *keys;
    builder open;
    LIST(vector *) batches;
    size_t count;
    size_t bytes;         /* held by the rows and the keys, as of a few rows ago */
    size_t open_bytes;    /* of those, by the open batch */
    hash_map last_change; /* by key: the row, or its complement for a removal */
    buffer key;
} pending_rows;

/* `type` and `keys`, which may be empty, must outlive it. Call pending_free() even when this fails. */
serac_status pending_init(pending_rows *pending, const data_type *type, const key_columns *keys, serac_error *error);
void pending_free(pending_rows *pending);

/* A column of a row, which is null inside a null struct. */
value pending_key_value(const value *cells, const schema_column *column);

/* A row is one cell for each column. */
serac_status pending_add(pending_rows *pending, const value *cells, bool removal, serac_error *error);

/* The rows to write or, with `removals`, those whose keys are to be deleted. They stay pending. */
serac_status pending_stream(pending_rows *pending, bool removals, batch_stream **stream, serac_error *error);

#endif
