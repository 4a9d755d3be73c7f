/* Running Spark SQL, with Iceberg's statements and procedures. After `SET dialect = duckdb`, a session's queries and
 * expressions are in DuckDB's dialect instead. */
#ifndef SERAC_SQL_H
#define SERAC_SQL_H

#include <stddef.h>

#include "serac/arrow.h"
#include "serac/catalog.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A session holds the current catalog and namespace, settings, temporary views and any open transaction. A session and
 * its results must be used by one thread at a time. */
typedef struct serac_session serac_session;

/* The value of a placeholder. Each `?` takes the next parameter, `$1` takes one by position, and `:name` or `$name`
 * takes one by name. A value is never parsed as SQL. */
typedef struct serac_parameter {
    const char *name; /* for a named placeholder; otherwise NULL */
    const char *type; /* such as "bigint", "decimal(9, 2)", "timestamp" (no zone) or "timestamptz"; NULL for a string */
    const char *data; /* the value as text, or the bytes of a binary; NULL for null */
    size_t size;      /* of `data` */
} serac_parameter;

/* Starts a session with `catalog` as its current catalog, which must outlive the session. When a statement names
 * another catalog, the session opens it from the configuration. */
SERAC_API serac_status serac_session_new(serac_catalog *catalog, serac_session **session, serac_error *error);
/* Rolls back an open transaction. Results stay readable until they are released. Accepts NULL. */
SERAC_API void serac_session_free(serac_session *session);

/* Runs the statements of `sql` in order and stops at the first failure. A statement that fails changes nothing. Unless
 * `rows` is NULL, it receives the result of the last statement, which the caller releases. If that statement is of a
 * kind that returns no rows, the stream has no columns. A query runs as its rows are read. */
SERAC_API serac_status serac_session_execute(serac_session *session, const char *sql, const serac_parameter *parameters,
                                             size_t parameter_count, struct ArrowArrayStream *rows, serac_error *error);

/* Reads all of `rows` into memory as the temporary view `name`, replacing any temporary view of that name. Takes
 * ownership of `rows`, even on failure. */
SERAC_API serac_status serac_session_register(serac_session *session, const char *name, struct ArrowArrayStream *rows,
                                              serac_error *error);

#ifdef __cplusplus
}
#endif

#endif
