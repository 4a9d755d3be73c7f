/* Lines of JSON for each request, counters in Prometheus's format, and the routes that probes call. A log holds the
 * path but never the query, a header or a body, any of which may hold a secret. */
#include "server/monitoring.h"

#include <inttypes.h>
#include <time.h>

#include "arrow/value_text.h"
#include "base/calendar.h"
#include "base/text.h"
#include "server/routes/routes.h"

#define STATUS_CLASSES 6

static const int64_t bucket_micros[] = {1000, 5000, 25000, 100000, 500000, 2500000, 10000000, INT64_MAX};

/* One for each route, and a last one for requests that match none. */
typedef struct request_metrics {
    atomic_llong replies[STATUS_CLASSES];
    atomic_llong buckets[COUNT_OF(bucket_micros)];
    atomic_llong micros;
} request_metrics;

request_metrics *request_metrics_new(arena *arena)
{
    return arena_new(arena, request_metrics, route_count + 1);
}

int64_t monitor_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * MICROS_PER_SECOND + now.tv_nsec / 1000;
}

static void put_text(buffer *line, const char *key, const char *text)
{
    if (!text)
        return;
    buffer_printf(line, ",\"%s\":", key);
    slice bytes = slice_from_string(text);
    json_append_string(line, utf8_is_valid(bytes) ? bytes : slice_from_string("(not UTF-8)"));
}

static void begin_line(buffer *line, const char *log, table_name name)
{
    buffer_append_string(line, "{\"time\":\"");
    value_append_text(line, type_of(TYPE_TIMESTAMPTZ), &VALUE_INTEGER(clock_now_ms() * 1000));
    buffer_printf(line, "\",\"log\":\"%s\"", log);
    if (name.space.count)
        put_text(line, "namespace", namespace_name_text(name.space).text);
    put_text(line, "name", name.name);
}

static void end_line(const server *running, buffer *line)
{
    buffer_append_string(line, "}\n");
    if (!line->failed && running->options.log)
        running->options.log(running->options.log_argument, buffer_slice(line));
    buffer_free(line);
}

void monitor_event(const server *running, const char *log, table_name name, const char *message)
{
    buffer line = {0};
    begin_line(&line, log, name);
    put_text(&line, "message", message);
    end_line(running, &line);
}

static bool is_audited(const exchange *call)
{
    return call->status == HTTP_UNAUTHORIZED || call->status == HTTP_FORBIDDEN || call->vended_credentials ||
           (call->route && (call->route->flags & (ROUTE_CHANGES | ROUTE_AUDITED)));
}

void monitor_exchange(const exchange *call, const serac_error *error)
{
    int64_t micros = monitor_clock() - call->started_micros;
    request_metrics *counters = &call->server->metrics[call->route ? (size_t)(call->route - routes) : route_count];
    size_t bucket = 0;
    while (micros > bucket_micros[bucket])
        bucket++;
    atomic_fetch_add(&counters->replies[call->status / 100 % STATUS_CLASSES], 1);
    atomic_fetch_add(&counters->buckets[bucket], 1);
    atomic_fetch_add(&counters->micros, micros);

    if (!call->server->options.log_access && !is_audited(call) && call->status != HTTP_SERVER_ERROR)
        return;
    buffer line = {0};
    begin_line(&line, is_audited(call) ? "audit" : "access", call->name);
    put_text(&line, "caller", call->caller.name);
    put_text(&line, "address", call->address);
    put_text(&line, "method", call->method);
    put_text(&line, "path", call->path);
    buffer_printf(&line, ",\"status\":%d,\"bytes\":%zu,\"micros\":%" PRId64, call->status, call->reply.size, micros);
    put_text(&line, "error", call->error_type ? error->message : NULL);
    end_line(call->server, &line);
}

serac_status report_health(exchange *call, serac_error *error)
{
    return reply_json(call, json_pack("{ss}", "status", "alive"), error);
}

/* Anyone may ask, so the cause goes to the log alone. */
serac_status report_readiness(exchange *call, serac_error *error)
{
    static const char *const probe[] = {"serac", "readiness"};
    bool exists;
    serac_error cause = {SERAC_CANCELLED, "the server is stopping"};
    if (atomic_load(&call->server->stopping) ||
        catalog_exists(call->catalog, ENTRY_TABLE, table_name_of(probe, COUNT_OF(probe)), &exists, &cause) !=
            SERAC_OK) {
        monitor_event(call->server, "readiness", (table_name){0}, cause.message);
        return refuse(call, error, HTTP_UNAVAILABLE, "ServiceUnavailableException", "not ready");
    }
    return reply_json(call, json_pack("{ss}", "status", "ready"), error);
}

static void append_series(buffer *out, const char *name, size_t index)
{
    buffer_printf(out, "%s{method=\"%s\",route=\"%s\"", name, index < route_count ? routes[index].method : "",
                  index < route_count ? routes[index].pattern : "");
}

static void append_histogram(buffer *out, const request_metrics *counters, size_t index)
{
    long long count = 0;
    for (size_t i = 0; i < COUNT_OF(bucket_micros); i++) {
        count += atomic_load(&counters->buckets[i]);
        append_series(out, "serac_request_seconds_bucket", index);
        buffer_append_string(out, ",le=\"");
        if (bucket_micros[i] == INT64_MAX)
            buffer_append_string(out, "+Inf");
        else
            text_append_real(out, (double)bucket_micros[i] / MICROS_PER_SECOND, false);
        buffer_printf(out, "\"} %lld\n", count);
    }
    append_series(out, "serac_request_seconds_count", index);
    buffer_printf(out, "} %lld\n", count);
    append_series(out, "serac_request_seconds_sum", index);
    buffer_append_string(out, "} ");
    text_append_real(out, (double)atomic_load(&counters->micros) / MICROS_PER_SECOND, false);
    buffer_append_byte(out, '\n');
}

serac_status expose_metrics(exchange *call, serac_error *error)
{
    buffer *out = &call->reply;
    const request_metrics *all = call->server->metrics;
    call->content_type = "text/plain; version=0.0.4";
    buffer_append_string(out, "# HELP serac_requests_total Requests answered.\n# TYPE serac_requests_total counter\n");
    for (size_t i = 0; i < (route_count + 1) * STATUS_CLASSES; i++) {
        long long count = atomic_load(&all[i / STATUS_CLASSES].replies[i % STATUS_CLASSES]);
        if (count) {
            append_series(out, "serac_requests_total", i / STATUS_CLASSES);
            buffer_printf(out, ",status=\"%zuxx\"} %lld\n", i % STATUS_CLASSES, count);
        }
    }
    buffer_append_string(out, "# HELP serac_request_seconds Time to answer.\n# TYPE serac_request_seconds histogram\n");
    for (size_t i = 0; i <= route_count; i++)
        if (atomic_load(&all[i].micros))
            append_histogram(out, &all[i], i);
    return buffer_check(out, error);
}
