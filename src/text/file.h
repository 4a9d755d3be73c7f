/* One CSV or JSON file, cut into chunks of whole records that threads can read independently. */
#ifndef SERAC_TEXT_FILE_H
#define SERAC_TEXT_FILE_H

#include <pthread.h>

#include "io/spill.h"
#include "text/byte_input.h"
#include "text/csv/layout.h"

/* A zeroed struct is ready to use, and the owner frees `text`. */
typedef struct text_chunk {
    buffer text; /* followed by a zero byte */
    size_t index;
    uint64_t first_line;
    bool in_array; /* it starts inside the array around a JSON file's records */
} text_chunk;

/* A chunk of a pipe, compressed in a temporary file. */
typedef struct kept_chunk {
    text_chunk chunk; /* with the size of its text, and no bytes */
    int64_t offset;
    size_t size;
} kept_chunk;

typedef struct text_file {
    /* Set by the caller, who also initialises the locks. */
    file_io *io;
    const char *location;
    const char *name; /* for messages */
    size_t number;    /* in the load */
    int64_t size;
    properties folder_values; /* a null is a NULL value */
    text_format format;       /* by its name; the options and then its first bytes decide if that says nothing */
    const text_options *options;
    const data_type *table;    /* the row type, or NULL when there is no table yet */
    byte_input *input;         /* if it is already open; the file closes it */
    pthread_mutex_t lock;      /* over the reading */
    pthread_mutex_t kept_lock; /* over `kept`, which is written while another thread waits for the pipe */

    /* These stay as they are from the first chunk on. */
    bool has_layout;
    bool is_pipe;
    bool has_lines; /* of JSON */
    csv_layout csv;
    size_t start; /* the bytes before the first record */
    uint64_t first_line;

    text_chunk next;      /* what was read and is in no chunk yet */
    bool is_read;         /* to its end */
    serac_status failure; /* which one thread was told of; for the others the file has ended */
    bool is_replayed;
    spill_file *spill;
    LIST(kept_chunk) kept;
    arena arena;
} text_file;

/* What a name such as a.csv or a.jsonl.gz says. */
text_format text_format_of_name(const char *location);

/* Gives the next chunk, whose first line is 0 at the end. Even a file with no rows has one, for its header's sake. Any
 * number of threads may call it. Errors name the file. */
serac_status text_file_next(text_file *file, text_chunk *chunk, serac_error *error);
/* Copies the first records, and leaves them to be read. */
serac_status text_file_sample(text_file *file, text_chunk *chunk, serac_error *error);
/* Starts again after the end was reached. A pipe's chunks come from the temporary file. */
void text_file_rewind(text_file *file);
void text_file_free(text_file *file);

#endif
