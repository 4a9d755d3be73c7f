/* A sequence of batches, pulled by one thread at a time. An implementation has this struct as its first member. */
#ifndef SERAC_ARROW_STREAM_H
#define SERAC_ARROW_STREAM_H

#include "arrow/vector.h"

typedef struct batch_stream {
    const data_type *type; /* of the rows; valid until the stream is closed */
    serac_status (*next)(struct batch_stream *stream, vector **batch, serac_error *error);
    void (*close)(struct batch_stream *stream);
    /* Hints about the next call, from a stream of a remote file to arrow/parallel_stream.h. */
    bool waits;          /* it mostly waits on the network */
    uint64_t held_bytes; /* of the file, that the stream will then hold */
} batch_stream;

/* Gives a batch, which the caller releases and which may outlive the stream, or NULL at the end. */
static inline serac_status stream_next(batch_stream *stream, vector **batch, serac_error *error)
{
    *batch = NULL;
    return stream->next(stream, batch, error);
}

/* Accepts NULL. */
static inline void stream_close(batch_stream *stream)
{
    if (stream)
        stream->close(stream);
}

/* Calls `visit` on each batch that is left, and releases it. */
typedef serac_status batch_visitor(void *argument, vector *batch, serac_error *error);
serac_status stream_for_each(batch_stream *stream, batch_visitor *visit, void *argument, serac_error *error);
/* The same, and closes the stream even on failure. Without `visit`, the rows are read and dropped. */
serac_status stream_consume(batch_stream *stream, batch_visitor *visit, void *argument, serac_error *error);

/* A stream of batches that are already in memory. It copies `type` and retains each batch. */
serac_status stream_of_batches(const data_type *type, vector *const *batches, size_t count, batch_stream **stream,
                               serac_error *error);
/* A stream of `row_count` rows, given as one value for each column of the first row, then of the second... All is
 * copied. */
serac_status stream_of_values(const data_type *type, const value *cells, size_t row_count, batch_stream **stream,
                              serac_error *error);

#endif
