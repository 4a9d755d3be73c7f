/* The table that an ingest feeds: fits changes to its schema, holds them, and commits them with their offsets. */
#ifndef SERAC_INGEST_SINK_H
#define SERAC_INGEST_SINK_H

#include "ingest/change.h"
#include "ingest/checkpoint.h"
#include "ingest/ingest.h"
#include "ingest/pending.h"
#include "table/table.h"

/* Zero it, and set the first three members. */
typedef struct table_sink {
    serac_catalog *catalog;
    const ingest_options *options;
    const char *topic; /* or NULL */

    serac_table *table;
    const table_metadata *fitted_to; /* the version whose schema the pending rows have */
    arena arena;                     /* lasts as long as `fitted_to` */
    key_columns keys;
    string_list key_names;
    pending_rows rows;
    pending_rows rejected;
    serac_table *dead_letter;
    checkpoint position;
    int64_t commit_count;
    int64_t bytes_written; /* by the last commit */
} table_sink;

/* A missing table is SERAC_NOT_FOUND, unless `new_type` gives the columns to create it with. */
serac_status sink_open(table_sink *sink, table_name name, const data_type *new_type, serac_error *error);
void sink_free(table_sink *sink);

/* Forgets what is pending, and takes up the table's newest schema. */
serac_status sink_restart(table_sink *sink, serac_error *error);

/* Takes all of a change or nothing of it. It fails as json_to_value() does. */
serac_status sink_add(table_sink *sink, arena *scratch, const record_change *change, serac_error *error);
/* Holds a bad record for the dead letter table. */
serac_status sink_reject(table_sink *sink, const source_record *record, const char *reason, serac_error *error);

/* Adds the columns of a change that the table lacks. Nothing may be pending. */
serac_status sink_evolve(table_sink *sink, const record_change *change, serac_error *error);

/* After a failure the rows are still pending. */
serac_status sink_commit(table_sink *sink, int64_t *snapshot_id, serac_error *error);
/* Merges small files, if it is time. */
serac_status sink_compact(table_sink *sink, serac_error *error);

#endif
