/* The changes that a slot sends, in version 1 of pgoutput's protocol: whole transactions, in the order of their
 * commits, with values as text. */
#ifndef SERAC_REPLICATE_LOG_STREAM_H
#define SERAC_REPLICATE_LOG_STREAM_H

#include "arrow/value.h"
#include "replicate/source_table.h"

/* A place in the write-ahead log. To be at one is to have every transaction whose commit starts before it. */
typedef uint64_t log_position;

/* As PostgreSQL spells it: 16/B374D848. */
short_text log_position_text(log_position position);
/* 0 for NULL or malformed text. */
log_position log_position_parse(const char *text);

/* The letters are the protocol's. */
typedef enum log_event_kind {
    LOG_NOTHING = 0,     /* has arrived */
    LOG_KEEPALIVE = 'k', /* `position` is reached, unless a transaction is under way */
    LOG_BEGIN = 'B',     /* `position` is reached, and the transaction commits there */
    LOG_COMMIT = 'C',    /* `position` is reached */
    LOG_RELATION = 'R',  /* `body` has the columns of the table's next rows */
    LOG_INSERT = 'I',    /* `body` has rows: see log_read_row() */
    LOG_UPDATE = 'U',
    LOG_DELETE = 'D',
    LOG_TRUNCATE = 'T', /* `body` has the oids of tables */
} log_event_kind;

typedef struct log_event {
    log_event_kind kind; /* or another letter, which says nothing about rows */
    log_position position;
    int64_t oid;
    cursor body; /* valid until the next event */
} log_event;

serac_status log_start(source_connection *connection, const char *slot, serac_error *error);
/* Waits a short while at most. */
serac_status log_next(source_connection *connection, log_event *event, serac_error *error);
/* Lets the server discard the log before `position`, and asks how far it has read. */
serac_status log_confirm(source_connection *connection, log_position position, serac_error *error);

bool log_read_oid(cursor *body, int64_t *oid);
/* Whether the body of a LOG_RELATION has the table's columns, and an identity that holds its key. */
bool log_relation_matches(cursor body, const source_table *table);

/* Reads the next row of a change: the old one if it has that, maybe with only its key, and then the new one. A large
 * value that an update left as it was is not sent: its cell is null, and marked in `unchanged`. */
serac_status log_read_row(arena *arena, cursor *body, const source_table *table, value *cells, bool *unchanged,
                          serac_error *error);
static inline bool log_has_old_row(const cursor *body)
{
    return body->at < body->end && *body->at != 'N';
}

#endif
