/* Arrow IPC streams and files. */
#include "arrow/ipc/reader.h"
#include "fuzz/fuzz.h"

/* A column of nulls takes no bytes, however long it is. */
#define MOST_BATCHES 100

static serac_status read_bytes(void *argument, int64_t offset, size_t size, buffer *out, serac_error *error)
{
    const slice *all = argument;
    buffer_append(out, all->data + offset, MIN(size, all->size - (size_t)offset));
    return buffer_check(out, error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    slice all = slice_of(data, size);
    batch_stream *rows;
    if (ipc_reader_new(read_bytes, &all, ipc_starts_file(all) ? (int64_t)size : IPC_STREAM, &rows, NULL) != SERAC_OK)
        return 0;
    vector *batch;
    for (size_t i = 0; i < MOST_BATCHES && stream_next(rows, &batch, NULL) == SERAC_OK && batch; i++)
        vector_release(batch);
    stream_close(rows);
    return 0;
}
