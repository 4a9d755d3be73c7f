/* Numbers and text as people read them on a terminal. */
#ifndef SERAC_CLI_HUMAN_H
#define SERAC_CLI_HUMAN_H

#include "arrow/data_type.h"

/* "6,001,215" */
short_text human_number(int64_t number);
/* "1 file", "1,024 files" */
short_text human_count(int64_t count, const char *noun);
/* "912 B", "1.5 GiB" */
short_text human_size(int64_t bytes);
/* "38 ms", "2.4 s", "5 min", "3 h", "12 days" */
short_text human_duration(int64_t milliseconds);

/* Appends text with its control characters escaped, so that data cannot move the cursor or recolour a terminal. It is
 * cut with an ellipsis past `max_width` columns. Gives the columns that it takes. */
size_t human_append_text(buffer *out, slice text, size_t max_width);
void human_append_repeated(buffer *out, const char *text, size_t count);

#endif
