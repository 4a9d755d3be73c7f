#include "net/oauth.h"

#include "base/calendar.h"
#include "base/memory.h"
#include "base/text.h"
#include "net/url.h"

#define DEFAULT_LIFETIME_SECONDS 3600
#define RENEWAL_MARGIN_MS (INT64_C(5) * 60 * 1000)

void token_source_init(token_source *source, const http_options *options, token_request_builder *build, void *argument)
{
    *source = (token_source){options, build, argument, .mutex = PTHREAD_MUTEX_INITIALIZER};
}

void token_source_free(token_source *source)
{
    memory_free(source->token);
    pthread_mutex_destroy(&source->mutex);
}

serac_status http_set_bearer(arena *arena, http_request *request, const char *token, serac_error *error)
{
    const char *header = arena_printf(arena, "Bearer %s", token);
    TRY_ALLOC(header && http_set_header(arena, request, "authorization", header), error);
    return SERAC_OK;
}

serac_status http_set_form(arena *arena, http_request *request, const char *url, const property *pairs, size_t count,
                           serac_error *error)
{
    const char *form = url_encode_form(arena, pairs, count);
    TRY_ALLOC(url && form && http_set_header(arena, request, "content-type", "application/x-www-form-urlencoded"),
              error);
    request->method = "POST";
    request->url = url;
    request->body = slice_from_string(form);
    return SERAC_OK;
}

static serac_status keep_token(token_source *source, const http_call *call, const json_t *reply, serac_error *error)
{
    const char *token = json_text_or(reply, "access_token", "");
    if (!http_succeeded(call) || !*token) {
        slice host = url_split(call->request.url).host;
        return fail(error, call->status >= 400 && call->status < 500 ? SERAC_DENIED : SERAC_IO,
                    "%.*s gave no OAuth2 token: HTTP %d %s %s", SLICE_ARGS(host), call->status,
                    json_text_or(reply, "error", ""), json_text_or(reply, "error_description", ""));
    }
    /* Azure sends the lifetime as a string. */
    int64_t seconds = json_integer_value(json_object_get(reply, "expires_in"));
    if (seconds <= 0 && !text_to_integer(slice_from_string(json_text_or(reply, "expires_in", "")), &seconds))
        seconds = DEFAULT_LIFETIME_SECONDS;
    int64_t lifetime_ms = MIN(MAX(seconds, 0), INT32_MAX) * 1000;
    memory_free(source->token);
    TRY_ALLOC(source->token = memory_strdup(token), error);
    source->renew_at_ms = clock_steady_ms() + lifetime_ms - MIN(lifetime_ms / 2, RENEWAL_MARGIN_MS);
    return SERAC_OK;
}

static serac_status renew(token_source *source, serac_error *error)
{
    http_call call = {source->options};
    json_t *reply = NULL;
    serac_status status = source->build(source->argument, &call.arena, &call.request, error);
    if (status == SERAC_OK)
        status = http_send(&call, error);
    if (status == SERAC_OK) {
        (void)http_reply_json(&call, &reply, NULL);
        status = keep_token(source, &call, reply, error);
    }
    json_decref(reply);
    http_call_free(&call);
    return status;
}

serac_status token_source_authorize(token_source *source, arena *arena, http_request *request, serac_error *error)
{
    pthread_mutex_lock(&source->mutex);
    serac_status status = source->token && clock_steady_ms() < source->renew_at_ms ? SERAC_OK : renew(source, error);
    if (status == SERAC_OK)
        status = http_set_bearer(arena, request, source->token, error);
    pthread_mutex_unlock(&source->mutex);
    return status;
}

bool token_source_forget(token_source *source)
{
    pthread_mutex_lock(&source->mutex);
    bool had_one = source->token;
    source->renew_at_ms = 0;
    pthread_mutex_unlock(&source->mutex);
    return had_one;
}
