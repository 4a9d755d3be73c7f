/* All rows of a file that belongs to no table, in the file's own type: what `load` reads. */
#ifndef SERAC_DATA_FILE_STREAM_H
#define SERAC_DATA_FILE_STREAM_H

#include "arrow/stream.h"
#include "io/io.h"
#include "manifest/data_file.h"

typedef struct file_stream_options {
    bool keep_dictionaries;
    bool unordered; /* as in stream_parts */
} file_stream_options;

/* Row groups are decoded in parallel. Opening reads the footer alone, so it is also the way to learn a file's type.
 * The stream retains `io`. */
serac_status file_stream_open(file_io *io, file_format format, const char *location, const file_stream_options *options,
                              batch_stream **stream, serac_error *error);

#endif
