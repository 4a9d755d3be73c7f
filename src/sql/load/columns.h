/* What the cells of a load's columns say about their types and their spelling. Files share a column by its name. */
#ifndef SERAC_SQL_LOAD_COLUMNS_H
#define SERAC_SQL_LOAD_COLUMNS_H

#include "sql/load/cell.h"
#include "sql/load/load.h"

/* A cell, kept for a message. */
typedef struct noted_cell {
    const char *location;
    uint64_t row; /* from 1; 0 for no cell */
    const char *text;
} noted_cell;

typedef struct text_column {
    const char *name;
    const data_type *type; /* the table's or the user's; else NULL until it is decided */
    cell_style style;
    bool is_json; /* its strings are never numbers */

    unsigned readings;    /* that its typed cells share */
    uint64_t typed_count; /* cells that read as anything but a string */
    uint64_t word_count;  /* the others */
    noted_cell first_word;
    noted_cell first_ambiguous;
} text_column;

typedef LIST(text_column *) text_column_list;

/* Whether more cells could change what is decided. */
bool text_column_is_open(const text_column *column);
/* Takes note of trimmed text; false when memory ran out. */
bool text_column_observe(arena *arena, text_column *column, slice text, const char *location, uint64_t row);

/* Gives each column its type and its style, or fails where the cells are ambiguous. A comma in a number is a decimal
 * one only when `commas_delimit` is false, or when some column proves it. */
serac_status text_columns_decide(arena *arena, const text_column_list *columns, const text_options *options,
                                 bool commas_delimit, serac_error *error);

#endif
