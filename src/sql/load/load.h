/* Loads CSV, TSV and JSON files. DuckDB cuts them into cells and serac reads each cell, twice: first to learn the types
 * and the spelling of numbers and dates from all rows, and then to write them. */
#ifndef SERAC_SQL_LOAD_LOAD_H
#define SERAC_SQL_LOAD_LOAD_H

#include "table/load/load.h"

/* What is left zero is worked out from the files. */
typedef struct text_options {
    const char *format; /* "csv", "tsv" or "json", whatever the files are called */
    char delimiter;
    bool has_skip_rows;
    int64_t skip_rows; /* above the header, not counting empty lines */
    bool no_header;
    bool keep_apostrophes;   /* that text/formula.h would take for escapes */
    bool trim;               /* drop the blanks around strings too */
    char decimal_mark;       /* '.' or ',' */
    char date_order;         /* 'd' or 'm', for what comes first in 01/02/2024 */
    properties column_types; /* SQL types of new columns */

    /* Told what was passed over or decided that the user may not expect. May be NULL. */
    void (*note)(void *argument, const char *text);
    void *note_argument;
} text_options;

/* table_load_files(), for text files too. One load takes either text files or others. */
serac_status sql_load_files(serac_catalog *catalog, table_name name, const char *const *sources, size_t source_count,
                            const load_options *options, const text_options *text, load_result *result,
                            serac_error *error);

#endif
