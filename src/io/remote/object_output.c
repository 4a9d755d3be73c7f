/* Writing objects. A small file is one request. A larger one goes in parts, which travel while the next is encoded. */
#include "base/memory.h"
#include "io/remote/object_store.h"

/* S3 wants parts of 5 MiB or more and takes 10,000 of them, and GCS wants multiples of 256 KiB. Azure takes blocks of
 * up to 4,000 MiB. Doubling the size with each thousand parts, as far as 2 GiB, reaches 5 TiB. */
#define FIRST_PART_BYTES ((size_t)8 << 20)
#define PARTS_OF_ONE_SIZE 1000
#define PART_DOUBLINGS_MAX 8
#define PARTS_IN_FLIGHT_MAX 4

typedef struct part_slot {
    object_call call; /* in flight when it has a transfer */
    buffer bytes;
} part_slot;

typedef struct object_output {
    output_file file;
    object_upload upload;
    bool begun;
    buffer pending;
    part_slot slots[PARTS_IN_FLIGHT_MAX];
} object_output;

typedef serac_status upload_step(object_call *call, object_upload *upload, serac_error *error);

serac_status object_start(void *store, const char *location, write_mode mode, output_file **file, serac_error *error)
{
    object_output *output = memory_new(object_output, 1);
    TRY_ALLOC(output, error);
    output->upload = (object_upload){store, location, mode};
    *file = &output->file;
    return SERAC_OK;
}

static serac_status run_step(object_upload *upload, upload_step *step, serac_error *error)
{
    if (!step)
        return SERAC_OK;
    object_call call;
    serac_status status = object_call_init(upload->store, upload->location, &call, error);
    if (status == SERAC_OK)
        status = step(&call, upload, error);
    object_call_free(&call);
    return status;
}

/* The slot that the part after `count` others uses. */
static part_slot *slot_after(object_output *output, size_t count)
{
    return &output->slots[count % output->upload.store->service->parts_in_flight];
}

static serac_status finish_part(object_output *output, part_slot *slot, serac_error *error)
{
    if (!slot->call.http.transfer)
        return SERAC_OK;
    upload_step *accept = output->upload.store->service->accept_part;
    serac_status status = http_wait(&slot->call.http, error);
    status = status == SERAC_OK && accept ? accept(&slot->call, &output->upload, error)
                                          : object_check(&slot->call, status, error);
    object_call_free(&slot->call);
    return status;
}

static serac_status start_part(object_output *output, bool is_last, serac_error *error)
{
    object_upload *upload = &output->upload;
    const object_service *service = upload->store->service;
    if (!output->begun)
        TRY(run_step(upload, service->begin_upload, error));
    output->begun = true;
    part_slot *slot = slot_after(output, upload->part_count);
    TRY(finish_part(output, slot, error));
    buffer spare = slot->bytes;
    slot->bytes = output->pending;
    output->pending = spare;
    output->pending.size = 0;

    object_part part = {++upload->part_count, upload->size, buffer_slice(&slot->bytes), is_last};
    upload->size += (int64_t)part.bytes.size;
    TRY(object_call_init(upload->store, upload->location, &slot->call, error));
    TRY(service->prepare_part(&slot->call, upload, part, error));
    slot->call.http.request.body = part.bytes;
    serac_status status = http_start(&slot->call.http, error);
    return status == SERAC_OK ? SERAC_OK : object_check(&slot->call, status, error);
}

serac_status object_write(output_file *file, slice bytes, serac_error *error)
{
    object_output *output = (object_output *)file;
    while (bytes.size) {
        size_t doublings = MIN(output->upload.part_count / PARTS_OF_ONE_SIZE, PART_DOUBLINGS_MAX);
        /* Only a single request can be made conditional everywhere. */
        size_t part_size = output->upload.mode == WRITE_EXCLUSIVE ? SIZE_MAX : FIRST_PART_BYTES << doublings;
        /* A full part waits for a further byte, so that the last part is never empty. */
        if (output->pending.size == part_size) {
            TRY(start_part(output, false, error));
            continue;
        }
        size_t taken = MIN(bytes.size, part_size - output->pending.size);
        buffer_append(&output->pending, bytes.data, taken);
        TRY(buffer_check(&output->pending, error));
        bytes = slice_of(bytes.data + taken, bytes.size - taken);
    }
    return SERAC_OK;
}

static serac_status put_whole(object_output *output, serac_error *error)
{
    object_upload *upload = &output->upload;
    object_call call;
    serac_status status = object_call_init(upload->store, upload->location, &call, error);
    call.http.ignores_cancel = upload->mode == WRITE_EXCLUSIVE;
    if (status == SERAC_OK)
        status = upload->store->service->put(&call, upload->mode, buffer_slice(&output->pending), error);
    object_call_free(&call);
    return status;
}

static serac_status finish_parts(object_output *output, serac_error *error)
{
    const object_service *service = output->upload.store->service;
    TRY(start_part(output, true, error));
    for (size_t i = 0; i < service->parts_in_flight; i++)
        TRY(finish_part(output, slot_after(output, output->upload.part_count + i), error));
    TRY(run_step(&output->upload, service->complete_upload, error));
    output->begun = false;
    return SERAC_OK;
}

static serac_status send_abort(object_call *call, object_upload *upload, serac_error *error)
{
    TRY(upload->store->service->prepare_abort(call, upload, error));
    call->http.ignores_cancel = true;
    return http_send(&call->http, error);
}

void object_abort(output_file *file)
{
    object_output *output = (object_output *)file;
    for (size_t i = 0; i < PARTS_IN_FLIGHT_MAX; i++) {
        /* A part that the service gets after the abort would stay there. */
        http_drain(&output->slots[i].call.http);
        object_call_free(&output->slots[i].call);
        buffer_free(&output->slots[i].bytes);
    }
    if (output->begun && output->upload.store->service->prepare_abort)
        (void)run_step(&output->upload, send_abort, NULL);
    buffer_free(&output->pending);
    arena_free(&output->upload.arena);
    memory_free(output);
}

serac_status object_finish(output_file *file, serac_error *error)
{
    object_output *output = (object_output *)file;
    serac_status status = output->begun ? finish_parts(output, error) : put_whole(output, error);
    /* After success, only memory is left to let go of. */
    object_abort(file);
    return status;
}
