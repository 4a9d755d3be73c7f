/* HDFS, through the WebHDFS API of its name node, which redirects reads and writes to a data node. A file that must
 * appear whole is written under a temporary name and renamed. */
#include "base/random.h"
#include "base/text.h"
#include "io/location.h"
#include "io/remote/object_store.h"
#include "net/secret_file.h"
#include "net/url.h"

#define DEFAULT_HTTP_PORT 9870

static bool denies_access(const char *exception)
{
    static const char *const denials[] = {"AccessControl", "Authorization", "Security", "InvalidToken"};
    bool denies = false;
    for (size_t i = 0; i < COUNT_OF(denials); i++)
        denies |= strstr(exception, denials[i]) != NULL;
    return denies;
}

/* A name node that is starting up asks to be tried again. */
static bool should_repeat(http_call *call)
{
    json_t *reply = NULL;
    if (call->status == 403)
        (void)http_reply_json(call, &reply, NULL);
    bool asked =
        strcmp(json_text_or(json_object_get(reply, "RemoteException"), "exception", ""), "RetriableException") == 0;
    json_decref(reply);
    return asked;
}

static void explain(object_call *call, buffer *reason, serac_status *status)
{
    if (text_starts_with(properties_get(&call->http.reply_headers, "www-authenticate", ""), "Negotiate")) {
        buffer_append_string(reason, "the cluster demands Kerberos; give hdfs.delegation-token instead");
        *status = SERAC_UNSUPPORTED;
        return;
    }
    json_t *reply = NULL;
    (void)http_reply_json(&call->http, &reply, NULL);
    const json_t *remote = json_object_get(reply, "RemoteException");
    const char *message = json_text_or(remote, "message", "");
    if (remote)
        buffer_printf(reason, "%s: %.*s", json_text_or(remote, "exception", ""), (int)strcspn(message, "\n"), message);
    /* Every IOException is a 403, be it a full quota or a name node on standby. */
    if (remote && call->http.status == 403 && !denies_access(json_text_or(remote, "exception", "")))
        *status = SERAC_IO;
    if (strstr(message, "out of the range"))
        *status = SERAC_CORRUPT;
    json_decref(reply);
}

/* Makes the call, which may have been used before, one operation on a path. The port of an hdfs:// location is that of
 * Hadoop's RPC, not of WebHDFS. */
static buffer operation_url(object_call *call, const char *key, const char *operation)
{
    call->http.request = (http_request){0};
    call->http.attempts = 0;
    call->http.may_have_run = false;
    buffer url = {0};
    const char *endpoint = object_setting(call, "hdfs.webhdfs-uri", NULL);
    const char *host = *call->authority ? call->authority : object_setting(call, "hdfs.host", "");
    if (!text_starts_with(call->location, "hdfs"))
        buffer_printf(&url, "%s://%s", *call->location == 's' ? "https" : "http", host);
    else if (endpoint)
        buffer_append(&url, endpoint, url_trimmed(endpoint).size);
    else
        buffer_printf(&url, "http://%.*s:%d", (int)strcspn(host, ":"), host, DEFAULT_HTTP_PORT);
    buffer_append_string(&url, "/webhdfs/v1/");
    url_append_path(&url, key);
    url_append_query(&url, "op", operation);
    const char *token = object_setting(call, "hdfs.delegation-token", NULL);
    const char *user =
        object_setting(call, "hdfs.user", environment_get("HADOOP_USER_NAME", environment_get("USER", NULL)));
    url_append_query(&url, token ? "delegation" : "user.name", token ? token : user);
    return url;
}

static serac_status send_for_json(object_call *call, const char *method, buffer *url, json_t **reply,
                                  serac_error *error)
{
    TRY(object_address(call, method, url, error));
    TRY(object_send(call, error));
    return object_check(call, http_reply_json(&call->http, reply, error), error);
}

/* ---- Reading. */

static serac_status prepare_read(object_call *call, int64_t offset, size_t size, serac_error *error)
{
    buffer url = operation_url(call, call->key, "OPEN");
    buffer_printf(&url, "&offset=%" PRId64 "&length=%zu", offset, size);
    call->http.follows_redirects = true;
    return object_address(call, "GET", &url, error);
}

static file_info describe(const json_t *status, const char *location)
{
    return (file_info){location, json_integer_value(json_object_get(status, "length")),
                       json_integer_value(json_object_get(status, "modificationTime"))};
}

static serac_status stat_key(object_call *call, const char *key, file_info *info, serac_error *error)
{
    buffer url = operation_url(call, key, "GETFILESTATUS");
    json_t *reply;
    TRY(send_for_json(call, "GET", &url, &reply, error));
    const json_t *status = json_object_get(reply, "FileStatus");
    bool is_file = strcmp(json_text_or(status, "type", ""), "FILE") == 0;
    *info = describe(status, call->location);
    json_decref(reply);
    return is_file ? SERAC_OK : fail(error, SERAC_NOT_FOUND, "%s is a folder, not a file", call->location);
}

static serac_status stat_file(object_call *call, file_info *info, serac_error *error)
{
    return stat_key(call, call->key, info, error);
}

/* Visits the files directly inside a folder, and adds its folders to `folders`. */
static serac_status list_folder(object_call *call, arena *arena, string_list *folders, file_visitor *visit,
                                void *argument, serac_error *error)
{
    buffer url = operation_url(call, call->key, "LISTSTATUS");
    json_t *reply;
    serac_status status = send_for_json(call, "GET", &url, &reply, error);
    if (status != SERAC_OK)
        return status == SERAC_NOT_FOUND ? SERAC_OK : status;
    const json_t *entries = json_object_get(json_object_get(reply, "FileStatuses"), "FileStatus");
    for (size_t i = 0; i < json_array_size(entries) && status == SERAC_OK; i++) {
        const json_t *entry = json_array_get(entries, i);
        const char *name = json_text_or(entry, "pathSuffix", "");
        bool is_folder = strcmp(json_text_or(entry, "type", ""), "DIRECTORY") == 0;
        file_info info = describe(entry, location_join(is_folder ? arena : &call->http.arena, call->location, name));
        if (!info.location || (is_folder && *name && !list_push(arena, folders, info.location)))
            status = fail_no_memory(error);
        else if (*name && strcmp(json_text_or(entry, "type", ""), "FILE") == 0)
            status = visit(argument, &info, error);
    }
    json_decref(reply);
    return status;
}

static serac_status list_tree(void *store, const char *folder, file_visitor *visit, void *argument, serac_error *error)
{
    arena scratch = {0};
    string_list folders = {0};
    serac_status status = list_push(&scratch, &folders, folder) ? SERAC_OK : fail_no_memory(error);
    while (status == SERAC_OK && folders.count) {
        object_call call;
        status = object_call_init(store, folders.items[--folders.count], &call, error);
        if (status == SERAC_OK)
            status = list_folder(&call, &scratch, &folders, visit, argument, error);
        object_call_free(&call);
    }
    arena_free(&scratch);
    return status;
}

/* ---- Writing. */

static serac_status address_delete(object_call *call, const char *key, serac_error *error)
{
    buffer url = operation_url(call, key, "DELETE");
    return object_address(call, "DELETE", &url, error);
}

static serac_status prepare_delete(object_call *call, serac_error *error)
{
    return address_delete(call, call->key, error);
}

/* Asks the name node where the bytes of a new file, or more bytes, should go, and addresses the call there. */
static serac_status prepare_data(object_call *call, const char *key, bool appending, serac_error *error)
{
    const char *method = appending ? "POST" : "PUT";
    buffer url = operation_url(call, key, appending ? "APPEND" : "CREATE");
    url_append_query(&url, "overwrite", appending ? NULL : "true");
    TRY(object_address(call, method, &url, error));
    serac_status status = http_send(&call->http, error);
    const char *data_node = properties_get(&call->http.reply_headers, "location", NULL);
    if (call->http.status != 307 || !data_node) {
        TRY(object_check(call, status, error));
        return fail(error, SERAC_IO, "%s: the name node named no data node", call->location);
    }
    call->http.request = (http_request){method, data_node};
    call->http.attempts = 0;
    call->http.may_have_run = false;
    call->http.unsafe_to_repeat = appending;
    return object_header(call, "content-type", "application/octet-stream", error);
}

static serac_status temporary_key(const object_call *call, arena *arena, const char **key, serac_error *error)
{
    char uuid[UUID_TEXT_SIZE];
    TRY(random_uuid(uuid, error));
    TRY_ALLOC(*key = arena_printf(arena, "%s.%s.tmp", call->key, uuid), error);
    return SERAC_OK;
}

static serac_status rename_into_place(object_call *call, const char *temporary, write_mode mode, serac_error *error)
{
    const char *destination = arena_printf(&call->http.arena, "/%s", call->key);
    TRY_ALLOC(destination, error);
    buffer url = operation_url(call, temporary, "RENAME");
    url_append_query(&url, "destination", destination);
    url_append_query(&url, "renameoptions", mode == WRITE_EXCLUSIVE ? NULL : "OVERWRITE");
    TRY(object_address(call, "PUT", &url, error));
    serac_status status = object_send(call, error);
    /* A plain rename answers {"boolean":false} when the name is taken. */
    slice reply = buffer_slice(&call->http.reply);
    if (status == SERAC_OK && reply.size && memmem(reply.data, reply.size, "false", strlen("false")))
        status = fail(error, SERAC_EXISTS, "%s: the file exists", call->location);
    /* An attempt whose reply was lost may have done it. */
    if (status != SERAC_OK && call->http.may_have_run &&
        stat_key(call, temporary, &(file_info){0}, NULL) == SERAC_NOT_FOUND)
        return SERAC_OK;
    return status;
}

static serac_status put(object_call *call, write_mode mode, slice bytes, serac_error *error)
{
    const char *key = call->key;
    if (mode != WRITE_NEW)
        TRY(temporary_key(call, &call->http.arena, &key, error));
    TRY(prepare_data(call, key, false, error));
    call->http.request.body = bytes;
    serac_status status = object_send(call, error);
    if (status == SERAC_OK && mode != WRITE_NEW)
        status = rename_into_place(call, key, mode, error);
    if (status != SERAC_OK && address_delete(call, key, NULL) == SERAC_OK)
        (void)http_send(&call->http, NULL);
    return status;
}

static serac_status begin_upload(object_call *call, object_upload *upload, serac_error *error)
{
    return temporary_key(call, &upload->arena, &upload->id, error);
}

static serac_status prepare_part(object_call *call, object_upload *upload, object_part part, serac_error *error)
{
    return prepare_data(call, upload->id, part.number > 1, error);
}

static serac_status complete_upload(object_call *call, object_upload *upload, serac_error *error)
{
    file_info info;
    TRY(stat_key(call, upload->id, &info, error));
    if (info.size != upload->size)
        return fail(error, SERAC_IO, "%s: %" PRId64 " bytes were sent and %" PRId64 " stored", call->location,
                    upload->size, info.size);
    return rename_into_place(call, upload->id, upload->mode, error);
}

static serac_status prepare_abort(object_call *call, object_upload *upload, serac_error *error)
{
    return address_delete(call, upload->id, error);
}

static const object_service webhdfs_service = {
    .prefix = "hdfs.",
    .ranges = RANGE_IN_URL,
    .parts_in_flight = 1,
    .should_repeat = should_repeat,
    .explain = explain,
    .prepare_read = prepare_read,
    .stat = stat_file,
    .prepare_delete = prepare_delete,
    .put = put,
    .begin_upload = begin_upload,
    .prepare_part = prepare_part,
    .complete_upload = complete_upload,
    .prepare_abort = prepare_abort,
};

static serac_status create(file_io *io, void **store, serac_error *error)
{
    if (properties_get(io_settings(io), "hdfs.kerberos_ticket", NULL))
        return fail(error, SERAC_UNSUPPORTED, "Kerberos is not supported for HDFS: give hdfs.delegation-token instead");
    return object_store_create(io, &webhdfs_service, store, error);
}

const store_type webhdfs_store = {
    .create = create, OBJECT_STORE_READING, OBJECT_STORE_WRITING, .list = list_tree, .remove = object_remove};
