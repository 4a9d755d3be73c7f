/* One CSV or JSON file as rows whose cells are still text. */
#ifndef SERAC_SQL_LOAD_TEXT_FILE_H
#define SERAC_SQL_LOAD_TEXT_FILE_H

#include "sql/load/load.h"
#include "sql/query.h"
#include "table/load/source_files.h"

typedef struct text_file {
    const source_file *source;
    const char *path; /* on local disk */
    const char *compression;
    bool is_json;
    bool keep_apostrophes;
    char delimiter;

    /* The columns. A string is text that is yet to be read; JSON has columns of other types too. */
    const data_type *type;
    sql_query *query;
    const data_type *json_type; /* as DuckDB found it. A double has passed through one before it became text */

    /* The layout of a CSV file. */
    size_t width;        /* the cells that DuckDB gives for each row: one more than any row should have */
    size_t header_width; /* the cells that a row must have */
    size_t skipped_rows; /* with the header */
    size_t *cells;       /* of each column */
    bool space_after_delimiter;
} text_file;

/* Reads the kind of a file from its name, or from `options`; false when it is no text file. */
bool text_file_recognize(const source_file *source, const text_options *options, text_file *file);

/* Appends "FUNCTION('path', compression = '...'". */
void text_file_append_call(buffer *out, const char *function, const text_file *file);

/* Each finds the file's columns. `table` is the row type of the table, or NULL when there is none yet. */
serac_status csv_file_prepare(sql_statement *statement, const text_options *options, const data_type *table,
                              text_file *file, serac_error *error);
serac_status json_file_prepare(sql_statement *statement, const data_type *table, text_file *file, serac_error *error);

/* Calls `visit` on batches of the file's type. Empty rows are left out. */
serac_status csv_file_read(const text_file *file, batch_visitor *visit, void *argument, serac_error *error);
serac_status json_file_read(const text_file *file, batch_visitor *visit, void *argument, serac_error *error);

#endif
