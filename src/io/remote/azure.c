/* Azure Blob Storage and Data Lake Storage, both through the Blob API. */
#include <stdio.h>

#include "base/base64.h"
#include "base/random.h"
#include "base/text.h"
#include "io/remote/azure_account.h"
#include "net/url.h"
#include "net/xml.h"

static void explain(object_call *call, buffer *reason, serac_status *status)
{
    const char *code = properties_get(&call->http.reply_headers, "x-ms-error-code", "");
    const char *message = xml_text(object_reply_xml(call), "Message");
    buffer_append_string(reason, code);
    if (*message)
        buffer_printf(reason, "%s%.*s", *code ? ": " : "", (int)strcspn(message, "\n"), message);
    if (strcmp(code, "ContainerNotFound") == 0)
        *status = SERAC_INVALID;
    else if (strcmp(code, "BlobAlreadyExists") == 0)
        *status = SERAC_EXISTS;
    else if (text_starts_with(code, "Lease"))
        *status = SERAC_IO;
}

static serac_status address_blob(object_call *call, const char *method, const char *component, const char *block_id,
                                 serac_error *error)
{
    if (!*call->key)
        return fail(error, SERAC_NOT_FOUND, "%s is a container, not a file", call->location);
    buffer url = {0};
    TRY(azure_container_url(call, &url, error));
    buffer_append_byte(&url, '/');
    url_append_path(&url, call->key);
    url_append_query(&url, "comp", component);
    url_append_query(&url, "blockid", block_id);
    return object_address(call, method, &url, error);
}

static serac_status prepare_read(object_call *call, int64_t offset, size_t size, serac_error *error)
{
    TRY(address_blob(call, "GET", NULL, NULL, error));
    return object_range_header(call, offset, size, error);
}

/* An account with a hierarchical namespace shows each folder as a blob marked hdi_isfolder. */
static serac_status stat_blob(object_call *call, file_info *info, serac_error *error)
{
    TRY(address_blob(call, "HEAD", NULL, NULL, error));
    TRY(object_stat_by_head(call, info, error));
    if (properties_get(&call->http.reply_headers, "x-ms-meta-hdi_isfolder", NULL))
        return fail(error, SERAC_NOT_FOUND, "%s is a folder, not a file", call->location);
    return SERAC_OK;
}

/* A name that XML cannot hold comes percent-encoded. NULL when memory ran out. */
static const char *blob_name(arena *arena, const xml_element *blob)
{
    const xml_element *name = xml_find(blob, NULL, "Name");
    if (name && strcmp(properties_get(&name->attributes, "Encoded", ""), "true") == 0)
        return url_decode(arena, slice_from_string(name->text));
    return name ? name->text : "";
}

static serac_status list_page(object_call *call, const char *token, file_visitor *visit, void *argument,
                              const char **next, serac_error *error)
{
    buffer url = {0};
    TRY(azure_container_url(call, &url, error));
    buffer_append_string(&url, "?restype=container&comp=list&include=metadata");
    url_append_query(&url, "prefix", *call->key ? call->key : NULL);
    url_append_query(&url, "marker", token);
    TRY(object_address(call, "GET", &url, error));
    TRY(object_send(call, error));
    arena *arena = &call->http.arena;
    const xml_element *page;
    TRY(xml_parse(arena, buffer_slice(&call->http.reply), &page, error));
    if (!xml_is(page, "EnumerationResults"))
        return fail(error, SERAC_IO, "%s: the endpoint's reply is not a listing of blobs", call->location);
    for (const xml_element *blob = NULL; (blob = xml_find(page, blob, "Blob"));) {
        if (!xml_find(blob, NULL, "hdi_isfolder"))
            TRY(object_visit(call, blob_name(arena, blob), xml_text(blob, "Content-Length"),
                             xml_text(blob, "Last-Modified"), visit, argument, error));
    }
    const char *marker = xml_text(page, "NextMarker");
    *next = *marker ? marker : NULL;
    return SERAC_OK;
}

static serac_status prepare_delete(object_call *call, serac_error *error)
{
    return address_blob(call, "DELETE", NULL, NULL, error);
}

static serac_status put(object_call *call, write_mode mode, slice bytes, serac_error *error)
{
    TRY(address_blob(call, "PUT", NULL, NULL, error));
    TRY(object_header(call, "x-ms-blob-type", "BlockBlob", error));
    TRY(object_header(call, "content-type", "application/octet-stream", error));
    TRY(object_header(call, "if-none-match", mode == WRITE_EXCLUSIVE ? "*" : NULL, error));
    call->http.request.body = bytes;
    return object_send(call, error);
}

/* All writers of a blob share its uncommitted blocks, so each needs ids of its own. */
static serac_status begin_upload(object_call *call, object_upload *upload, serac_error *error)
{
    (void)call;
    char uuid[UUID_TEXT_SIZE];
    TRY(random_uuid(uuid, error));
    TRY_ALLOC(upload->id = arena_strdup(&upload->arena, uuid), error);
    return SERAC_OK;
}

/* The ids of one blob's blocks must be equally long. Blocks that are never listed expire by themselves. */
static serac_status prepare_part(object_call *call, object_upload *upload, object_part part, serac_error *error)
{
    char number[64];
    (void)snprintf(number, sizeof number, "%s%09zu", upload->id, part.number);
    const char *id = base64_text(&upload->arena, slice_from_string(number));
    TRY_ALLOC(id && list_push(&upload->arena, &upload->tags, id), error);
    return address_blob(call, "PUT", "block", id, error);
}

static serac_status complete_upload(object_call *call, object_upload *upload, serac_error *error)
{
    TRY(address_blob(call, "PUT", "blocklist", NULL, error));
    TRY(object_header(call, "content-type", "application/xml", error));
    buffer body = {0};
    buffer_append_string(&body, "<?xml version=\"1.0\" encoding=\"utf-8\"?><BlockList>");
    for (size_t i = 0; i < upload->tags.count; i++)
        xml_append_element(&body, "Latest", upload->tags.items[i]);
    buffer_append_string(&body, "</BlockList>");
    const char *text = buffer_finish(&body, &call->http.arena);
    TRY_ALLOC(text, error);
    call->http.request.body = slice_from_string(text);
    return object_send(call, error);
}

static const object_service azure_service = {
    .prefix = "adls.",
    .ranges = RANGE_FROM_START,
    .parts_in_flight = 4,
    .create = azure_create_tokens,
    .destroy = object_destroy_tokens,
    .authorize = azure_authorize,
    .should_repeat = object_renew_token,
    .explain = explain,
    .prepare_read = prepare_read,
    .stat = stat_blob,
    .list_page = list_page,
    .prepare_delete = prepare_delete,
    .put = put,
    .begin_upload = begin_upload,
    .prepare_part = prepare_part,
    .complete_upload = complete_upload,
};

static serac_status create(file_io *io, void **store, serac_error *error)
{
    return object_store_create(io, &azure_service, store, error);
}

const store_type azure_store = {
    .create = create, OBJECT_STORE_READING, OBJECT_STORE_WRITING, .list = object_list, .remove = object_remove};
