/* SQLite as a catalog's database. */
#include <errno.h>
#include <sqlite3.h>
#include <sys/stat.h>

#include "base/calendar.h"
#include "base/hash_map.h"
#include "base/library.h"
#include "base/memory.h"
#include "catalog/jdbc/database.h"

#define BUSY_PATIENCE_MS 60000

// clang-format off
#define SQLITE_FUNCTIONS(X) \
    X(sqlite3_bind_parameter_count) X(sqlite3_bind_parameter_name) X(sqlite3_bind_text) X(sqlite3_busy_handler) \
    X(sqlite3_changes) X(sqlite3_close) X(sqlite3_column_count) X(sqlite3_column_text) X(sqlite3_column_type) \
    X(sqlite3_errcode) X(sqlite3_errmsg) X(sqlite3_exec) X(sqlite3_finalize) X(sqlite3_open_v2) \
    X(sqlite3_prepare_v2) X(sqlite3_reset) X(sqlite3_step)
// clang-format on

typedef struct sqlite_api {
    SQLITE_FUNCTIONS(LIBRARY_MEMBER)
} sqlite_api;

/* Always the system's, and never carried in a package: two copies of SQLite in one process drop each other's locks. */
static const library_spec sqlite_library = {SYSTEM_LIBRARY("sqlite3", ".0"), "a SQLite catalog",
                                            "the package libsqlite3-0", SQLITE_FUNCTIONS(LIBRARY_SYMBOL)};

typedef struct sqlite_connection {
    sqlite_api api;
    serac_context *context;
    sqlite3 *handle;
    hash_map prepared; /* statements by their text */
    int64_t busy_since_ms;
} sqlite_connection;

static serac_status fail_sqlite(const sqlite_connection *connection, serac_error *error)
{
    serac_status status = SERAC_IO;
    switch (connection->api.sqlite3_errcode(connection->handle)) {
    case SQLITE_CONSTRAINT:
        status = SERAC_EXISTS;
        break;
    case SQLITE_IOERR:
        status = SERAC_COMMIT_UNKNOWN;
        break;
    case SQLITE_NOMEM:
        return fail_no_memory(error);
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        status = SERAC_CORRUPT;
        break;
    case SQLITE_BUSY:
        TRY(context_check(connection->context, error));
        break;
    default:
        break;
    }
    return fail(error, status, "%s", connection->api.sqlite3_errmsg(connection->handle));
}

/* SQLite's own handler sleeps up to 100 ms at a time, which would starve a writer, and cannot be cancelled. */
static int wait_while_busy(void *argument, int attempts)
{
    sqlite_connection *connection = argument;
    if (attempts == 0)
        connection->busy_since_ms = clock_steady_ms();
    return clock_steady_ms() - connection->busy_since_ms < BUSY_PATIENCE_MS &&
           context_sleep(connection->context, 1, NULL) == SERAC_OK;
}

static void disconnect(void *argument)
{
    sqlite_connection *connection = argument;
    for (size_t i = 0; i < connection->prepared.entries.count; i++)
        connection->api.sqlite3_finalize(connection->prepared.entries.items[i].pointer);
    hash_map_free(&connection->prepared);
    connection->api.sqlite3_close(connection->handle);
    memory_free(connection);
}

static serac_status make_parent_folders(const char *path, serac_error *error)
{
    char *folder = memory_strdup(path);
    TRY_ALLOC(folder, error);
    serac_status status = SERAC_OK;
    for (char *slash = strchr(folder + 1, '/'); slash && status == SERAC_OK; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(folder, 0777) != 0 && errno != EEXIST)
            status = fail_errno(error, errno, "cannot make the folder %s", folder);
        *slash = '/';
    }
    memory_free(folder);
    return status;
}

/* A new file gets a write-ahead log, with which a durable commit is one sync. An existing one keeps its owner's choice.
 */
static serac_status configure(sqlite_connection *connection, const char *path, bool is_new, serac_error *error)
{
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    if (connection->api.sqlite3_open_v2(path, &connection->handle, flags, NULL) != SQLITE_OK)
        return fail_sqlite(connection, error);
    connection->api.sqlite3_busy_handler(connection->handle, wait_while_busy, connection);
    /* EXTRA also syncs the folder once a rollback journal is deleted, which is that mode's commit point. */
    const char *pragmas = is_new ? "PRAGMA synchronous=EXTRA; PRAGMA journal_mode=WAL" : "PRAGMA synchronous=EXTRA";
    /* A change of journal mode reports a rival without calling the handler. */
    int64_t deadline = clock_steady_ms() + BUSY_PATIENCE_MS;
    int code;
    while ((code = connection->api.sqlite3_exec(connection->handle, pragmas, NULL, NULL, NULL)) == SQLITE_BUSY &&
           clock_steady_ms() < deadline)
        TRY(context_sleep(connection->context, 1, error));
    return code == SQLITE_OK ? SERAC_OK : fail_sqlite(connection, error);
}

static serac_status connect_to(serac_context *context, const char *path, const properties *settings, bool create,
                               void **result, serac_error *error)
{
    (void)settings;
    struct stat file;
    bool in_memory = strcmp(path, ":memory:") == 0;
    bool missing = !in_memory && stat(path, &file) != 0;
    if (missing && (errno != ENOENT || !create))
        return fail_errno(error, errno, "cannot open it");
    sqlite_api api;
    TRY(library_load(&sqlite_library, &api, error));
    if (missing)
        TRY(make_parent_folders(path, error));
    sqlite_connection *connection = memory_new(sqlite_connection, 1);
    TRY_ALLOC(connection, error);
    connection->api = api;
    connection->context = context;
    serac_status status = configure(connection, path, !in_memory && (missing || file.st_size == 0), error);
    if (status != SERAC_OK) {
        disconnect(connection);
        return status;
    }
    *result = connection;
    return SERAC_OK;
}

static serac_status run(sqlite_connection *connection, sqlite3_stmt *prepared, const database_statement *statement,
                        arena *arena, database_result *result, serac_error *error)
{
    for (int i = 1; i <= connection->api.sqlite3_bind_parameter_count(prepared); i++) {
        int number = connection->api.sqlite3_bind_parameter_name(prepared, i)[1] - '1';
        if (connection->api.sqlite3_bind_text(prepared, i, statement->parameters[number], -1, SQLITE_STATIC) !=
            SQLITE_OK)
            return fail_sqlite(connection, error);
    }
    int code;
    while ((code = connection->api.sqlite3_step(prepared)) == SQLITE_ROW) {
        for (int i = 0; i < connection->api.sqlite3_column_count(prepared); i++) {
            const char *cell = NULL;
            if (connection->api.sqlite3_column_type(prepared, i) != SQLITE_NULL) {
                cell = (const char *)connection->api.sqlite3_column_text(prepared, i);
                TRY_ALLOC(cell && (cell = arena_strdup(arena, cell)), error);
            }
            TRY_ALLOC(list_push(arena, &result->cells, cell), error);
        }
    }
    result->changed_rows = connection->api.sqlite3_changes(connection->handle);
    return code == SQLITE_DONE ? SERAC_OK : fail_sqlite(connection, error);
}

static serac_status execute(void *argument, const database_statement *statement, arena *arena, database_result *result,
                            serac_error *error)
{
    sqlite_connection *connection = argument;
    hash_entry *entry = hash_map_insert(&connection->prepared, slice_from_string(statement->sql), NULL);
    TRY_ALLOC(entry, error);
    sqlite3_stmt *prepared = entry->pointer;
    if (!prepared &&
        connection->api.sqlite3_prepare_v2(connection->handle, statement->sql, -1, &prepared, NULL) != SQLITE_OK)
        return fail_sqlite(connection, error);
    entry->pointer = prepared;
    serac_status status = run(connection, prepared, statement, arena, result, error);
    connection->api.sqlite3_reset(prepared);
    return status;
}

const database_driver sqlite_driver = {
    .begin = "BEGIN IMMEDIATE",
    .list_columns = "SELECT name FROM pragma_table_info($1)",
    .has_one_writer = true,
    .connect = connect_to,
    .disconnect = disconnect,
    .execute = execute,
};
