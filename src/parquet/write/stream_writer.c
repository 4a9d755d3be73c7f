#include "parquet/write/stream_writer.h"

#define GROUP_ROWS (1 << 20)
#define GROUP_BYTES (32 << 20)

typedef struct stream_writer {
    arena arena;
    parquet_encoder *encoder;
    parquet_writer *file;
    size_t group_rows;
} stream_writer;

static serac_status end_group(stream_writer *writer, serac_error *error)
{
    if (writer->group_rows == 0)
        return SERAC_OK;
    parquet_encoded_group *group;
    TRY(parquet_encoder_finish(writer->encoder, &group, error));
    serac_status status = parquet_writer_append(writer->file, group, error);
    parquet_encoded_group_free(group);
    writer->group_rows = 0;
    return status;
}

static serac_status add_batch(void *argument, vector *batch, serac_error *error)
{
    stream_writer *writer = argument;
    TRY(parquet_encoder_add(writer->encoder, batch, 0, batch->length, GROUP_ROWS, error));
    writer->group_rows += batch->length;
    bool full = writer->group_rows >= GROUP_ROWS || parquet_encoder_size(writer->encoder) >= GROUP_BYTES;
    return full ? end_group(writer, error) : SERAC_OK;
}

static serac_status write_file(stream_writer *writer, batch_stream *rows, const parquet_write_options *options,
                               parquet_sink sink, serac_error *error)
{
    const parquet_write_plan *plan;
    TRY(parquet_write_prepare(&writer->arena, rows->type, options, &plan, error));
    TRY(parquet_encoder_new(plan, &writer->encoder, error));
    TRY(parquet_writer_new(plan, sink, &writer->file, error));
    TRY(stream_for_each(rows, add_batch, writer, error));
    TRY(end_group(writer, error));
    return parquet_writer_finish(writer->file, NULL, error);
}

serac_status parquet_write_stream(batch_stream *rows, const parquet_write_options *options, parquet_sink sink,
                                  serac_error *error)
{
    parquet_write_options defaults = parquet_write_defaults();
    stream_writer writer = {0};
    serac_status status = write_file(&writer, rows, options ? options : &defaults, sink, error);
    parquet_encoder_free(writer.encoder);
    parquet_writer_free(writer.file);
    arena_free(&writer.arena);
    return status;
}
