/* Many streams of one type, run on the thread pool and read as one. */
#ifndef SERAC_ARROW_PARALLEL_STREAM_H
#define SERAC_ARROW_PARALLEL_STREAM_H

#include "arrow/stream.h"
#include "base/context.h"

typedef struct stream_parts {
    const data_type *type;
    size_t count;
    /* Opens one part, on any thread. A part that is set is closed even after a failure. */
    serac_status (*open)(void *argument, size_t index, batch_stream **part, serac_error *error);
    /* What a part will hold once it is open, like its own hint later. May be NULL. */
    uint64_t (*held_bytes)(void *argument, size_t index);
    /* Called once, after the last part was closed. May be NULL. */
    void (*close)(void *argument);
    void *argument;
    /* Returns batches as they become ready, which is quicker and uses less memory. Otherwise the parts come in
     * order. */
    bool unordered;
    /* Opening a part waits on the network, and the parts give hints. Their empty batches are dropped. */
    bool is_remote;
    bool has_limit;
    uint64_t limit;       /* rows, after which the stream ends */
    const char *activity; /* for progress, counted in parts; NULL for none */
} stream_parts;

/* Workers run ahead of the consumer by a bounded number of bytes. `parts->close` is called even on failure. */
serac_status parallel_stream_new(serac_context *context, const stream_parts *parts, batch_stream **stream,
                                 serac_error *error);

#endif
