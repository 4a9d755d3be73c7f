/* What a record asks of the table: a plain row, a Debezium change event or a tombstone. */
#ifndef SERAC_INGEST_CHANGE_H
#define SERAC_INGEST_CHANGE_H

#include "ingest/registry.h"
#include "ingest/source.h"
#include "text/json_tape.h"

typedef struct record_change {
    const tape_node *removed;  /* holds the key of a row to delete first, or NULL */
    const tape_node *row;      /* to write, or NULL */
    const data_type *row_type; /* that `row` was written with, when it came as Avro */
    bool from_avro;
    bool needs_key; /* it changes or deletes an earlier row */
} record_change;

/* A zeroed struct is ready to use. */
typedef struct change_reader {
    schema_registry *registry; /* or NULL */
    json_tape tape;
    arena scratch; /* reset for each record */
} change_reader;

/* The change is valid until the next call. A bad record is SERAC_INVALID. */
serac_status change_read(change_reader *reader, const source_record *record, record_change *change, serac_error *error);
void change_reader_free(change_reader *reader);

#endif
