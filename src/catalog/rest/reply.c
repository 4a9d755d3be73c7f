#include "catalog/rest/reply.h"

#include "net/url.h"

static serac_status status_of_refusal(int status, const char *type)
{
    static const struct {
        int status;
        const char *type; /* a part of it */
        serac_status meaning;
    } meanings[] = {
        {400, "NotEmpty", SERAC_NOT_EMPTY},
        {400, "", SERAC_INVALID},
        {401, "", SERAC_DENIED},
        {403, "", SERAC_DENIED},
        {404, "", SERAC_NOT_FOUND},
        {405, "", SERAC_UNSUPPORTED},
        {406, "", SERAC_UNSUPPORTED},
        {409, "NotEmpty", SERAC_NOT_EMPTY},
        {409, "Exist", SERAC_EXISTS},
        {409, "", SERAC_CONFLICT},
        {413, "", SERAC_LIMIT},
        {STATUS_AUTHENTICATION_TIMEOUT, "", SERAC_DENIED},
        {422, "", SERAC_INVALID},
        {501, "", SERAC_UNSUPPORTED},
    };
    for (size_t i = 0; i < COUNT_OF(meanings); i++) {
        if (meanings[i].status == status && strstr(type, meanings[i].type))
            return meanings[i].meaning;
    }
    return SERAC_IO;
}

/* In the words of Glue's and S3 Tables' endpoints. */
static rest_gap find_gap(const http_call *call)
{
    static const struct {
        const char *words;
        rest_gap gap;
    } gaps[] = {
        {"<UnknownOperationException", GAP_OPERATION},
        {"Stage create is not supported", GAP_STAGING},
        {"Stage-create is currently not supported", GAP_STAGING},
        {"PurgeRequested cannot be true", GAP_PURGE},
        {"does not support multipart namespace", GAP_NESTING},
        {"Multipart namespaces are not supported", GAP_NESTING},
        {"Location information cannot be null", GAP_DEFAULT_LOCATION},
    };
    for (size_t i = 0; call->status < 500 && i < COUNT_OF(gaps); i++) {
        if (http_refusal_says(call, gaps[i].words))
            return gaps[i].gap;
    }
    return GAP_NONE;
}

static serac_status fail_no_operation(const http_call *call, serac_error *error)
{
    url_parts url = url_split(call->request.url);
    return fail(error, SERAC_UNSUPPORTED, "%.*s does not support %s %.*s", SLICE_ARGS(url.host), call->request.method,
                SLICE_ARGS(url.path));
}

static serac_status read_success(const http_call *call, arena *arena, rest_request *request, serac_error *error)
{
    const char *tag = properties_get(&call->reply_headers, "etag", NULL);
    request->tag = tag ? arena_strdup(arena, tag) : NULL;
    if (call->reply.size)
        TRY(http_reply_json(call, &request->reply, error));
    /* Glue answers a route that it lacks with a 200, even a commit of several tables. */
    if (!strstr(json_text_or(json_object_get(request->reply, "Output"), "__type", ""), "UnknownOperation"))
        return SERAC_OK;
    json_decref(request->reply);
    request->reply = NULL;
    request->gap = GAP_OPERATION;
    return fail_no_operation(call, error);
}

serac_status rest_read_reply(const http_call *call, arena *arena, rest_request *request, serac_error *error)
{
    request->not_modified = call->status == 304;
    if (http_succeeded(call) || request->not_modified)
        return read_success(call, arena, request, error);
    request->gap = find_gap(call);
    if (request->gap == GAP_OPERATION)
        return fail_no_operation(call, error);
    json_t *reply = NULL;
    (void)http_reply_json(call, &reply, NULL);
    const json_t *refusal = json_object_get(reply, "error");
    serac_status status =
        request->gap ? SERAC_UNSUPPORTED : status_of_refusal(call->status, json_text_or(refusal, "type", ""));
    slice host = url_split(call->request.url).host;
    error_set(error, status, "%s (HTTP %d from %.*s)",
              json_text_or(refusal, "message", json_text_or(reply, "message", "the catalog refused the request")),
              call->status, SLICE_ARGS(host));
    json_decref(reply);
    return status;
}
