/* The stream that all metadata tables share. It gets its rows from each table's `fill` function. */
#ifndef SERAC_TABLE_METADATA_TABLES_ROWS_H
#define SERAC_TABLE_METADATA_TABLES_ROWS_H

#include "arrow/builder.h"
#include "manifest/reader.h"
#include "table/metadata_tables/metadata_table.h"

/* A table's `fill` is called until it sets `done`. Each call adds some rows, or none. */
typedef struct metadata_rows {
    batch_stream stream;
    const metadata_table *kind;
    file_io *io;
    const table_metadata *metadata;
    const snapshot *snapshot;
    builder batch;
    bool done;

    /* For `fill`. */
    arena memory;  /* lasts as long as the stream */
    arena scratch; /* lasts for one call */
    size_t position;
    void *state; /* in `memory` */
    manifest_reader *reader;
    void (*close_state)(void *state); /* or NULL */
} metadata_rows;

/* Adds a row of one value for each column. */
static inline void metadata_rows_add(metadata_rows *rows, const value *cells)
{
    builder_append(&rows->batch, VALUE_NESTED(cells, rows->stream.type->field_count));
}

/* A number that is null when negative. */
static inline value optional_count(int64_t number)
{
    return number < 0 ? VALUE_NULL : VALUE_INTEGER(number);
}

static inline value optional_snapshot_id(int64_t id)
{
    return id == SNAPSHOT_NONE ? VALUE_NULL : VALUE_INTEGER(id);
}

static inline value optional_bytes(slice bytes)
{
    return bytes.data ? VALUE_BYTES(bytes) : VALUE_NULL;
}

static inline value timestamp_of_ms(int64_t milliseconds)
{
    return VALUE_INTEGER(MAX(MIN(milliseconds, INT64_MAX / 1000), INT64_MIN / 1000) * 1000);
}

/* A column of a table whose columns are known beforehand. `nested` is the type of one whose kind is nested. */
typedef struct column_layout {
    const char *name;
    type_kind kind;
    bool required;
    const data_type *nested;
} column_layout;

/* The struct of `columns`, which end with a NULL name. */
serac_status type_of_columns(arena *arena, const column_layout *columns, const data_type **type, serac_error *error);

/* Each ends with a NULL name. */
extern const metadata_table history_tables[], manifest_tables[], file_tables[], partition_tables[], delete_tables[];

#endif
