/* ORC's ColumnStatistics message, of a stripe or a file. */
#ifndef SERAC_ORC_STATISTICS_H
#define SERAC_ORC_STATISTICS_H

#include "arrow/column_summary.h"
#include "orc/file.h"

typedef struct orc_statistics {
    int64_t value_count; /* without nulls; -1 when unknown */
    /* Null when unknown or known to be faulty in the file's writer. They may be loose, and refer to the file. Those of
     * floats and doubles say nothing of NaN, and may be NaN. */
    value lower;
    value upper;
    int64_t byte_count; /* of strings and binary values; -1 when unknown */
} orc_statistics;

orc_statistics orc_statistics_read(const orc_file *file, const orc_statistics_list *messages, size_t column);

/* Appends the fields of the message. */
void orc_statistics_append(buffer *message, const orc_column *column, const column_summary *summary, bool has_nulls);

#endif
