#include "arrow/stream.h"

#include "arrow/builder.h"
#include "base/memory.h"

serac_status stream_for_each(batch_stream *stream, batch_visitor *visit, void *argument, serac_error *error)
{
    for (;;) {
        vector *batch;
        TRY(stream_next(stream, &batch, error));
        if (!batch)
            return SERAC_OK;
        serac_status status = visit(argument, batch, error);
        vector_release(batch);
        TRY(status);
    }
}

static serac_status ignore_batch(void *argument, vector *batch, serac_error *error)
{
    (void)argument;
    (void)batch;
    (void)error;
    return SERAC_OK;
}

serac_status stream_consume(batch_stream *stream, batch_visitor *visit, void *argument, serac_error *error)
{
    serac_status status = stream_for_each(stream, visit ? visit : ignore_batch, argument, error);
    stream_close(stream);
    return status;
}

typedef struct memory_stream {
    batch_stream base;
    arena arena;
    size_t next;
    size_t count;
    vector *batches[];
} memory_stream;

static serac_status memory_stream_next(batch_stream *base, vector **batch, serac_error *error)
{
    (void)error;
    memory_stream *stream = (memory_stream *)base;
    *batch = stream->next < stream->count ? stream->batches[stream->next++] : NULL;
    return SERAC_OK;
}

static void memory_stream_close(batch_stream *base)
{
    memory_stream *stream = (memory_stream *)base;
    for (size_t i = stream->next; i < stream->count; i++)
        vector_release(stream->batches[i]);
    arena_free(&stream->arena);
    memory_free(stream);
}

serac_status stream_of_batches(const data_type *type, vector *const *batches, size_t count, batch_stream **stream,
                               serac_error *error)
{
    memory_stream *made = memory_zeroed(1, sizeof *made + count * sizeof(vector *));
    TRY_ALLOC(made, error);
    made->base = (batch_stream){type_copy(&made->arena, type), memory_stream_next, memory_stream_close};
    if (!made->base.type) {
        stream_close(&made->base);
        return fail_no_memory(error);
    }
    for (; made->count < count; made->count++)
        made->batches[made->count] = vector_retain(batches[made->count]);
    *stream = &made->base;
    return SERAC_OK;
}

serac_status stream_of_values(const data_type *type, const value *cells, size_t row_count, batch_stream **stream,
                              serac_error *error)
{
    builder rows;
    vector *batch = NULL;
    serac_status status = builder_init(&rows, type, error);
    for (size_t row = 0; status == SERAC_OK && row < row_count; row++)
        builder_append(&rows, VALUE_NESTED(cells + row * type->field_count, type->field_count));
    if (status == SERAC_OK)
        status = builder_finish(&rows, &batch, error);
    if (status == SERAC_OK)
        status = stream_of_batches(type, &batch, row_count > 0, stream, error);
    vector_release(batch);
    builder_free(&rows);
    return status;
}
