#include "catalog/rest/planning.h"

#include "base/calendar.h"
#include "base/hash_map.h"
#include "catalog/rest/access.h"
#include "catalog/rest/client.h"
#include "net/url.h"

#define FIRST_POLL_WAIT_MS 50
#define LONGEST_POLL_WAIT_MS 5000
#define DEFAULT_POLL_TIMEOUT_MS (INT64_C(5) * 60 * 1000)

typedef struct planning {
    serac_catalog *catalog;
    table_name name;
    scan_tasks_visitor *visit;
    void *argument;
    const char *token;
    const char *id; /* NULL unless the server holds something for this plan */
    json_t *reply;  /* the latest */
    string_list plan_tasks;
    hash_map fetched;
    arena arena;
} planning;

static serac_status ask(planning *state, const char *method, const char *url, json_t *body, serac_error *error)
{
    rest_request request = {method, url, body, .token = state->token};
    serac_status status = rest_send(state->catalog, &state->arena, &request, error);
    json_decref(state->reply);
    state->reply = request.reply;
    return status;
}

static const char *table_url(planning *state, const char *rest)
{
    return rest ? rest_entry_url(state->catalog, &state->arena, ENTRY_TABLE, state->name, rest) : NULL;
}

static const char *plan_url(planning *state)
{
    buffer path = {0};
    buffer_append_string(&path, "/plan/");
    url_append_encoded(&path, slice_from_string(state->id));
    return table_url(state, buffer_finish(&path, &state->arena));
}

static bool has_status(const planning *state, const char *status)
{
    return strcmp(json_text_or(state->reply, "status", ""), status) == 0;
}

static serac_status await_completion(planning *state, int64_t timeout_ms, serac_error *error)
{
    int64_t start_ms = clock_steady_ms();
    for (int64_t wait = FIRST_POLL_WAIT_MS; has_status(state, "submitted");
         wait = MIN(2 * wait, LONGEST_POLL_WAIT_MS)) {
        if (!state->id)
            return fail(error, SERAC_IO, "the submitted plan has no plan-id");
        if (clock_steady_ms() - start_ms >= timeout_ms)
            return fail(error, SERAC_IO, "the plan was not ready within %" PRId64 " ms", timeout_ms);
        TRY(context_sleep(state->catalog->context, wait, error));
        TRY(ask(state, "GET", plan_url(state), NULL, error));
    }
    if (has_status(state, "completed"))
        return SERAC_OK;
    state->id = NULL;
    return fail(error, SERAC_IO, "the plan's status is '%s': %s", json_text_or(state->reply, "status", ""),
                json_text_or(json_object_get(state->reply, "error"), "message", "no reason was given"));
}

static serac_status take_tasks(planning *state, serac_error *error)
{
    if (!json_is_object(state->reply))
        return fail(error, SERAC_IO, "the reply holds no tasks");
    TRY(json_get_strings(state->reply, "plan-tasks", JSON_OPTIONAL, &state->arena, &state->plan_tasks, error));
    return state->visit(state->argument, state->reply, error);
}

/* Each reply may add further plan tasks. */
static serac_status fetch_tasks(planning *state, serac_error *error)
{
    for (size_t i = 0; i < state->plan_tasks.count; i++) {
        const char *token = state->plan_tasks.items[i];
        if (hash_map_find(&state->fetched, slice_from_string(token)))
            return fail(error, SERAC_IO, "the server repeats a plan task");
        TRY_ALLOC(hash_map_insert(&state->fetched, slice_from_string(token), NULL), error);
        TRY(ask(state, "POST", table_url(state, "/tasks"), json_pack("{ss}", "plan-task", token), error));
        TRY(take_tasks(state, error));
    }
    return SERAC_OK;
}

static serac_status follow_plan(planning *state, file_io **io, serac_error *error)
{
    int64_t timeout_ms;
    TRY(json_get_string(state->reply, "plan-id", JSON_OPTIONAL, &state->arena, &state->id, error));
    TRY(properties_get_integer(&state->catalog->settings, "rest-scan-planning.poll-timeout-ms", DEFAULT_POLL_TIMEOUT_MS,
                               &timeout_ms, error));
    TRY(await_completion(state, timeout_ms, error));
    TRY(rest_plan_io(state->reply, state->id, io, error));
    TRY(take_tasks(state, error));
    return fetch_tasks(state, error);
}

serac_status rest_plan_scan(serac_catalog *catalog, table_name name, json_t *request, scan_tasks_visitor *visit,
                            void *argument, file_io **io, serac_error *error)
{
    planning state = {catalog, name, visit, argument};
    state.token = rest_table_token(*io, &state.arena);
    serac_status status = ask(&state, "POST", table_url(&state, "/plan"), request, error);
    if (status == SERAC_OK)
        status = follow_plan(&state, io, error);
    if (status != SERAC_OK && state.id) {
        /* As a change, it is sent even after Ctrl-C. */
        rest_request cancel = {"DELETE", plan_url(&state), .changes = true, .token = state.token};
        (void)rest_send(catalog, &state.arena, &cancel, NULL);
        json_decref(cancel.reply);
    }
    json_decref(state.reply);
    hash_map_free(&state.fetched);
    arena_free(&state.arena);
    return error_prefix(error, status, "server-side planning of %s", table_name_text(name).text);
}
