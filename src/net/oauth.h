/* OAuth2 access tokens, fetched when first needed and again before they expire. */
#ifndef SERAC_NET_OAUTH_H
#define SERAC_NET_OAUTH_H

#include <pthread.h>

#include "net/http.h"

/* Fills the call's request for a token, with http_set_form() or token_ask_machine(). */
typedef serac_status token_request_builder(void *argument, http_call *call, serac_error *error);

/* Safe to share between threads. */
typedef struct token_source {
    const http_options *options;
    token_request_builder *build;
    void *argument;

    pthread_mutex_t mutex;
    char *token;
    int64_t renew_at_ms; /* on the steady clock, as is the next */
    int64_t expires_ms;
} token_source;

void token_source_init(token_source *source, const http_options *options, token_request_builder *build, void *argument);
void token_source_free(token_source *source);

/* Sets the request's authorization to the current token. */
serac_status token_source_authorize(token_source *source, arena *arena, http_request *request, serac_error *error);
/* Drops the token, which a server has refused. False when there was none. */
bool token_source_forget(token_source *source);

/* Sets the request's authorization to a given token. */
serac_status http_set_bearer(arena *arena, http_request *request, const char *token, serac_error *error);
/* Makes a POST of a form, without the pairs whose value is NULL. */
serac_status http_set_form(http_call *call, const char *url, const property *pairs, size_t count, serac_error *error);
/* Makes a GET for the token of the cloud machine's own identity. `url` is taken over, and `header` is the one that its
 * service demands. */
serac_status token_ask_machine(http_call *call, buffer *url, property header, serac_error *error);

#endif
