/* A prefetched range of a remote file, held in memory that counts against the budget. */
#ifndef SERAC_PARQUET_READ_FETCHED_RANGE_H
#define SERAC_PARQUET_READ_FETCHED_RANGE_H

#include "io/io.h"
#include "parquet/footer.h"

/* Some bytes of a file. A zeroed struct is empty. */
typedef struct read_window {
    int64_t offset;
    buffer bytes;
} read_window;

/* Whether the window holds the range. If so, `bytes` runs from the start of the range to the end of the window. */
bool read_window_holds(const read_window *window, parquet_extent range, slice *bytes);

typedef struct fetched_range {
    serac_context *context;
    read_window window;
    read_range request; /* zeroed when the bytes were adopted */
    read_batch *pending;
    bool failed;
} fetched_range;

/* Gives NULL when the budget has no room. */
serac_status fetched_range_start(serac_context *context, input_file *input, parquet_extent range,
                                 fetched_range **fetched, serac_error *error);
/* Takes ownership of bytes that were fetched by other means. Returns NULL when the budget has no room. */
serac_status fetched_range_adopt(serac_context *context, read_window *window, fetched_range **fetched,
                                 serac_error *error);
/* Touches the buffer's pages in advance. Call it from a thread that would otherwise only wait, so that the thread which
 * receives every reply does not spend its time on page faults. */
void fetched_range_populate(fetched_range *fetched);
serac_status fetched_range_await(fetched_range *fetched, serac_error *error);
/* Accepts NULL. */
void fetched_range_free(fetched_range *fetched);

#endif
