/* Reading objects: near ranges share a request, long ones are split, and all of a batch are in flight at once. */
#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"
#include "io/remote/object_store.h"

/* A request costs about as much time as this many unwanted bytes. */
#define COALESCE_GAP_BYTES ((int64_t)256 << 10)

typedef struct object_input {
    input_file file;
    object_store *store;
} object_input;

/* One request, whose reply is scattered over the ranges that it overlaps. */
typedef struct span {
    object_call call;
    int64_t start;
    int64_t end;
    const read_range *ranges; /* by offset, from the first that may overlap */
    const read_range *ranges_end;
} span;

typedef struct object_batch {
    read_batch batch;
    LIST(span) spans;
    arena arena;
} object_batch;

serac_status object_open(void *store, const char *location, input_file **file, serac_error *error)
{
    (void)location;
    object_input *input = memory_new(object_input, 1);
    TRY_ALLOC(input, error);
    input->store = store;
    *file = &input->file;
    return SERAC_OK;
}

void object_close(input_file *file)
{
    memory_free(file);
}

/* Where in the file a reply starts. A server that ignores ranges sends all of it. */
static int64_t reply_offset(const object_call *call, int64_t asked)
{
    if (call->store->service->ranges == RANGE_IN_URL)
        return asked;
    const char *range = properties_get(&call->http.reply_headers, "content-range", "");
    if (call->http.status != 206 || !text_starts_with(range, "bytes "))
        return 0;
    int64_t offset = strtoll(range + strlen("bytes "), NULL, 10);
    return offset >= 0 && offset < INT64_MAX / 2 ? offset : 0;
}

/* ---- The end of a file. */

/* The file's size as a reply tells it, or IO_SIZE_UNKNOWN. */
static int64_t size_in_reply(const object_call *call)
{
    if (call->http.status != 206)
        return (int64_t)call->http.received;
    const char *total = strchr(properties_get(&call->http.reply_headers, "content-range", ""), '/');
    int64_t size;
    return total && text_to_integer(slice_from_string(total + 1), &size) && size >= 0 ? size : IO_SIZE_UNKNOWN;
}

/* Reads what is the tail if `*size` is right, and corrects `*size`. `*done` says whether the tail was appended. */
static serac_status try_tail(object_call *call, size_t count, buffer *out, int64_t *size, bool *done,
                             serac_error *error)
{
    const object_service *service = call->store->service;
    int64_t offset = service->ranges == RANGE_FROM_EITHER_END ? -1 : MAX(*size - (int64_t)count, 0);
    TRY(service->prepare_read(call, offset, count, error));
    serac_status status = http_send(&call->http, error);
    if (status == SERAC_OK && call->http.status == 416) {
        *size = IO_SIZE_UNKNOWN;
        return SERAC_OK;
    }
    TRY(object_check(call, status, error));
    int64_t start = reply_offset(call, offset);
    int64_t end = start + (int64_t)call->http.reply.size;
    *size = service->ranges == RANGE_IN_URL ? end : size_in_reply(call);
    size_t wanted = (size_t)MIN((int64_t)count, MAX(*size, 0));
    *done = end == *size && call->http.reply.size >= wanted;
    if (*done && wanted)
        buffer_append(out, call->http.reply.data + call->http.reply.size - wanted, wanted);
    return buffer_check(out, error);
}

serac_status object_read_tail(input_file *file, int64_t size_hint, size_t count, buffer *out, int64_t *file_size,
                              serac_error *error)
{
    object_store *store = ((object_input *)file)->store;
    bool needs_size = store->service->ranges == RANGE_IN_URL || count == 0;
    *file_size = MAX(size_hint, 0);
    for (int attempt = 0; attempt < 3; attempt++) {
        if (needs_size) {
            file_info info;
            TRY(object_stat(store, file->location, &info, error));
            *file_size = info.size;
            if (info.size == 0 || count == 0)
                return SERAC_OK;
        }
        object_call call;
        bool done = false;
        serac_status status = object_call_init(store, file->location, &call, error);
        if (status == SERAC_OK)
            status = try_tail(&call, count, out, file_size, &done, error);
        object_call_free(&call);
        if (status != SERAC_OK || done)
            return status;
        needs_size = *file_size == IO_SIZE_UNKNOWN;
    }
    return object_check(&(object_call){.location = file->location},
                        fail(error, SERAC_IO, "the server does not give the end of the file"), error);
}

/* ---- Ranges. */

static int64_t end_of(const read_range *range)
{
    return range->offset + (int64_t)range->size;
}

static void scatter(http_call *call, slice bytes)
{
    const span *request = (span *)call;
    int64_t position = reply_offset(&request->call, request->start) + (int64_t)call->received;
    int64_t start = MAX(position, request->start);
    int64_t end = MIN(position + (int64_t)bytes.size, request->end);
    for (const read_range *range = request->ranges; range < request->ranges_end && range->offset < end; range++) {
        int64_t from = MAX(start, range->offset);
        int64_t to = MIN(end, end_of(range));
        if (from >= to)
            continue;
        slice part = slice_of(bytes.data + (from - position), (size_t)(to - from));
        if (range->take)
            range->take(range->into, from, part);
        else
            memcpy((uint8_t *)range->into + (from - range->offset), part.data, part.size);
    }
}

static int compare_offsets(const void *left, const void *right)
{
    const read_range *a = left;
    const read_range *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

/* Joins near ranges into runs, and cuts each run into equal requests, unless its bytes must come in order. */
static serac_status plan_spans(object_batch *batch, const read_range *ranges, size_t count, serac_error *error)
{
    const read_range *last = ranges + count;
    for (const read_range *first = ranges, *next; first < last; first = next) {
        int64_t end = end_of(first);
        bool in_order = first->take;
        for (next = first + 1; next < last && next->offset - end <= COALESCE_GAP_BYTES; next++) {
            end = MAX(end, end_of(next));
            in_order |= next->take != NULL;
        }
        int64_t pieces = in_order ? 1 : (end - first->offset - 1) / INPUT_REQUEST_BYTES + 1;
        int64_t step = (end - first->offset - 1) / pieces + 1;
        for (int64_t start = first->offset; start < end; start += MIN(step, end - start)) {
            while (end_of(first) <= start)
                first++;
            span request = {.start = start, .end = start + MIN(step, end - start), .ranges = first, .ranges_end = next};
            TRY_ALLOC(list_push(&batch->arena, &batch->spans, request), error);
        }
    }
    return SERAC_OK;
}

static serac_status start_spans(object_input *input, object_batch *batch, const read_range *ranges, size_t count,
                                serac_error *error)
{
    read_range *sorted = arena_new(&batch->arena, read_range, count);
    TRY_ALLOC(sorted, error);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (ranges[i].size)
            sorted[kept++] = ranges[i];
    }
    qsort(sorted, kept, sizeof *sorted, compare_offsets);
    TRY(plan_spans(batch, sorted, kept, error));
    for (size_t i = 0; i < batch->spans.count; i++) {
        span *request = &batch->spans.items[i];
        object_call *call = &request->call;
        TRY(object_call_init(input->store, input->file.location, call, error));
        TRY(input->store->service->prepare_read(call, request->start, (size_t)(request->end - request->start), error));
        call->http.receive = scatter;
        serac_status status = http_start(&call->http, error);
        if (status != SERAC_OK)
            return object_check(call, status, error);
    }
    return SERAC_OK;
}

static void free_batch(object_batch *batch)
{
    for (size_t i = 0; i < batch->spans.count; i++)
        object_call_free(&batch->spans.items[i].call);
    arena_free(&batch->arena);
    memory_free(batch);
}

serac_status object_submit(input_file *file, const read_range *ranges, size_t count, read_batch **result,
                           serac_error *error)
{
    object_batch *batch = memory_new(object_batch, 1);
    TRY_ALLOC(batch, error);
    serac_status status = start_spans((object_input *)file, batch, ranges, count, error);
    if (status == SERAC_OK)
        *result = &batch->batch;
    else
        free_batch(batch);
    return status;
}

static serac_status wait_for_span(span *request, serac_error *error)
{
    object_call *call = &request->call;
    TRY(object_check(call, http_wait(&call->http, error), error));
    int64_t start = reply_offset(call, request->start);
    if (start <= request->start && start + (int64_t)call->http.received >= request->end)
        return SERAC_OK;
    return object_check(call, fail(error, SERAC_CORRUPT, "the file ends before byte %" PRId64, request->end), error);
}

serac_status object_wait(read_batch *started, serac_error *error)
{
    object_batch *batch = (object_batch *)started;
    serac_status status = SERAC_OK;
    for (size_t i = 0; i < batch->spans.count && status == SERAC_OK; i++)
        status = wait_for_span(&batch->spans.items[i], error);
    free_batch(batch);
    return status;
}
