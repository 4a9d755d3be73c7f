/* Changes to a table without a key, in which a row may occur many times and a delete takes one of them. */
#ifndef SERAC_REPLICATE_WHOLE_ROWS_H
#define SERAC_REPLICATE_WHOLE_ROWS_H

#include "ingest/pending.h"
#include "table/table.h"

/* Both are of the table's row type and have no keys. Each removed row cancels an equal one, added or in the table.
 * SERAC_NOT_FOUND means that there was none. */
serac_status whole_rows_write(serac_table *table, pending_rows *added, pending_rows *removed, int64_t *bytes_written,
                              serac_error *error);

#endif
