#include "net/libpq.h"

static const library_spec postgres_library = {SYSTEM_LIBRARY("pq", ".5"), "a connection to PostgreSQL",
                                              "the package libpq5", LIBPQ_FUNCTIONS(LIBRARY_SYMBOL)};

/* A password with a bare @ or / spills into the host, the port or the database, which libpq's messages repeat. */
static bool has_spilled_password(const properties *parameters)
{
    const char *host = properties_get(parameters, "host", "");
    const char *port = properties_get(parameters, "port", "");
    return (*host && *host != '/' && strchr(host + 1, '@')) || port[strspn(port, "0123456789, ")] ||
           (!properties_get(parameters, "user", NULL) && strchr(properties_get(parameters, "dbname", ""), '@'));
}

serac_status libpq_prepare(libpq_connection *connection, arena *arena, const char *uri, properties *parameters,
                           serac_error *error)
{
    property defaults[] = {{"connect_timeout", "20"},
                           {"tcp_user_timeout", "60000"},
                           {"keepalives_idle", "30"},
                           {"fallback_application_name", "serac"}};
    TRY(library_load(&postgres_library, &connection->api, error));
    TRY_ALLOC(properties_merge(arena, parameters, &(properties){defaults, COUNT_OF(defaults)}), error);
    /* libpq's own complaint would quote the URI, password and all. */
    PQconninfoOption *parsed = connection->api.PQconninfoParse(uri, NULL);
    if (!parsed)
        return fail(error, SERAC_INVALID, "the uri is malformed, or has a parameter that libpq does not know");
    bool copied = true;
    for (const PQconninfoOption *option = parsed; option->keyword && copied; option++)
        copied = !option->val || properties_set(arena, parameters, option->keyword, option->val);
    connection->api.PQconninfoFree(parsed);
    TRY_ALLOC(copied, error);
    if (has_spilled_password(parameters))
        return fail(error, SERAC_INVALID, "the uri is malformed: in a password, write @ as %%40 and / as %%2F");
    return SERAC_OK;
}

static void ignore_notice(void *argument, const char *message)
{
    (void)argument, (void)message;
}

serac_status libpq_connect(libpq_connection *connection, arena *arena, properties *parameters, serac_error *error)
{
    const libpq_api *api = &connection->api;
    TRY_ALLOC(properties_set(arena, parameters, "client_encoding", "UTF8"), error);
    const char **keys = arena_new(arena, const char *, parameters->count + 1);
    const char **values = arena_new(arena, const char *, parameters->count + 1);
    TRY_ALLOC(keys && values, error);
    for (size_t i = 0; i < parameters->count; i++) {
        keys[i] = parameters->items[i].key;
        values[i] = parameters->items[i].value;
    }
    TRY_ALLOC(connection->handle = api->PQconnectdbParams(keys, values, 0), error);
    if (api->PQstatus(connection->handle) != CONNECTION_OK) {
        bool denied = strstr(api->PQerrorMessage(connection->handle), "password");
        return libpq_fail(connection, denied ? SERAC_DENIED : SERAC_IO, error);
    }
    api->PQsetNoticeProcessor(connection->handle, ignore_notice, NULL);
    return SERAC_OK;
}

void libpq_close(libpq_connection *connection)
{
    if (connection->handle)
        connection->api.PQfinish(connection->handle);
    connection->handle = NULL;
}

serac_status libpq_fail(const libpq_connection *connection, serac_status status, serac_error *error)
{
    const char *message = connection->api.PQerrorMessage(connection->handle);
    return fail(error, status, "%.*s", (int)strcspn(message, "\n"), message);
}
