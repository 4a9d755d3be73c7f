/* PostgreSQL's client library, which the SQL catalog and replication load on first use. */
#ifndef SERAC_NET_LIBPQ_H
#define SERAC_NET_LIBPQ_H

#include <libpq-fe.h>

#include "base/library.h"
#include "base/properties.h"

// clang-format off
#define LIBPQ_FUNCTIONS(X) \
    X(PQconnectdbParams) X(PQconninfoParse) X(PQconninfoFree) X(PQstatus) X(PQerrorMessage) X(PQfinish) \
    X(PQsetNoticeProcessor) X(PQexecParams) X(PQresultStatus) X(PQresultErrorField) X(PQntuples) X(PQnfields) \
    X(PQgetisnull) X(PQgetvalue) X(PQcmdTuples) X(PQclear) X(PQsendQuery) X(PQisBusy) X(PQconsumeInput) X(PQsocket) \
    X(PQgetResult) X(PQgetCopyData) X(PQputCopyData) X(PQputCopyEnd) X(PQflush) X(PQfreemem)
// clang-format on

typedef struct libpq_api {
    LIBPQ_FUNCTIONS(LIBRARY_MEMBER)
} libpq_api;

/* Zeroed is closed. */
typedef struct libpq_connection {
    libpq_api api;
    PGconn *handle;
} libpq_connection;

/* Loads the library, and fills `parameters` with serac's defaults and those of `uri`, which no error repeats. */
serac_status libpq_prepare(libpq_connection *connection, arena *arena, const char *uri, properties *parameters,
                           serac_error *error);
/* Call libpq_close() even when this fails. */
serac_status libpq_connect(libpq_connection *connection, arena *arena, properties *parameters, serac_error *error);
void libpq_close(libpq_connection *connection);

/* Fails with the first line of the library's last message. */
serac_status libpq_fail(const libpq_connection *connection, serac_status status, serac_error *error);

#endif
