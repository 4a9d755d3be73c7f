/* Reads bytes of a Parquet file for one thread. A local file is read a page at a time into reused memory, so skipped
 * pages cost nothing. For a remote file, the caller names ranges in advance, and they are coalesced and requested
 * together. */
#ifndef SERAC_PARQUET_READ_FETCHER_H
#define SERAC_PARQUET_READ_FETCHER_H

#include "base/list.h"
#include "parquet/file.h"

/* Set `file`, and zero the rest. */
typedef struct fetcher {
    const parquet_file *file;
    LIST(parquet_extent) wanted;
    LIST(fetched_range *) fetched;
    uint64_t wanted_bytes; /* of all ranges that were ever named */
} fetcher;

/* Whether the file is remote, and the range is neither held nor on its way. */
bool fetcher_lacks(const fetcher *source, parquet_extent range);
/* Names a range to fetch ahead, which a local file ignores; false when memory ran out. */
bool fetcher_want(fetcher *source, parquet_extent range);
/* Starts fetching what was named, as far as the memory budget allows. */
serac_status fetcher_submit(fetcher *source, serac_error *error);
/* The same, and returns when it has arrived. */
serac_status fetcher_fetch(fetcher *source, serac_error *error);
/* Takes ownership of bytes that came in another way, if the budget has room. */
serac_status fetcher_adopt(fetcher *source, read_window *window, serac_error *error);

/* Gives at least the bytes of `range`, and maybe more, followed by BUFFER_PADDING bytes. They last until `window` is
 * next used. If the file must be read, `ahead` more bytes are read too. */
serac_status fetcher_get(fetcher *source, read_window *window, parquet_extent range, int64_t ahead, slice *bytes,
                         serac_error *error);

void fetcher_free(fetcher *source);

#endif
