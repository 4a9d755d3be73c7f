/* Reads the records of a chunk into batches. */
#ifndef SERAC_TEXT_RECORDS_H
#define SERAC_TEXT_RECORDS_H

#include "base/text.h"
#include "text/convert/batch.h"
#include "text/file.h"

/* Hands every row of the chunk on, as good or as bad. It may change the chunk's text. */
serac_status text_read_chunk(text_batch *batch, const text_file *file, text_chunk *chunk, serac_error *error);

/* ---- Between the readers of the two formats. */

typedef struct chunk_reader {
    text_batch *batch;
    const text_file *file;
    const uint8_t *at;
    const uint8_t *end;
    uint64_t line; /* at `at` */
    bool is_utf8;  /* all of the chunk */
    bool in_array;
    uint8_t *line_end;     /* of a line of JSON that has more records, or NULL */
    text_column **columns; /* for each name of a CSV file's header, once they are found */

    cell *records; /* of the batch in hand */
    size_t capacity;
} chunk_reader;

/* Adds a row to the batch, and marks it bad if its text is not UTF-8. */
static inline serac_status chunk_reader_add_row(chunk_reader *reader, slice text, cell record, serac_error *error)
{
    text_batch *batch = reader->batch;
    size_t row = batch->row_count++;
    batch->rows[row] = (bad_row){{reader->file->name, reader->file->number, reader->line}, text};
    reader->records[row] = record;
    return reader->is_utf8 || utf8_is_valid(text) ? SERAC_OK : text_batch_reject(batch, row, error, NOT_UTF8);
}

/* The column of a name that all rows of the file have. One that the table cannot take is an error. */
serac_status chunk_reader_find_column(chunk_reader *reader, const char *name, text_column **column, serac_error *error);

/* Each fills one batch. */
serac_status csv_read_batch(chunk_reader *reader, serac_error *error);
serac_status json_read_batch(chunk_reader *reader, serac_error *error);

#endif
