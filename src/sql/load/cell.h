/* Numbers, dates and truth values as people and spreadsheets spell them. */
#ifndef SERAC_SQL_LOAD_CELL_H
#define SERAC_SQL_LOAD_CELL_H

#include "arrow/value.h"

/* The two choices that a cell's text may leave open. */
typedef struct cell_style {
    bool decimal_comma; /* 1.234,5 rather than 1,234.5 */
    bool month_first;   /* 01/02/2024 is in January */
} cell_style;

/* The ways in which a cell can be read. A column's are those that all of its cells share. */
enum {
    READS_BOOLEAN = 1 << 0,
    READS_POINT = 1 << 1,         /* as a number with a decimal point */
    READS_COMMA = 1 << 2,         /* as a number with a decimal comma */
    READS_POINT_WHOLE = 1 << 3,   /* and then it is a long */
    READS_COMMA_WHOLE = 1 << 4,   /* likewise */
    READS_DAY_FIRST = 1 << 5,     /* as a date or a timestamp */
    READS_MONTH_FIRST = 1 << 6,   /* likewise */
    READS_WITHOUT_TIME = 1 << 7,  /* and then it is a date */
    READS_WITHOUT_ZONE = 1 << 8,  /* and then it has no offset */
    READS_IN_MICROS = 1 << 9,     /* and then microseconds hold it */
    READS_ALIKE = 1 << 10,        /* to the same value in every style that reads it */
    READS_WITHOUT_LOSS = 1 << 11, /* it is no code, such as 007, whose spelling a number would lose */
    READS_TYPED = READS_BOOLEAN | READS_POINT | READS_COMMA | READS_DAY_FIRST | READS_MONTH_FIRST,
    READS_ANY_WAY = (1 << 12) - 1,
};

/* Without the blanks around it. */
slice cell_trim(slice text);
/* Whether trimmed text is empty or says that there is no value, as NULL, N/A and \N do. */
bool cell_is_missing(slice text);

/* Both take trimmed text. The value may refer to `text` or to `arena`. */
unsigned cell_readings(slice text);
serac_status cell_parse(arena *arena, const data_type *type, cell_style style, slice text, value *item,
                        serac_error *error);

#endif
