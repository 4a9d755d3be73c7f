/* One HTTP request and its reply, independent of the HTTP library. */
#ifndef SERAC_SERVER_EXCHANGE_H
#define SERAC_SERVER_EXCHANGE_H

#include "server/access/access.h"
#include "server/state.h"

enum {
    HTTP_OK = 200,
    HTTP_NO_CONTENT = 204,
    HTTP_NOT_MODIFIED = 304,
    HTTP_BAD_REQUEST = 400,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_METHOD_NOT_ALLOWED = 405,
    HTTP_CONFLICT = 409,
    HTTP_UNPROCESSABLE = 422,
    HTTP_SERVER_ERROR = 500,
    HTTP_UNAVAILABLE = 503,
};

typedef struct exchange {
    server *server;
    serac_catalog *catalog;
    arena arena;
    int64_t started_micros;

    const char *method;
    const char *path;    /* as it was sent */
    const char *address; /* of the client */
    properties headers;  /* their names are in lower case */
    properties query;    /* decoded */
    buffer body;

    const struct route *route; /* NULL when none matches */
    table_name name;           /* what the path names; a handler adds what the body names, for the logs */
    entry_kind kind;           /* of that */
    const char *detail;        /* the path's last parameter, after the table */
    json_t *json;              /* the body of a POST */
    principal caller;

    int status;
    const char *error_type; /* such as "NoSuchTableException" */
    const char *content_type;
    properties reply_headers;
    buffer reply;
    bool vended_credentials;
    bool reply_is_entry; /* the reply is the table or view at `name` */
} exchange;

typedef serac_status route_handler(exchange *call, serac_error *error);

/* Fails with a chosen HTTP status and error type. Any other failure gets those that fit its serac_status. */
#define refuse(call, error, http_status, type, ...)                                                                    \
    ((call)->status = (http_status), (call)->error_type = (type), fail((error), SERAC_INVALID, __VA_ARGS__))

/* TRY, for a step that reads the request: what it finds corrupt is the client's fault, not the server's. */
#define TRY_REQUEST(step) TRY(blame_request(step))

static inline serac_status blame_request(serac_status status)
{
    return status == SERAC_CORRUPT ? SERAC_INVALID : status;
}

/* Percent-decoding, with "+" for a space. Bytes that are not UTF-8 text are SERAC_INVALID. */
serac_status decode_component(arena *arena, slice encoded, const char **text, serac_error *error);
/* Splits a decoded namespace at its unit separators. */
serac_status decode_namespace(exchange *call, const char *text, namespace_name *space, serac_error *error);
/* Reads {"namespace": [...], "name": ...}, and the array alone. */
serac_status read_table_name(exchange *call, const json_t *json, table_name *name, serac_error *error);
serac_status read_namespace(exchange *call, const json_t *json, namespace_name *space, serac_error *error);
/* Reads the member "name" of the body into the exchange's name. */
serac_status read_entry_name(exchange *call, serac_error *error);
/* Reads the body's "properties". */
serac_status read_entry_properties(exchange *call, properties *settings, serac_error *error);

/* Refuses a caller who lacks `level` on a namespace. */
serac_status exchange_authorize(exchange *call, namespace_name space, access_level level, serac_error *error);

/* Takes ownership of `json`. */
serac_status reply_json(exchange *call, json_t *json, serac_error *error);
serac_status reply_header(exchange *call, const char *name, const char *text, serac_error *error);
/* Makes the reply the spec's error body. */
void reply_failure(exchange *call, serac_status status, const serac_error *error);

/* Each returns `status`. It first gives a SERAC_NOT_FOUND or SERAC_EXISTS the error type and message that Java's server
 * uses, which its clients turn into exceptions. The last is for a change that would give `name` to a new table or
 * view. */
serac_status explain_namespace(exchange *call, serac_status status, namespace_name space, serac_error *error);
serac_status explain_entry(exchange *call, serac_status status, table_name name, serac_error *error);
serac_status explain_creation(exchange *call, serac_status status, table_name name, serac_error *error);

#endif
