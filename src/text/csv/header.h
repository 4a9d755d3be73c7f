/* Finds the header of a CSV file, and tells it apart from a title above it and from data. */
#ifndef SERAC_TEXT_CSV_HEADER_H
#define SERAC_TEXT_CSV_HEADER_H

#include "arrow/data_type.h"
#include "text/cell.h"

/* One of a file's first records, other than an empty line. */
typedef struct sample_row {
    slice text;
    const cell *cells;
    size_t cell_count;
    size_t line;
    bool follows_gap; /* an empty line */
    bool has_fault;   /* a bad quote, which leaves the line as one cell */
} sample_row;

typedef LIST(sample_row) sample_rows;

/* Trimmed, and empty past the row's end. */
static inline slice sample_cell(const sample_row *row, size_t position)
{
    return position < row->cell_count ? text_trim(cell_text(row->cells[position])) : (slice){0};
}

/* Whether the table has a column of that name, in any letter case. It is looked for at `position` first. */
bool csv_is_known_name(const data_type *table, slice name, size_t position);

/* `table` may be NULL. Rows are never skipped if they could be data: then it fails, and asks for --skip-rows. */
serac_status csv_header_find(const sample_rows *rows, const data_type *table, size_t *header, serac_error *error);

#endif
