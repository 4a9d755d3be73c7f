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

serac_status http_set_form(http_call *call, const char *url, const property *pairs, size_t count, serac_error *error)
{
    arena *arena = &call->arena;
    http_request *request = &call->request;
    const char *form = url_encode_form(arena, pairs, count);
    TRY_ALLOC(url && form && http_set_header(arena, request, "content-type", "application/x-www-form-urlencoded"),
              error);
    request->method = "POST";
    request->url = url;
    request->body = slice_from_string(form);
    return SERAC_OK;
}

/* Azure's service answers so while it is being updated. */
static bool machine_is_updating(http_call *call)
{
    return call->status == 410 || (call->status == 404 && properties_get(&call->request.headers, "metadata", NULL));
}

serac_status token_ask_machine(http_call *call, buffer *url, property header, serac_error *error)
{
    call->request = (http_request){"GET", buffer_finish(url, &call->arena)};
    http_options options = http_options_link_local(call->options->context, call->options->retries);
    /* The service may have to ask for the token itself. */
    options.stall_timeout = call->options->stall_timeout;
    call->should_repeat = machine_is_updating;
    TRY_ALLOC(call->options = arena_copy(&call->arena, &options, sizeof options), error);
    TRY_ALLOC(http_set_header(&call->arena, &call->request, header.key, header.value), error);
    return SERAC_OK;
}

/* Azure sends numbers as strings. 0 when there is none. */
static int64_t seconds_in(const json_t *reply, const char *key)
{
    int64_t seconds;
    if (!text_to_integer(slice_from_string(json_text_or(reply, key, "")), &seconds))
        seconds = json_integer_value(json_object_get(reply, key));
    return MAX(seconds, 0);
}

/* A managed identity's token may come from a cache, and then only expires_on says how much of it is left. */
static int64_t lifetime_seconds(const json_t *reply)
{
    int64_t end = seconds_in(reply, "expires_on");
    int64_t length = seconds_in(reply, "expires_in");
    return end ? end - clock_now_ms() / 1000 : length ? length : DEFAULT_LIFETIME_SECONDS;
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
    int64_t seconds = lifetime_seconds(reply);
    int64_t lifetime_ms = MIN(MAX(seconds, 0), INT32_MAX) * 1000;
    memory_free(source->token);
    TRY_ALLOC(source->token = memory_strdup(token), error);
    source->expires_ms = clock_steady_ms() + lifetime_ms;
    source->renew_at_ms = source->expires_ms - MIN(lifetime_ms / 2, RENEWAL_MARGIN_MS);
    return SERAC_OK;
}

static serac_status renew(token_source *source, serac_error *error)
{
    http_call call = {source->options};
    json_t *reply = NULL;
    serac_status status = source->build(source->argument, &call, error);
    if (status == SERAC_OK)
        status = http_send(&call, error);
    if (status == SERAC_OK) {
        (void)http_reply_json(&call, &reply, NULL);
        status = keep_token(source, &call, reply, error);
    }
    json_decref(reply);
    http_call_free(&call);
    /* A token that has not yet expired outlasts a failure to renew it. */
    int64_t left = source->expires_ms - clock_steady_ms();
    if (status == SERAC_OK || !source->token || left <= 0)
        return status;
    source->renew_at_ms = source->expires_ms - left / 2;
    return SERAC_OK;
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
    source->renew_at_ms = source->expires_ms = 0;
    pthread_mutex_unlock(&source->mutex);
    return had_one;
}
