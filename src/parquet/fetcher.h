/* Gets bytes of a Parquet file for one thread. A local file is read a page at a time into reused memory, so that pages
 * which are skipped cost nothing. A remote file's ranges are named ahead, coalesced and requested together. */
#ifndef SERAC_PARQUET_FETCHER_H
#define SERAC_PARQUET_FETCHER_H

#include "base/list.h"
#include "parquet/file.h"

/* Set `file`, and zero the rest. */
typedef struct fetcher {
    const parquet_file *file;
    LIST(parquet_extent) wanted;
    LIST(struct fetched_range *) fetched;
    uint64_t wanted_bytes; /* of all ranges that were ever named */
} fetcher;

/* Bytes that were not fetched ahead. Zeroed is empty. */
typedef struct read_window {
    int64_t offset;
    buffer bytes;
} read_window;

/* Names a range to fetch ahead, which a local file ignores; false when memory ran out. */
bool fetcher_want(fetcher *source, parquet_extent range);
/* Fetches what was named, as far as the memory budget allows, and returns when it has arrived. */
serac_status fetcher_fetch(fetcher *source, serac_error *error);

/* Gives at least the bytes of `range`, and maybe more, followed by BUFFER_PADDING bytes. They last until `window` is
 * next used. If the file must be read, `ahead` more bytes are read too. */
serac_status fetcher_get(fetcher *source, read_window *window, parquet_extent range, int64_t ahead, slice *bytes,
                         serac_error *error);

void fetcher_free(fetcher *source);

#endif
