/* A column's row index: for each row group of a stripe, its statistics and where it starts in each stream. Java's
 * reader skips nothing in a file without one, not even whole stripes. */
#ifndef SERAC_ORC_ROW_INDEX_H
#define SERAC_ORC_ROW_INDEX_H

#include "orc/column_encoder.h"

/* Appends the fields of the RowIndex message of a finished column. */
void orc_row_index_append(buffer *message, const orc_column *column, const orc_column_encoder *encoded,
                          const orc_compression *compression);

#endif
