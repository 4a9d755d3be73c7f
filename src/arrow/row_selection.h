/* Rows of a file, by their position from its start. */
#ifndef SERAC_ARROW_ROW_SELECTION_H
#define SERAC_ARROW_ROW_SELECTION_H

#include "base/list.h"

typedef struct row_range {
    int64_t first;
    int64_t count;
} row_range;

/* Ascending, and not overlapping. */
typedef LIST(row_range) row_range_list;

/* Some or all of the rows of one batch. */
typedef struct row_selection {
    int64_t first;
    size_t count;
    const uint32_t *rows; /* those selected, ascending and counted from `first`; NULL for all */
    size_t selected;      /* at least one; `count` for all */
    bool is_last;         /* a promise that no later rows of the group will be read */
} row_selection;

#endif
