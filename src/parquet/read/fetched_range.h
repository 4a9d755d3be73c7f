/* Bytes of a remote file that are requested before they are read, in memory that counts against the budget. */
#ifndef SERAC_PARQUET_READ_FETCHED_RANGE_H
#define SERAC_PARQUET_READ_FETCHED_RANGE_H

#include "io/io.h"
#include "parquet/footer.h"

/* Some bytes of a file. Zeroed is empty. */
typedef struct read_window {
    int64_t offset;
    buffer bytes;
} read_window;

/* If so, `bytes` are those from the start of the range to the end of the window. */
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
/* Takes over bytes that came in another way, or gives NULL when the budget has no room. */
serac_status fetched_range_adopt(serac_context *context, read_window *window, fetched_range **fetched,
                                 serac_error *error);
/* For a thread that would only wait. Otherwise the one that receives every reply spends its time on page faults. */
void fetched_range_populate(fetched_range *fetched);
serac_status fetched_range_await(fetched_range *fetched, serac_error *error);
/* Accepts NULL. */
void fetched_range_free(fetched_range *fetched);

#endif
