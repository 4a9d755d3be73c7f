/* PostgreSQL as a catalog's database, through libpq. */
#include <libpq-fe.h>
#include <stdlib.h>

#include "base/library.h"
#include "base/memory.h"
#include "base/text.h"
#include "catalog/jdbc/database.h"
#include "catalog/jdbc/postgres_settings.h"

#define TEXT_TYPE_OID 25

// clang-format off
#define POSTGRES_FUNCTIONS(X) \
    X(PQconnectdbParams) X(PQconninfoParse) X(PQconninfoFree) X(PQstatus) X(PQerrorMessage) X(PQfinish) \
    X(PQsetNoticeProcessor) X(PQexecParams) X(PQresultStatus) X(PQresultErrorField) X(PQntuples) X(PQnfields) \
    X(PQgetisnull) X(PQgetvalue) X(PQcmdTuples) X(PQclear)
// clang-format on

typedef struct postgres_api {
    POSTGRES_FUNCTIONS(LIBRARY_MEMBER)
} postgres_api;

static const library_spec postgres_library = {SYSTEM_LIBRARY("pq", ".5"), "a PostgreSQL catalog", "the package libpq5",
                                              POSTGRES_FUNCTIONS(LIBRARY_SYMBOL)};

typedef struct postgres_connection {
    postgres_api api;
    PGconn *handle;
} postgres_connection;

static void disconnect(void *argument)
{
    postgres_connection *connection = argument;
    if (connection->handle)
        connection->api.PQfinish(connection->handle);
    memory_free(connection);
}

static void ignore_notice(void *argument, const char *message)
{
    (void)argument, (void)message;
}

static serac_status fail_with_first_line(const char *message, serac_status status, serac_error *error)
{
    return fail(error, status, "%.*s", (int)strcspn(message, "\n"), message);
}

static serac_status read_uri(const postgres_api *api, arena *arena, const char *uri, properties *parameters,
                             serac_error *error)
{
    /* libpq's own complaint would quote the URI, password and all. */
    PQconninfoOption *parsed = api->PQconninfoParse(uri, NULL);
    if (!parsed)
        return fail(error, SERAC_INVALID, "the uri is malformed, or has a parameter that libpq does not know");
    bool copied = true;
    for (const PQconninfoOption *option = parsed; option->keyword && copied; option++)
        copied = !option->val || properties_set(arena, parameters, option->keyword, option->val);
    api->PQconninfoFree(parsed);
    TRY_ALLOC(copied, error);
    return SERAC_OK;
}

static serac_status open_handle(postgres_connection *connection, arena *scratch, const char *uri,
                                const properties *settings, serac_error *error)
{
    property defaults[] = {{"connect_timeout", "20"},
                           {"tcp_user_timeout", "60000"},
                           {"keepalives_idle", "30"},
                           {"fallback_application_name", "serac"}};
    const postgres_api *api = &connection->api;
    TRY(library_load(&postgres_library, &connection->api, error));
    properties parameters = {0};
    TRY_ALLOC(properties_merge(scratch, &parameters, &(properties){defaults, COUNT_OF(defaults)}), error);
    TRY(read_uri(api, scratch, uri, &parameters, error));
    TRY(postgres_settings_apply(scratch, settings, &parameters, error));
    TRY_ALLOC(properties_set(scratch, &parameters, "client_encoding", "UTF8"), error);

    const char **keys = arena_new(scratch, const char *, parameters.count + 1);
    const char **values = arena_new(scratch, const char *, parameters.count + 1);
    TRY_ALLOC(keys && values, error);
    for (size_t i = 0; i < parameters.count; i++) {
        keys[i] = parameters.items[i].key;
        values[i] = parameters.items[i].value;
    }
    TRY_ALLOC(connection->handle = api->PQconnectdbParams(keys, values, 0), error);
    if (api->PQstatus(connection->handle) != CONNECTION_OK) {
        const char *message = api->PQerrorMessage(connection->handle);
        return fail_with_first_line(message, strstr(message, "password") ? SERAC_DENIED : SERAC_IO, error);
    }
    api->PQsetNoticeProcessor(connection->handle, ignore_notice, NULL);
    return SERAC_OK;
}

static serac_status connect_to(serac_context *context, const char *uri, const properties *settings, bool create,
                               void **result, serac_error *error)
{
    (void)context, (void)create;
    postgres_connection *connection = memory_new(postgres_connection, 1);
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

static serac_status fail_postgres(const postgres_connection *connection, const PGresult *reply, serac_error *error)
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
    const postgres_api *api = &connection->api;
    const char *state = api->PQresultErrorField(reply, PG_DIAG_SQLSTATE);
    const char *message = api->PQresultErrorField(reply, PG_DIAG_MESSAGE_PRIMARY);
    if (!state || !message || api->PQstatus(connection->handle) != CONNECTION_OK)
        return fail_with_first_line(api->PQerrorMessage(connection->handle), SERAC_COMMIT_UNKNOWN, error);
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        if (text_starts_with(state, states[i].prefix))
            return fail(error, states[i].status, "%s", message);
    }
    return fail(error, SERAC_IO, "%s", message);
}

static serac_status read_reply(const postgres_connection *connection, PGresult *reply, arena *arena,
                               database_result *result, serac_error *error)
{
    const postgres_api *api = &connection->api;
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
    postgres_connection *connection = argument;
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
