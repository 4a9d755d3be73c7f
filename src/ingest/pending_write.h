/* Writes pending rows to a table, after giving the partial ones the cells that they keep. */
#ifndef SERAC_INGEST_PENDING_WRITE_H
#define SERAC_INGEST_PENDING_WRITE_H

#include "ingest/pending.h"
#include "table/write/write.h"

/* An upsert with keys, and otherwise an append. The rows stay pending. Their type is one of the table's schemas. */
serac_status pending_write(pending_rows *pending, serac_table *table, const write_target *target, write_result *result,
                           serac_error *error);

#endif
