/* A connection to the database that is mirrored. Every wait ends when the context is cancelled. */
#ifndef SERAC_REPLICATE_CONNECTION_H
#define SERAC_REPLICATE_CONNECTION_H

#include "base/context.h"
#include "base/cursor.h"
#include "net/libpq.h"

/* Zeroed is closed. A lost connection is SERAC_IO, and a statement that met a concurrent change is SERAC_CONFLICT. */
typedef struct source_connection {
    libpq_connection libpq;
    serac_context *context;
    arena arena;       /* holds `cells` */
    string_list cells; /* of the last statement's rows, one row after another; NULL for a null */
    char *message;     /* the last that was received */
} source_connection;

/* Sets the session up so that values are spelled as values.h reads them. Call source_close() even when this fails. */
serac_status source_connect(serac_context *context, const char *uri, bool for_replication,
                            source_connection *connection, serac_error *error);
void source_close(source_connection *connection);

/* Runs statements as one transaction. For a COPY or START_REPLICATION it returns once messages can be received. */
serac_status source_run(source_connection *connection, serac_error *error, const char *format, ...) PRINTF_LIKE(3, 4);
/* Joins the snapshot that a new slot exported, until COMMIT. */
serac_status source_join_snapshot(source_connection *connection, const char *snapshot, serac_error *error);

typedef enum source_arrival {
    ARRIVED_MESSAGE,
    ARRIVED_NOTHING,
    ARRIVED_END,
} source_arrival;

/* Takes the next message if it has arrived. It is valid until the next call. */
serac_status source_receive(source_connection *connection, cursor *message, source_arrival *arrival,
                            serac_error *error);
/* Waits a short while for more to arrive. */
serac_status source_wait(source_connection *connection, serac_error *error);
serac_status source_send(source_connection *connection, slice message, serac_error *error);
/* Ends a stream of the log, once the server has taken all that was sent. */
serac_status source_end_stream(source_connection *connection, serac_error *error);

/* A signed big-endian number of 1 to 8 bytes, as the protocol has them. */
static inline bool cursor_big_endian(cursor *in, size_t size, int64_t *number)
{
    uint64_t bits = 0;
    bool whole = cursor_read(in, &bits, size);
    *number = (int64_t)__builtin_bswap64(bits) >> (64 - 8 * size);
    return whole;
}

#endif
