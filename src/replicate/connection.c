#include "replicate/connection.h"

#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"

#define WAIT_MS 50

/* No timeout may end a long copy or commit, so keepalives are what tells the server that serac is gone. With
 * row_security off, a policy that would hide rows is an error. Settings that a server lacks are left out. */
#define SESSION_SETTINGS                                                                                               \
    "SET search_path = pg_catalog; SELECT set_config(name, wanted, false) FROM pg_settings JOIN (VALUES "              \
    "('DateStyle', 'ISO'), ('TimeZone', 'UTC'), ('IntervalStyle', 'postgres'), ('extra_float_digits', '3'), "          \
    "('bytea_output', 'hex'), ('row_security', 'off'), ('jit', 'off'), ('statement_timeout', '0'), "                   \
    "('transaction_timeout', '0'), ('idle_in_transaction_session_timeout', '0'), ('idle_session_timeout', '0'), "      \
    "('wal_sender_timeout', '0'), ('tcp_keepalives_idle', '30'), ('tcp_keepalives_interval', '10'), "                  \
    "('default_transaction_isolation', 'read committed'), ('synchronous_commit', 'local')) "                           \
    "own (name, wanted) USING (name)"

static serac_status open_handle(source_connection *connection, const char *uri, bool for_replication,
                                serac_error *error)
{
    arena *arena = &connection->arena;
    properties parameters = {0};
    TRY(libpq_prepare(&connection->libpq, arena, uri, &parameters, error));
    TRY_ALLOC(properties_set(arena, &parameters, "replication", for_replication ? "database" : "false"), error);
    return libpq_connect(&connection->libpq, arena, &parameters, error);
}

serac_status source_connect(serac_context *context, const char *uri, bool for_replication,
                            source_connection *connection, serac_error *error)
{
    *connection = (source_connection){.context = context};
    TRY(open_handle(connection, uri, for_replication, error));
    return source_run(connection, error, SESSION_SETTINGS);
}

static void free_message(source_connection *connection)
{
    if (connection->message)
        connection->libpq.api.PQfreemem(connection->message);
    connection->message = NULL;
}

void source_close(source_connection *connection)
{
    free_message(connection);
    libpq_close(&connection->libpq);
    arena_free(&connection->arena);
}

static serac_status fail_lost(const source_connection *connection, serac_error *error)
{
    return error_prefix(error, libpq_fail(&connection->libpq, SERAC_IO, error), "PostgreSQL");
}

static serac_status fail_reply(const source_connection *connection, const PGresult *reply, serac_error *error)
{
    static const struct {
        const char *prefix; /* of a SQLSTATE */
        serac_status status;
    } states[] = {
        {"08", SERAC_IO},          {"57", SERAC_IO},          {"53300", SERAC_IO},
        {"40", SERAC_CONFLICT},    {"55006", SERAC_CONFLICT}, {"55P03", SERAC_CONFLICT},
        {"42703", SERAC_CONFLICT}, {"42P01", SERAC_CONFLICT}, {"42501", SERAC_DENIED},
    };
    const libpq_api *api = &connection->libpq.api;
    const char *state = api->PQresultErrorField(reply, PG_DIAG_SQLSTATE);
    const char *message = api->PQresultErrorField(reply, PG_DIAG_MESSAGE_PRIMARY);
    const char *hint = api->PQresultErrorField(reply, PG_DIAG_MESSAGE_HINT);
    if (!state || !message)
        return fail_lost(connection, error);
    serac_status status = SERAC_INVALID;
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        if (text_starts_with(state, states[i].prefix))
            status = states[i].status;
    }
    return fail(error, status, "PostgreSQL: %s%s%s", message, hint ? ". " : "", hint ? hint : "");
}

serac_status source_wait(source_connection *connection, serac_error *error)
{
    const libpq_connection *libpq = &connection->libpq;
    TRY(context_check(connection->context, error));
    (void)poll(&(struct pollfd){.fd = libpq->api.PQsocket(libpq->handle), .events = POLLIN}, 1, WAIT_MS);
    return libpq->api.PQconsumeInput(libpq->handle) ? SERAC_OK : fail_lost(connection, error);
}

static serac_status keep_cells(source_connection *connection, const PGresult *reply, serac_error *error)
{
    const libpq_api *api = &connection->libpq.api;
    connection->cells.count = 0;
    for (int row = 0; row < api->PQntuples(reply); row++) {
        for (int column = 0; column < api->PQnfields(reply); column++) {
            const char *cell = NULL;
            if (!api->PQgetisnull(reply, row, column))
                TRY_ALLOC(cell = arena_strdup(&connection->arena, api->PQgetvalue(reply, row, column)), error);
            TRY_ALLOC(list_push(&connection->arena, &connection->cells, cell), error);
        }
    }
    return SERAC_OK;
}

/* Reads to the last reply even after a failure, so that the connection can be used again. */
static serac_status read_replies(source_connection *connection, serac_error *error)
{
    const libpq_api *api = &connection->libpq.api;
    serac_status status = SERAC_OK;
    for (;;) {
        while (api->PQisBusy(connection->libpq.handle)) {
            serac_status waited = source_wait(connection, status == SERAC_OK ? error : NULL);
            if (waited != SERAC_OK)
                return status == SERAC_OK ? waited : status;
        }
        PGresult *reply = api->PQgetResult(connection->libpq.handle);
        if (!reply)
            return status;
        ExecStatusType kind = api->PQresultStatus(reply);
        bool streams = kind == PGRES_COPY_OUT || kind == PGRES_COPY_BOTH || kind == PGRES_COPY_IN;
        if (status == SERAC_OK && kind == PGRES_TUPLES_OK)
            status = keep_cells(connection, reply, error);
        else if (status == SERAC_OK && !streams && kind != PGRES_COMMAND_OK)
            status = fail_reply(connection, reply, error);
        api->PQclear(reply);
        if (streams)
            return status;
    }
}

serac_status source_run(source_connection *connection, serac_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *statements = NULL;
    int length = vasprintf(&statements, format, arguments);
    va_end(arguments);
    TRY_ALLOC(length >= 0, error);
    bool sent = connection->libpq.api.PQsendQuery(connection->libpq.handle, statements);
    free(statements);
    arena_reset(&connection->arena);
    connection->cells = (string_list){0};
    return sent ? read_replies(connection, error) : fail_lost(connection, error);
}

serac_status source_join_snapshot(source_connection *connection, const char *snapshot, serac_error *error)
{
    return source_run(connection, error,
                      "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET TRANSACTION SNAPSHOT '%s'", snapshot);
}

serac_status source_receive(source_connection *connection, cursor *message, source_arrival *arrival, serac_error *error)
{
    const libpq_connection *libpq = &connection->libpq;
    free_message(connection);
    int size = libpq->api.PQgetCopyData(libpq->handle, &connection->message, true);
    if (size == 0 && !libpq->api.PQconsumeInput(libpq->handle))
        return fail_lost(connection, error);
    if (size == 0)
        size = libpq->api.PQgetCopyData(libpq->handle, &connection->message, true);
    *arrival = size > 0 ? ARRIVED_MESSAGE : size == 0 ? ARRIVED_NOTHING : ARRIVED_END;
    *message = cursor_of(slice_of(connection->message, (size_t)MAX(size, 0)));
    if (size < -1)
        return fail_lost(connection, error);
    return size == -1 ? read_replies(connection, error) : SERAC_OK;
}

serac_status source_send(source_connection *connection, slice message, serac_error *error)
{
    const libpq_connection *libpq = &connection->libpq;
    bool sent = libpq->api.PQputCopyData(libpq->handle, (const char *)message.data, (int)message.size) == 1 &&
                libpq->api.PQflush(libpq->handle) == 0;
    return sent ? SERAC_OK : fail_lost(connection, error);
}

serac_status source_end_stream(source_connection *connection, serac_error *error)
{
    if (connection->libpq.api.PQputCopyEnd(connection->libpq.handle, NULL) != 1)
        return fail_lost(connection, error);
    for (source_arrival arrival = ARRIVED_MESSAGE; arrival != ARRIVED_END;) {
        if (arrival == ARRIVED_NOTHING)
            TRY(source_wait(connection, error));
        TRY(source_receive(connection, &(cursor){0}, &arrival, error));
    }
    return SERAC_OK;
}
