/* The table that an ingest feeds. It commits one set of changes in the background while the next is gathered. */
#ifndef SERAC_INGEST_SINK_H
#define SERAC_INGEST_SINK_H

#include "base/pool.h"
#include "ingest/change_set.h"
#include "ingest/checkpoint.h"
#include "table/table.h"

/* Zero it, and set the first four members. From sink_start() to sink_await(), the rest belongs to another thread. */
typedef struct table_sink {
    serac_catalog *catalog;
    const ingest_options *options;
    const char *topic;    /* or NULL */
    int64_t committed_ms; /* when the last commit ended, or the ingest began */

    serac_table *table;
    serac_table *dead_letter;
    checkpoint position;
    int64_t commit_count;

    pool_task task;
    change_set *changes; /* that were handed over and are not committed */
    int64_t lag;         /* when they were */
    serac_status status;
    serac_error error;
} table_sink;

/* A missing table is SERAC_NOT_FOUND, unless `new_type` gives the columns to create it with. */
serac_status sink_open(table_sink *sink, table_name name, const data_type *new_type, serac_error *error);
void sink_free(table_sink *sink);

/* Takes ownership of `changes`, commits them, reports the commit, and maintains the table. The previous sink_await()
 * must have succeeded, and the next one returns the outcome. In the background, this work has one thread fewer. */
void sink_start(table_sink *sink, change_set *changes, int64_t lag, bool in_background);
/* Whether sink_await() would have to wait. */
bool sink_is_busy(table_sink *sink);
/* Waits for the commit. A failure is returned again until one of the next two functions is called, so that nothing is
 * committed after the changes that failed. */
serac_status sink_await(table_sink *sink, serac_error *error);

/* The calls below come after sink_await(). */

/* Starts again on changes whose commit was cancelled. */
void sink_resume(table_sink *sink);
/* Forgets changes that failed, and moves to the table's newest version and the offsets that it records. */
serac_status sink_rewind(table_sink *sink, serac_error *error);
/* Adds the columns of a change that the table lacks. */
serac_status sink_evolve(table_sink *sink, const record_change *change, serac_error *error);

#endif
