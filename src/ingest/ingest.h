/* Streams records into a table, a commit at a time. */
#ifndef SERAC_INGEST_INGEST_H
#define SERAC_INGEST_INGEST_H

#include "catalog/catalog.h"
#include "ingest/source.h"

typedef struct ingest_report {
    int64_t records; /* of this commit, with the rejected ones */
    int64_t rejected;
    int64_t elapsed_ms; /* since the commit before */
    int64_t lag;        /* records that wait at the source, or -1 when unknown */
    int64_t snapshot_id;
} ingest_report;

typedef struct ingest_options {
    string_list keys;    /* upsert by these columns. Without them, identifier fields are the key if the table has any */
    int64_t interval_ms; /* the longest that a record waits for its commit */
    int64_t commit_bytes; /* or the most that waits, in memory */
    int64_t epoch_unit;   /* as in json_reading */
    bool evolve;
    const char *branch;            /* of a table that exists; NULL for main */
    const table_name *dead_letter; /* in the same catalog; NULL stops at a bad record */
    const char *registry_url;      /* or NULL */
    properties registry_settings;
    void (*report)(void *argument, const ingest_report *report); /* on any thread */
    void *argument;
} ingest_options;

typedef struct ingest ingest;

/* A missing table is created from the first records. `source` and `options` must outlive the ingest. */
serac_status ingest_new(serac_catalog *catalog, table_name name, record_source *source, const ingest_options *options,
                        ingest **job, serac_error *error);
/* Runs until the source ends. A bad record stops it once those before it are committed. After SERAC_CANCELLED, records
 * that were read may wait for ingest_flush(). */
serac_status ingest_run(ingest *job, serac_error *error);
serac_status ingest_flush(ingest *job, serac_error *error);
/* Accepts NULL. */
void ingest_free(ingest *job);

#endif
