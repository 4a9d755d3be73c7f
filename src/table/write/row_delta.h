/* Commits files that another engine wrote, as serac/row_delta.h describes them. */
#ifndef SERAC_TABLE_WRITE_ROW_DELTA_H
#define SERAC_TABLE_WRITE_ROW_DELTA_H

#include "serac/row_delta.h"
#include "table/write/write.h"

/* `read_filter` is the delta's, parsed, or NULL. */
serac_status table_commit_row_delta(serac_table *table, const serac_row_delta *delta, const expression *read_filter,
                                    const write_target *target, serac_error *error);

#endif
