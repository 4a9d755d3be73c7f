/* One encoder on the calling thread, with the default settings. */
#include "table/maintenance/parquet_rows.h"

#include "parquet/write/writer.h"

#define ROW_GROUP_BYTES ((size_t)64 << 20)

typedef struct rows_writer {
    output_file *output;
    parquet_encoder *encoder;
    parquet_writer *writer;
    bool has_rows; /* in the open row group */
    arena memory;
} rows_writer;

static serac_status end_group(rows_writer *state, serac_error *error)
{
    parquet_encoded_group *group;
    state->has_rows = false;
    TRY(parquet_encoder_finish(state->encoder, &group, error));
    serac_status status = parquet_writer_append(state->writer, group, error);
    parquet_encoded_group_free(group);
    return status;
}

static serac_status add_batch(void *argument, vector *batch, serac_error *error)
{
    rows_writer *state = argument;
    if (batch->length == 0)
        return SERAC_OK;
    state->has_rows = true;
    TRY(parquet_encoder_add(state->encoder, batch, 0, batch->length, batch->length, error));
    return parquet_encoder_size(state->encoder) < ROW_GROUP_BYTES ? SERAC_OK : end_group(state, error);
}

static serac_status write_rows(rows_writer *state, batch_stream *rows, int64_t *file_size, serac_error *error)
{
    const parquet_write_plan *plan;
    parquet_write_options options = parquet_write_defaults();
    TRY(parquet_write_prepare(&state->memory, rows->type, &options, &plan, error));
    TRY(parquet_encoder_new(plan, &state->encoder, error));
    TRY(parquet_writer_new(plan, parquet_sink_of(state->output), &state->writer, error));
    TRY(stream_for_each(rows, add_batch, state, error));
    if (state->has_rows)
        TRY(end_group(state, error));
    TRY(parquet_writer_finish(state->writer, NULL, error));
    *file_size = output_position(state->output);
    return SERAC_OK;
}

serac_status parquet_rows_write(file_io *io, const char *location, batch_stream *rows, int64_t *file_size,
                                serac_error *error)
{
    rows_writer state = {0};
    serac_status status = io_create(io, location, WRITE_NEW, &state.output, error);
    if (status == SERAC_OK)
        status = write_rows(&state, rows, file_size, error);
    if (state.writer)
        parquet_writer_free(state.writer);
    if (state.encoder)
        parquet_encoder_free(state.encoder);
    if (status == SERAC_OK)
        status = output_close(state.output, error);
    else
        output_abort(state.output);
    arena_free(&state.memory);
    stream_close(rows);
    return status;
}
