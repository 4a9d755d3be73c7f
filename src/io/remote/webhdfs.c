/* HDFS, through the WebHDFS API of its name node, which redirects reads and writes to a data node. A file that must
 * appear whole is written under a temporary name and renamed. */
#include <stdatomic.h>

#include "base/memory.h"
#include "base/random.h"
#include "base/text.h"
#include "io/location.h"
#include "io/remote/object_store.h"
#include "net/secret_file.h"
#include "net/url.h"

#define DEFAULT_HTTP_PORT 9870
#define STATUS_REDIRECT 307
#define API_ROOT "/webhdfs/v1/"

/* ---- Nodes. */

/* Those of hdfs.webhdfs-uri. In a cluster with high availability one is active, and the others refuse. */
typedef struct name_nodes {
    string_list urls;
    atomic_size_t active;
    arena arena;
} name_nodes;

static serac_status read_name_nodes(object_store *store, serac_error *error)
{
    name_nodes *nodes = memory_new(name_nodes, 1);
    TRY_ALLOC(store->state = nodes, error);
    char *list = arena_strdup(&nodes->arena, properties_get(io_settings(store->io), "hdfs.webhdfs-uri", ""));
    TRY_ALLOC(list, error);
    char *rest;
    for (char *node = strtok_r(list, ", ", &rest); node; node = strtok_r(NULL, ", ", &rest)) {
        const char *url = arena_printf(&nodes->arena, "%.*s" API_ROOT, SLICE_ARGS(url_trimmed(node)));
        TRY_ALLOC(url && list_push(&nodes->arena, &nodes->urls, url), error);
    }
    return SERAC_OK;
}

static void free_name_nodes(object_store *store)
{
    arena_free(&((name_nodes *)store->state)->arena);
    memory_free(store->state);
}

/* Which of several name nodes the call is addressed to, or -1. */
static ptrdiff_t name_node_of(const object_call *call)
{
    const string_list *urls = &((const name_nodes *)call->store->state)->urls;
    for (size_t i = 0; urls->count > 1 && i < urls->count; i++) {
        if (text_starts_with(call->http.request.url, urls->items[i]))
            return (ptrdiff_t)i;
    }
    return -1;
}

/* With a delegation token, it comes wrapped in a SecurityException. */
static bool is_on_standby(const http_call *call)
{
    return http_refusal_says(call, "StandbyException");
}

/* A name node goes on naming a dead data node, among others, for some minutes. The `argument` of a call to a data node
 * is the URL that redirected there. */
static serac_status ask_for_another_data_node(http_call *http, http_request *attempt, serac_error *error)
{
    http_call asking = {http->options, {attempt->method, http->argument}};
    const char *url = attempt->url;
    if (http_send(&asking, NULL) == SERAC_OK && asking.status == STATUS_REDIRECT)
        url = arena_strdup(&http->arena, properties_get(&asking.reply_headers, "location", url));
    http_call_free(&asking);
    TRY_ALLOC(url, error);
    http->request.url = attempt->url = url;
    return SERAC_OK;
}

/* Sends an attempt to another node when the last one was on standby or did not answer. */
static serac_status fail_over(http_call *http, http_request *attempt, serac_error *error)
{
    if (http->argument)
        return http->unreached ? ask_for_another_data_node(http, attempt, error) : SERAC_OK;
    name_nodes *nodes = ((object_call *)http)->store->state;
    ptrdiff_t tried = name_node_of((object_call *)http);
    if (tried < 0 || http->attempts == 0 || (http->status != 0 && !is_on_standby(http)))
        return SERAC_OK;
    size_t next = ((size_t)tried + 1) % nodes->urls.count;
    atomic_store(&nodes->active, next);
    const char *operation = http->request.url + strlen(nodes->urls.items[tried]);
    TRY_ALLOC(attempt->url = arena_printf(&http->arena, "%s%s", nodes->urls.items[next], operation), error);
    http->request.url = attempt->url;
    return SERAC_OK;
}

/* ---- Requests. */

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
    return http_refusal_says(call, "RetriableException") ||
           (is_on_standby(call) && name_node_of((object_call *)call) >= 0);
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
    if (is_on_standby(&call->http)) {
        buffer_append_string(reason, "; list every name node in hdfs.webhdfs-uri");
        *status = SERAC_IO;
    }
    if (strstr(message, "out of the range"))
        *status = SERAC_CORRUPT;
    json_decref(reply);
}

/* Makes the call, which may have been used before, one operation on a path. The port of an hdfs:// location is that of
 * Hadoop's RPC, not of WebHDFS. */
static buffer operation_url(object_call *call, const char *key, const char *operation)
{
    call->http.request = (http_request){0};
    call->http.argument = NULL;
    call->http.attempts = 0;
    call->http.may_have_run = false;
    buffer url = {0};
    name_nodes *nodes = call->store->state;
    const char *host = *call->authority ? call->authority : object_setting(call, "hdfs.host", "");
    if (!text_starts_with(call->location, "hdfs"))
        buffer_printf(&url, "%s://%s" API_ROOT, *call->location == 's' ? "https" : "http", host);
    else if (nodes->urls.count)
        buffer_append_string(&url, nodes->urls.items[atomic_load(&nodes->active)]);
    else
        buffer_printf(&url, "http://%.*s:%d" API_ROOT, (int)strcspn(host, ":"), host, DEFAULT_HTTP_PORT);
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

typedef struct tree_listing {
    file_visitor *visit;
    void *argument;
    string_list folders; /* still to be listed */
    const char *after;   /* the last name so far of a folder that has more, or NULL */
    arena arena;
} tree_listing;

/* Visits the files of a folder's next page, and adds its folders to the listing's. */
static serac_status list_page(object_call *call, tree_listing *listing, serac_error *error)
{
    buffer url = operation_url(call, call->key, "LISTSTATUS_BATCH");
    const char *after = listing->after;
    url_append_query(&url, "startAfter", after);
    listing->after = NULL;
    json_t *reply;
    serac_status status = send_for_json(call, "GET", &url, &reply, error);
    if (status != SERAC_OK)
        return status == SERAC_NOT_FOUND ? SERAC_OK : status;
    const json_t *page = json_object_get(reply, "DirectoryListing");
    const json_t *entries =
        json_object_get(json_object_get(json_object_get(page, "partialListing"), "FileStatuses"), "FileStatus");
    arena *arena = &listing->arena;
    const char *name = "";
    for (size_t i = 0; i < json_array_size(entries) && status == SERAC_OK; i++) {
        const json_t *entry = json_array_get(entries, i);
        name = json_text_or(entry, "pathSuffix", "");
        bool is_folder = strcmp(json_text_or(entry, "type", ""), "DIRECTORY") == 0;
        file_info info = describe(entry, location_join(is_folder ? arena : &call->http.arena, call->location, name));
        if (!info.location || (is_folder && *name && !list_push(arena, &listing->folders, info.location)))
            status = fail_no_memory(error);
        else if (*name && strcmp(json_text_or(entry, "type", ""), "FILE") == 0)
            status = listing->visit(listing->argument, &info, error);
    }
    bool has_more = status == SERAC_OK && json_integer_value(json_object_get(page, "remainingEntries")) > 0;
    if (!page || (has_more && (!*name || (after && strcmp(name, after) == 0))))
        status = fail(error, SERAC_IO, "%s: the reply is not the next page of a listing", call->location);
    else if (has_more && !(listing->after = arena_strdup(arena, name)))
        status = fail_no_memory(error);
    json_decref(reply);
    return status;
}

static serac_status list_tree(void *store, const char *folder, file_visitor *visit, void *argument, serac_error *error)
{
    tree_listing listing = {visit, argument};
    serac_status status = list_push(&listing.arena, &listing.folders, folder) ? SERAC_OK : fail_no_memory(error);
    while (status == SERAC_OK && (listing.after || listing.folders.count)) {
        if (!listing.after)
            folder = listing.folders.items[--listing.folders.count];
        object_call call;
        status = object_call_init(store, folder, &call, error);
        if (status == SERAC_OK)
            status = list_page(&call, &listing, error);
        object_call_free(&call);
    }
    arena_free(&listing.arena);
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
    if (call->http.status != STATUS_REDIRECT || !data_node) {
        TRY(object_check(call, status, error));
        return fail(error, SERAC_IO, "%s: the name node named no data node", call->location);
    }
    call->http.argument = (void *)call->http.request.url;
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
    .create = read_name_nodes,
    .destroy = free_name_nodes,
    .authorize = fail_over,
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
