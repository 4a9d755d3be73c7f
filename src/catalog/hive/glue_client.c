#include "catalog/hive/glue_client.h"

#include "base/text.h"
#include "net/aws_identity.h"

typedef struct glue_state {
    http_options options;
    aws_identity *identity;
    const char *endpoint;
} glue_state;

serac_status glue_open(serac_catalog *catalog, serac_error *error)
{
    glue_state *state = arena_new(&catalog->arena, glue_state, 1);
    TRY_ALLOC(state, error);
    catalog->state = state;
    TRY(http_options_read(catalog->context, &catalog->settings, "glue.", &state->options, error));
    TRY(aws_identity_new(catalog->context, &catalog->settings, "glue.", &state->identity, error));
    state->endpoint = properties_get(&catalog->settings, "glue.endpoint",
                                     aws_identity_endpoint(state->identity, "glue", NULL, &catalog->arena));
    TRY_ALLOC(state->endpoint, error);
    return SERAC_OK;
}

void glue_close(serac_catalog *catalog)
{
    aws_identity_free(((glue_state *)catalog->state)->identity);
}

static serac_status authorize(http_call *call, http_request *attempt, serac_error *error)
{
    return aws_identity_sign(call->argument, "glue", NULL, &call->arena, attempt, error);
}

/* Glue reports these with a 400. After a timeout a change may have run. */
static bool is_passing_failure(http_call *call)
{
    if (http_refusal_says(call, "ExpiredToken"))
        return call->attempts == 1 && aws_identity_forget(call->argument);
    return http_refusal_says(call, "ThrottlingException") ||
           (!call->unsafe_to_repeat &&
            (http_refusal_says(call, "OperationTimeout") || http_refusal_says(call, "FederationSourceRetryable")));
}

static serac_status explain(http_call *call, const char *action, serac_error *error)
{
    static const struct {
        const char *type;
        serac_status status;
    } meanings[] = {
        {"EntityNotFound", SERAC_NOT_FOUND},
        {"AlreadyExists", SERAC_EXISTS},
        {"ConcurrentModification", SERAC_CONFLICT},
        {"VersionMismatch", SERAC_CONFLICT},
        {"AccessDenied", SERAC_DENIED},
        {"UnrecognizedClient", SERAC_DENIED},
        {"InvalidSignature", SERAC_DENIED},
        {"ExpiredToken", SERAC_DENIED},
        {"ResourceNumberLimitExceeded", SERAC_LIMIT},
        {"InvalidInput", SERAC_INVALID},
        {"ValidationException", SERAC_INVALID},
    };
    json_t *reply = NULL;
    (void)http_reply_json(call, &reply, NULL);
    const char *type = json_text_or(reply, "__type", properties_get(&call->reply_headers, "x-amzn-errortype", ""));
    serac_status status = call->status == 403 ? SERAC_DENIED : SERAC_IO;
    for (size_t i = 0; i < COUNT_OF(meanings); i++) {
        if (strstr(type, meanings[i].type))
            status = meanings[i].status;
    }
    call->may_have_run |=
        strstr(type, "OperationTimeout") || strstr(type, "InternalService") || strstr(type, "FederationSource");
    /* Later lines can quote the signed request, with its session token. */
    const char *message = json_text_or(reply, "Message", json_text_or(reply, "message", ""));
    error_set(error, status, "Glue %s: HTTP %d %s: %.*s", action, call->status, type, (int)strcspn(message, "\n"),
              message);
    json_decref(reply);
    return status;
}

static serac_status exchange(http_call *call, const char *action, const json_t *input, json_t **output,
                             serac_error *error)
{
    buffer body = {0};
    json_append(&body, input);
    const char *text = buffer_finish(&body, &call->arena);
    const char *target = arena_printf(&call->arena, "AWSGlue.%s", action);
    TRY_ALLOC(text && target && http_set_header(&call->arena, &call->request, "x-amz-target", target) &&
                  http_set_header(&call->arena, &call->request, "content-type", "application/x-amz-json-1.1"),
              error);
    call->request.body = slice_from_string(text);
    TRY(http_send(call, error));
    if (!http_succeeded(call))
        return explain(call, action, error);
    return output ? http_reply_json(call, output, error) : SERAC_OK;
}

serac_status glue_call(serac_catalog *catalog, const char *action, json_t *input, json_t **output, serac_error *error)
{
    glue_state *state = catalog->state;
    const char *id = properties_get(&catalog->settings, "glue.id", NULL);
    if (id)
        json_put(&input, "CatalogId", json_string(id));
    bool changes = !text_starts_with(action, "Get");
    http_call call = {&state->options,
                      {"POST", state->endpoint},
                      .unsafe_to_repeat = changes,
                      .ignores_cancel = changes,
                      .authorize = authorize,
                      .should_repeat = is_passing_failure,
                      .argument = state->identity};
    serac_status status = exchange(&call, action, input, output, error);
    if (status != SERAC_OK && changes && call.may_have_run) {
        status = SERAC_COMMIT_UNKNOWN;
        if (error)
            error->status = status;
    }
    http_call_free(&call);
    json_decref(input);
    return status;
}

serac_status glue_list(serac_catalog *catalog, const char *action, json_t *input, const char *member, json_t **items,
                       serac_error *error)
{
    json_t *all = json_array();
    serac_status status = all ? SERAC_OK : fail_no_memory(error);
    for (bool more = true; more && status == SERAC_OK;) {
        json_t *page = NULL;
        status = glue_call(catalog, action, json_copy(input), &page, error);
        json_t *some = json_object_get(page, member);
        if (json_is_array(some) && json_array_extend(all, some) != 0)
            status = fail_no_memory(error);
        more = *json_text_or(page, "NextToken", "");
        if (more)
            json_put(&input, "NextToken", json_incref(json_object_get(page, "NextToken")));
        json_decref(page);
    }
    json_decref(input);
    if (status == SERAC_OK)
        *items = all;
    else
        json_decref(all);
    return status;
}
