/* Reads one data or delete file, or a split of one, on the calling thread: the columns of the filter and of equality
 * deletes first, and the others only for the rows that are left. */
#ifndef SERAC_DATA_READ_FILE_READER_H
#define SERAC_DATA_READ_FILE_READER_H

#include "arrow/stream.h"
#include "data/deletes/deletes.h"
#include "data/formats/format_reader.h"

/* What these point to must outlive the stream. */
typedef struct file_read {
    file_io *io;
    const table_metadata *metadata;
    const name_mapping *mapping; /* or NULL. It alone is needed only while opening */
    const manifest_entry *entry;
    const data_type *row_type;
    const expression *filter;    /* bound, or NULL */
    task_deletes *deletes;       /* or NULL. The stream takes it over, even on failure */
    const deletion_vector *only; /* the positions to give, or NULL for all */
    bool keep_dictionaries;
    /* The row groups that start from `start` and before `end`. */
    int64_t start;
    int64_t end;
    bool is_awaited;         /* the file is remote, and the scan has nothing else to do until its rows come */
    read_counters *counters; /* or NULL */
} file_read;

/* The bytes of the split, by the manifest. */
uint64_t file_read_size(const file_read *read);
/* How many bytes are requested with the footer: the split's, if it is awaited and all of them will be read. */
uint64_t file_read_early_bytes(const file_read *read);

serac_status file_reader_open(const file_read *read, batch_stream **stream, serac_error *error);
/* Opens the first group of a new stream, and returns when the pages that it will first read have arrived. */
serac_status file_reader_fetch(batch_stream *stream, serac_error *error);
/* For a remote file: from now on a call either waits or computes, and gives an empty batch when it is time for the
 * other. The stream's hints say which is next. */
void file_reader_give_hints(batch_stream *stream);

#endif
