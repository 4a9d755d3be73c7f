/* Interprets a REST catalog's replies, both as the spec defines them and as hosted services deviate from it. */
#ifndef SERAC_CATALOG_REST_REPLY_H
#define SERAC_CATALOG_REST_REPLY_H

#include "catalog/rest/client.h"

/* Older servers answer an expired token with this status. */
#define STATUS_AUTHENTICATION_TIMEOUT 419

/* Fills the outcome of `request` from an answered call, or gives the failure that the reply stands for. */
serac_status rest_read_reply(const http_call *call, arena *arena, rest_request *request, serac_error *error);

#endif
