/* Idempotency keys. A key is claimed in the catalog's database before its request runs, so one replica runs it and the
 * others repeat the outcome. The record's value is empty while the request runs, and then the JSON of its outcome. */
#include "base/calendar.h"
#include "base/context.h"
#include "base/text.h"
#include "catalog/records.h"
#include "server/digest.h"
#include "server/routes/routes.h"

#define RECORD_KIND "reply"
#define KEY_LENGTH 36
#define WAIT_MS 50
#define WAITS 100

/* Tells a retry from another request that misuses its key. */
static serac_status fingerprint(exchange *call, const char **hash, serac_error *error)
{
    const char *body;
    TRY(digest_text(call->catalog, &call->arena, buffer_slice(&call->body), &body, error));
    const char *whole = arena_printf(&call->arena, "%s %s %s", call->method, call->path, body);
    TRY_ALLOC(whole, error);
    return digest_text(call->catalog, &call->arena, slice_from_string(whole), hash, error);
}

/* A table or a view is not stored: the spec lets a repeated reply show its newer state. */
static serac_status store_outcome(exchange *call, catalog_record *record, const char *request, serac_error *error)
{
    json_t *outcome = json_pack("{ss si}", "request", request, "status", call->status);
    if (call->reply_is_entry)
        json_put(&outcome, "name", json_string(call->name.name));
    else
        json_put(&outcome, "body", json_string(buffer_string(&call->reply)));
    buffer text = {0};
    json_append(&text, outcome);
    json_decref(outcome);
    TRY_ALLOC(record->value = buffer_finish(&text, &call->arena), error);
    return records_put(call->catalog, record, true, error);
}

static serac_status repeat_outcome(exchange *call, const json_t *outcome, const char *request, serac_error *error)
{
    const char *first_request;
    const char *body = NULL;
    int32_t status;
    TRY(json_get_string(outcome, "request", JSON_REQUIRED, NULL, &first_request, error));
    if (strcmp(first_request, request) != 0)
        return fail(error, SERAC_INVALID, "this Idempotency-Key was used for another request");
    TRY(json_get_int32(outcome, "status", JSON_REQUIRED, &status, error));
    TRY(json_get_string(outcome, "body", JSON_OPTIONAL, NULL, &body, error));
    if (!body) {
        TRY(json_get_string(outcome, "name", JSON_REQUIRED, &call->arena, &call->name.name, error));
        return load_entry(call, error);
    }
    call->status = status;
    buffer_append_string(&call->reply, body);
    return SERAC_OK;
}

static serac_status await_outcome(exchange *call, const char *name, const char *request, serac_error *error)
{
    for (int waits = 0; waits < WAITS; waits++) {
        record_list found;
        TRY(records_find(call->catalog, RECORD_KIND, name, NULL, &call->arena, &found, error));
        if (found.count == 0)
            break;
        if (*found.items[0].value) {
            json_t *outcome;
            TRY(json_parse(slice_from_string(found.items[0].value), &outcome, error));
            serac_status status = repeat_outcome(call, outcome, request, error);
            json_decref(outcome);
            return status;
        }
        TRY(context_sleep(catalog_context(call->catalog), WAIT_MS, error));
    }
    TRY(reply_header(call, "Retry-After", "1", error));
    return refuse(call, error, HTTP_UNAVAILABLE, "ServiceUnavailableException",
                  "the first request with this Idempotency-Key has no known outcome yet");
}

serac_status answer_once(exchange *call, serac_error *error)
{
    const char *key = properties_get(&call->headers, "idempotency-key", "");
    if (strlen(key) != KEY_LENGTH || strspn(key, "0123456789abcdefABCDEF-") != KEY_LENGTH)
        return fail(error, SERAC_INVALID, "an Idempotency-Key must be a UUID");
    const char *request;
    TRY(fingerprint(call, &request, error));
    /* Records outlast the promise, to allow for clocks that differ. */
    catalog_record record = {RECORD_KIND, arena_printf(&call->arena, "%s %s", key, call->caller.name),
                             call->caller.name, "", clock_now_ms() + INT64_C(2) * IDEMPOTENCY_MINUTES * 60000};
    TRY_ALLOC(record.name, error);
    serac_status claim = records_put(call->catalog, &record, false, error);
    if (claim == SERAC_EXISTS)
        return await_outcome(call, record.name, request, error);
    TRY(claim);

    /* If the outcome is unknown, or cannot be stored, the claim stays: a retry is told so, and nothing runs twice. */
    serac_status status = route_run(call, call->route->handle, error);
    if (call->status < HTTP_SERVER_ERROR)
        (void)store_outcome(call, &record, request, NULL);
    else if (status != SERAC_COMMIT_UNKNOWN)
        (void)records_remove(call->catalog, RECORD_KIND, record.name, NULL);
    return SERAC_OK;
}
