/* The parquet format. */
#include "cli/output/format.h"
#include "parquet/write/stream_writer.h"

static serac_status write_bytes(void *to, slice bytes, serac_error *error)
{
    return destination_write(to, bytes, error);
}

static serac_status write_parquet(destination *to, batch_stream *rows, bool continued, serac_error *error)
{
    (void)continued;
    return parquet_write_stream(rows, NULL, (parquet_sink){write_bytes, to}, error);
}

const output_format parquet_format = {.name = "parquet", .is_binary = true, .write = write_parquet};
