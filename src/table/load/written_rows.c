#include "table/load/written_rows.h"

#include "arrow/conform.h"
#include "data/read/reader.h"

/* The columns that the source did not have take the newer table's defaults, and may be gone from it. */
static serac_status source_columns(arena *arena, const written_rows *written, const data_type **type,
                                   serac_error *error)
{
    const data_type *stored = written->metadata->schema->type;
    LIST(field) columns = {0};
    for (size_t i = 0; i < stored->field_count; i++) {
        bool given = false;
        for (size_t j = 0; j < written->original->type_count && !given; j++)
            given = type_find_name(written->original->types[j].type, stored->fields[i].name) >= 0;
        TRY_ALLOC(!given || list_push(arena, &columns, stored->fields[i]), error);
    }
    TRY_ALLOC(*type = type_nested(arena, TYPE_STRUCT, columns.items, columns.count), error);
    return SERAC_OK;
}

typedef struct row_copy {
    const conform_plan *plan;
    data_writer *writer;
    uint64_t row_count;
} row_copy;

static serac_status copy_batch(void *argument, vector *batch, serac_error *error)
{
    row_copy *copy = argument;
    vector *fitted;
    TRY(conform_batch(copy->plan, batch, copy->row_count, &fitted, error));
    serac_status status = data_writer_feed(copy->writer, fitted, error);
    vector_release(fitted);
    copy->row_count += batch->length;
    return status;
}

static serac_status copy_files(arena *arena, const written_rows *written, const data_type *row_type,
                               data_writer *writer, serac_error *error)
{
    const data_type *type;
    row_copy copy = {.writer = writer};
    TRY(source_columns(arena, written, &type, error));
    TRY(conform_prepare(arena, type, row_type, &copy.plan, error));
    for (size_t i = 0; i < written->files.count; i++) {
        manifest_entry entry = {.file = written->files.items[i]};
        batch_stream *rows;
        TRY(data_file_read(written->io, written->metadata, &entry, type, false, &rows, error));
        TRY(stream_consume(rows, copy_batch, &copy, error));
    }
    return SERAC_OK;
}

static serac_status write_rows(void *written, const load_target *target, serac_error *error)
{
    arena scratch = {0};
    serac_status status = copy_files(&scratch, written, target->row_type, target->writer, error);
    arena_free(&scratch);
    return status;
}

load_source written_rows_source(const written_rows *written)
{
    return (load_source){written->original->types, written->original->type_count, write_rows, (void *)written};
}
