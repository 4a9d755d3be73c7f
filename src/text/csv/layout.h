/* What the first lines of a CSV file show: its delimiter, its quoting, and where its header is. */
#ifndef SERAC_TEXT_CSV_LAYOUT_H
#define SERAC_TEXT_CSV_LAYOUT_H

#include "text/csv/syntax.h"

typedef struct csv_layout {
    csv_syntax syntax;
    /* One for each cell that a row must have. NULL where there is neither a name nor a value in the first rows. */
    string_list names;
    size_t header_size; /* bytes before the first row of data */
    size_t title_rows;  /* above the header, that nobody asked to skip */
    bool keeps_empty_rows;
} csv_layout;

/* The start of a file, after any byte order mark. */
typedef struct csv_sample {
    slice text;
    bool is_whole;
    bool had_mark;
    bool is_tsv;            /* by its name or by the options */
    const data_type *table; /* the row type of the table, or NULL when there is none yet */
} csv_sample;

/* Where the header cannot be told from data, it fails and names the option that settles it. */
serac_status csv_layout_find(arena *arena, const csv_sample *sample, const text_options *options, csv_layout *layout,
                             serac_error *error);

#endif
