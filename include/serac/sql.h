/* SQL over catalogs: Spark SQL with Iceberg's statements. `SET dialect = duckdb` gives a session DuckDB's queries. */
#ifndef SERAC_SQL_H
#define SERAC_SQL_H

#include <stddef.h>

#include "serac/arrow.h"
#include "serac/catalog.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A current catalog and namespace, settings, temporary views and perhaps an open transaction. One thread uses a
 * session and its results at a time. */
typedef struct serac_session serac_session;

/* A value for a placeholder: `?` in turn, `$1` by position, `:name` or `$name` by name. It is never read as SQL. */
typedef struct serac_parameter {
    const char *name; /* for a name; else NULL */
    const char *type; /* such as "bigint", "decimal(9, 2)", "timestamp" (no zone) or "timestamptz"; NULL for a string */
    const char *data; /* the value as text, or the bytes of a binary; NULL for null */
    size_t size;      /* of `data` */
} serac_parameter;

/* `catalog` is the current one at first, and must outlive the session. Others are opened by name, from the
 * configuration, when a statement names them. */
SERAC_API serac_status serac_session_new(serac_catalog *catalog, serac_session **session, serac_error *error);
/* Rolls back an open transaction. Results stay readable until they are released. Accepts NULL. */
SERAC_API void serac_session_free(serac_session *session);

/* Runs the statements of `sql` in order and stops at the first failure. A statement that fails changes nothing.
 * `rows`, unless NULL, receives the result of the last statement, which the caller releases; it has no columns when
 * that statement gives no rows. A query runs as its rows are read. */
SERAC_API serac_status serac_session_execute(serac_session *session, const char *sql, const serac_parameter *parameters,
                                             size_t parameter_count, struct ArrowArrayStream *rows, serac_error *error);

/* Reads all of `rows` into memory as the temporary view `name`, in place of any other. Takes over `rows`, even on
 * failure. */
SERAC_API serac_status serac_session_register(serac_session *session, const char *name, struct ArrowArrayStream *rows,
                                              serac_error *error);

#ifdef __cplusplus
}
#endif

#endif
