/* Closes the files that one thread writes. A remote file is closed on one of the pool's waiting threads, so that the
 * next file can be encoded while it is uploaded. */
#ifndef SERAC_DATA_WRITE_FILE_CLOSER_H
#define SERAC_DATA_WRITE_FILE_CLOSER_H

#include "base/pool.h"
#include "data/write/file_factory.h"

#define CLOSING_FILES 16

typedef struct file_closing {
    pool_task task;
    file_series *series;
    size_t size;
    serac_status status;
    serac_error error;
} file_closing;

/* A zeroed struct is ready to use. It must not move. */
typedef struct file_closer {
    file_closing ring[CLOSING_FILES];
    size_t started;
    size_t ended;
    size_t size; /* of the files between those */
} file_closer;

/* First waits until the files that are still closing total at most `most_bytes`. It may return an earlier file's
 * failure. Nothing else may use the series until file_closer_finish(). */
serac_status file_closer_add(file_closer *closer, file_series *series, size_t most_bytes, serac_error *error);
/* Waits for every file, even after a failure. */
serac_status file_closer_finish(file_closer *closer, serac_error *error);

#endif
