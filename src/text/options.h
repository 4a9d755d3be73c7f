/* What a user can say about CSV and JSON files. What is left zero is worked out from the files. */
#ifndef SERAC_TEXT_OPTIONS_H
#define SERAC_TEXT_OPTIONS_H

#include "arrow/data_type.h"

typedef enum text_format {
    TEXT_UNKNOWN,
    TEXT_CSV,
    TEXT_TSV,
    TEXT_JSON,
} text_format;

/* How a cell holds a delimiter, a line break or a quote. */
typedef enum csv_quoting {
    QUOTING_UNKNOWN,
    QUOTING_DOUBLE,    /* "say ""hi""", as RFC 4180 has it */
    QUOTING_BACKSLASH, /* "say \"hi\"", as Spark writes it */
    QUOTING_POSTGRES,  /* no quotes, but \t, \n and \\, and \N for null: the text format of COPY */
    QUOTING_NONE,      /* it cannot, and a quote is a character like any other */
} csv_quoting;

/* What a row of nothing but delimiters is. */
typedef enum empty_rows {
    EMPTY_ROWS_UNKNOWN,
    EMPTY_ROWS_KEEP, /* a row of nulls */
    EMPTY_ROWS_SKIP,
} empty_rows;

typedef struct text_options {
    text_format format;   /* whatever the files are called */
    const char *encoding; /* a name that iconv knows; NULL for UTF-8 */
    char delimiter;
    csv_quoting quoting;
    empty_rows empty_rows;
    bool has_skip_rows;
    int64_t skip_rows; /* above the header, not counting empty lines */
    bool no_header;
    bool keep_apostrophes;         /* that text/formula.h would take for escapes */
    bool trim;                     /* drop the blanks around strings too */
    char decimal_mark;             /* '.' or ',' */
    char date_order;               /* 'd' or 'm', for what comes first in 01/02/2024 */
    const data_type *column_types; /* a struct of the columns whose types the user chose, or NULL */
} text_options;

#endif
