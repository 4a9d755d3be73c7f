/* Finds a metadata table, and turns the rows that it fills in into batches. */
#include "table/metadata_tables/rows.h"

#include "base/memory.h"
#include "base/text.h"

/* Rows of `files` are wide when a table has many columns. */
#define BATCH_BYTES ((size_t)8 << 20)

static const metadata_table *const groups[] = {history_tables, manifest_tables, file_tables, partition_tables,
                                               delete_tables};

const metadata_table *metadata_table_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        for (const metadata_table *kind = groups[i]; kind->name; kind++) {
            if (text_is_word(slice_from_string(name), kind->name))
                return kind;
        }
    }
    return NULL;
}

const char *metadata_table_nearest(const char *name)
{
    const char *names[32];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        for (const metadata_table *kind = groups[i]; kind->name && count < COUNT_OF(names); kind++)
            names[count++] = kind->name;
    }
    return text_nearest(name, names, count);
}

serac_status metadata_table_type(arena *arena, const metadata_table *kind, const table_metadata *metadata,
                                 const data_type **type, serac_error *error)
{
    return kind->type(arena, kind, metadata, type, error);
}

serac_status type_of_columns(arena *arena, const column_layout *columns, const data_type **type, serac_error *error)
{
    LIST(field) fields = {0};
    for (const column_layout *column = columns; column->name; column++) {
        const data_type *column_type = column->nested ? column->nested : type_of(column->kind);
        TRY_ALLOC(list_push(arena, &fields, (field){FIELD_NO_ID, column->name, column_type, column->required}), error);
    }
    TRY_ALLOC(*type = type_nested(arena, TYPE_STRUCT, fields.items, fields.count), error);
    return SERAC_OK;
}

static serac_status next_batch(batch_stream *stream, vector **batch, serac_error *error)
{
    metadata_rows *rows = (metadata_rows *)stream;
    while (!rows->done && rows->batch.length < BATCH_ROWS && builder_memory(&rows->batch) < BATCH_BYTES) {
        TRY(context_check(io_context(rows->io), error));
        arena_reset(&rows->scratch);
        TRY(rows->kind->fill(rows, error));
    }
    TRY(builder_finish(&rows->batch, batch, error));
    if (rows->done && (*batch)->length == 0) {
        vector_release(*batch);
        *batch = NULL;
    }
    return SERAC_OK;
}

static void close_rows(batch_stream *stream)
{
    metadata_rows *rows = (metadata_rows *)stream;
    if (rows->close_state)
        rows->close_state(rows->state);
    manifest_reader_free(rows->reader);
    builder_free(&rows->batch);
    arena_free(&rows->scratch);
    arena_free(&rows->memory);
    table_metadata_release(rows->metadata);
    io_release(rows->io);
    memory_free(rows);
}

serac_status metadata_table_open(const metadata_table *kind, file_io *io, const table_metadata *metadata,
                                 const snapshot *snapshot, batch_stream **stream, serac_error *error)
{
    metadata_rows *rows = memory_new(metadata_rows, 1);
    TRY_ALLOC(rows, error);
    *rows = (metadata_rows){.stream = {.next = next_batch, .close = close_rows},
                            .kind = kind,
                            .io = io_retain(io),
                            .metadata = table_metadata_retain(metadata),
                            .snapshot = snapshot};
    serac_status status = metadata_table_type(&rows->memory, kind, metadata, &rows->stream.type, error);
    if (status == SERAC_OK)
        status = builder_init(&rows->batch, rows->stream.type, error);
    if (status == SERAC_OK)
        *stream = &rows->stream;
    else
        close_rows(&rows->stream);
    return status;
}
