/* PostgreSQL as a catalog's database, through libpq. */
#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"
#include "catalog/jdbc/database.h"
#include "catalog/jdbc/postgres_settings.h"
#include "net/libpq.h"

#define TEXT_TYPE_OID 25

static void disconnect(void *connection)
{
    libpq_close(connection);
    memory_free(connection);
}

static serac_status open_handle(libpq_connection *connection, arena *scratch, const char *uri,
                                const properties *settings, serac_error *error)
{
    properties parameters = {0};
    TRY(libpq_prepare(connection, scratch, uri, &parameters, error));
    TRY(postgres_settings_apply(scratch, settings, &parameters, error));
    return libpq_connect(connection, scratch, &parameters, error);
}

static serac_status connect_to(serac_context *context, const char *uri, const properties *settings, bool create,
                               void **result, serac_error *error)
{
    (void)context, (void)create;
    libpq_connection *connection = memory_new(libpq_connection, 1);
    TRY_ALLOC(connection, error);
    arena scratch = {0};
    serac_status status = open_handle(connection, &scratch, uri, settings, error);
    arena_free(&scratch);
    if (status != SERAC_OK) {
        disconnect(connection);
        return status;
    }
    *result = connection;
    return SERAC_OK;
}

static serac_status fail_postgres(const libpq_connection *connection, const PGresult *reply, serac_error *error)
{
    static const struct {
        const char *prefix; /* of a SQLSTATE */
        serac_status status;
    } states[] = {
        {"23505", SERAC_EXISTS},         {"42P07", SERAC_EXISTS},      {"42710", SERAC_EXISTS},
        {"40001", SERAC_CONFLICT},       {"40P01", SERAC_CONFLICT},    {"42501", SERAC_DENIED},
        {"22", SERAC_INVALID},           {"08", SERAC_COMMIT_UNKNOWN}, {"57", SERAC_COMMIT_UNKNOWN},
        {"40003", SERAC_COMMIT_UNKNOWN}, {"55P03", SERAC_CONFLICT},
    };
    const libpq_api *api = &connection->api;
    const char *state = api->PQresultErrorField(reply, PG_DIAG_SQLSTATE);
    const char *message = api->PQresultErrorField(reply, PG_DIAG_MESSAGE_PRIMARY);
    if (!state || !message || api->PQstatus(connection->handle) != CONNECTION_OK)
        return libpq_fail(connection, SERAC_COMMIT_UNKNOWN, error);
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        if (text_starts_with(state, states[i].prefix))
            return fail(error, states[i].status, "%s", message);
    }
    return fail(error, SERAC_IO, "%s", message);
}

static serac_status read_reply(const libpq_connection *connection, PGresult *reply, arena *arena,
                               database_result *result, serac_error *error)
{
    const libpq_api *api = &connection->api;
    ExecStatusType kind = api->PQresultStatus(reply);
    if (kind != PGRES_COMMAND_OK && kind != PGRES_TUPLES_OK)
        return fail_postgres(connection, reply, error);
    for (int row = 0; row < api->PQntuples(reply); row++) {
        for (int column = 0; column < api->PQnfields(reply); column++) {
            const char *cell = NULL;
            if (!api->PQgetisnull(reply, row, column))
                TRY_ALLOC(cell = arena_strdup(arena, api->PQgetvalue(reply, row, column)), error);
            TRY_ALLOC(list_push(arena, &result->cells, cell), error);
        }
    }
    result->changed_rows = strtoll(api->PQcmdTuples(reply), NULL, 10);
    return SERAC_OK;
}

static serac_status execute(void *argument, const database_statement *statement, arena *arena, database_result *result,
                            serac_error *error)
{
    libpq_connection *connection = argument;
    Oid types[STATEMENT_MAX_PARAMETERS];
    for (size_t i = 0; i < COUNT_OF(types); i++)
        types[i] = TEXT_TYPE_OID;
    PGresult *reply = connection->api.PQexecParams(connection->handle, statement->sql, STATEMENT_MAX_PARAMETERS, types,
                                                   statement->parameters, NULL, NULL, 0);
    serac_status status = read_reply(connection, reply, arena, result, error);
    connection->api.PQclear(reply);
    return status;
}

const database_driver postgres_driver = {
    .begin = "BEGIN",
    .list_columns = "SELECT attname FROM pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0",
    .connect = connect_to,
    .disconnect = disconnect,
    .execute = execute,
};
