/* A stream of batches as the source of a load. */
#include "table/load/load_source.h"

typedef struct stream_source {
    load_job *job;
    batch_stream *rows;
    fitted_input input;
    data_writer *writer;
    uint64_t row_count;
} stream_source;

static serac_status write_batch(void *argument, vector *batch, serac_error *error)
{
    stream_source *source = argument;
    vector *fitted;
    TRY(dead_letters_fit(&source->input, batch, source->row_count, &fitted, error));
    serac_status status = data_writer_feed(source->writer, fitted, error);
    vector_release(fitted);
    source->row_count += batch->length;
    context_progress(catalog_context(source->job->catalog), "Reading", source->row_count, 0);
    return status;
}

static serac_status write_stream(void *argument, const load_target *target, serac_error *error)
{
    stream_source *source = argument;
    source->writer = target->writer;
    source->input.letters = target->letters;
    TRY(conform_prepare(&source->job->arena, source->rows->type, target->row_type, &source->input.plan, error));
    return stream_for_each(source->rows, write_batch, source, error);
}

serac_status load_stream(load_job *job, batch_stream *rows, const char *origin, serac_error *error)
{
    stream_source source = {job, rows, {.type = rows->type, .file = origin}};
    return load_commit(job, &(load_source){&(source_type){rows->type}, 1, write_stream, &source}, error);
}
