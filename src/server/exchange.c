/* Reading the parts of a request, and making replies. */
#include "server/exchange.h"

#include "base/text.h"
#include "metadata/table_properties.h"
#include "server/routes/routes.h"

/* Longer names do not fit the columns of a SQL catalog, nor the name of a folder. */
#define LIMIT_NAME_BYTES 255

static const struct {
    int http_status;
    const char *type;
} failures[] = {
    [SERAC_INVALID] = {HTTP_BAD_REQUEST, "IllegalArgumentException"},
    [SERAC_NOT_FOUND] = {HTTP_NOT_FOUND, "NotFoundException"},
    [SERAC_EXISTS] = {HTTP_CONFLICT, "AlreadyExistsException"},
    [SERAC_CORRUPT] = {HTTP_SERVER_ERROR, "InternalServerError"},
    [SERAC_UNSUPPORTED] = {HTTP_BAD_REQUEST, "UnsupportedOperationException"},
    [SERAC_IO] = {HTTP_SERVER_ERROR, "InternalServerError"},
    [SERAC_NO_MEMORY] = {HTTP_SERVER_ERROR, "InternalServerError"},
    [SERAC_LIMIT] = {HTTP_BAD_REQUEST, "BadRequestException"},
    [SERAC_DENIED] = {HTTP_FORBIDDEN, "ForbiddenException"},
    [SERAC_CANCELLED] = {HTTP_UNAVAILABLE, "ServiceUnavailableException"},
    [SERAC_CONFLICT] = {HTTP_CONFLICT, "CommitFailedException"},
    [SERAC_COMMIT_UNKNOWN] = {HTTP_SERVER_ERROR, "CommitStateUnknownException"},
    [SERAC_NOT_EMPTY] = {HTTP_CONFLICT, "NamespaceNotEmptyException"},
};

serac_status decode_component(arena *arena, slice encoded, const char **text, serac_error *error)
{
    buffer decoded = {0};
    bool valid = true;
    for (size_t i = 0; i < encoded.size && valid; i++) {
        if (encoded.data[i] == '%') {
            valid = encoded.size - i > 2 && text_decode_hex(&decoded, slice_of(encoded.data + i + 1, 2));
            i += 2;
        } else {
            buffer_append_byte(&decoded, encoded.data[i] == '+' ? ' ' : encoded.data[i]);
        }
    }
    size_t size = decoded.size;
    TRY_ALLOC(*text = buffer_finish(&decoded, arena), error);
    if (!valid || strlen(*text) != size || !utf8_is_valid(slice_of(*text, size)))
        return fail(error, SERAC_INVALID, "the URL must hold percent-encoded UTF-8");
    return SERAC_OK;
}

static serac_status check_namespace(namespace_name space, serac_error *error)
{
    size_t size = 0;
    for (size_t i = 0; i < space.count; i++) {
        if (!*space.levels[i] || strchr(space.levels[i], LEVEL_SEPARATOR[0]))
            return fail(error, SERAC_INVALID, "a level of a namespace is empty, or holds the unit separator");
        size += strlen(space.levels[i]) + (i > 0);
    }
    if (size == 0 || size > LIMIT_NAME_BYTES)
        return fail(error, SERAC_INVALID, "a namespace must have 1 to %d bytes", LIMIT_NAME_BYTES);
    return SERAC_OK;
}

serac_status decode_namespace(exchange *call, const char *text, namespace_name *space, serac_error *error)
{
    TRY_ALLOC(namespace_name_split(&call->arena, text, LEVEL_SEPARATOR[0], space), error);
    return check_namespace(*space, error);
}

serac_status read_namespace(exchange *call, const json_t *json, namespace_name *space, serac_error *error)
{
    string_list levels = {0};
    TRY_REQUEST(json_get_strings(json, "namespace", JSON_REQUIRED, &call->arena, &levels, error));
    *space = (namespace_name){levels.items, levels.count};
    return check_namespace(*space, error);
}

static serac_status read_name(exchange *call, const json_t *json, const char **name, serac_error *error)
{
    TRY_REQUEST(json_get_string(json, "name", JSON_REQUIRED, &call->arena, name, error));
    if (!**name || strlen(*name) > LIMIT_NAME_BYTES)
        return fail(error, SERAC_INVALID, "a name must have 1 to %d bytes", LIMIT_NAME_BYTES);
    return SERAC_OK;
}

serac_status read_table_name(exchange *call, const json_t *json, table_name *name, serac_error *error)
{
    TRY(read_namespace(call, json, &name->space, error));
    return read_name(call, json, &name->name, error);
}

serac_status read_entry_name(exchange *call, serac_error *error)
{
    return read_name(call, call->json, &call->name.name, error);
}

serac_status read_entry_properties(exchange *call, properties *settings, serac_error *error)
{
    TRY_REQUEST(json_get_properties(call->json, "properties", JSON_OPTIONAL, &call->arena, settings, error));
    if (settings->count > LIMIT_PROPERTIES)
        return fail(error, SERAC_LIMIT, "a table or a view may have at most %d properties", LIMIT_PROPERTIES);
    return SERAC_OK;
}

serac_status exchange_authorize(exchange *call, namespace_name space, access_level level, serac_error *error)
{
    if (principal_level(&call->caller, space) >= level)
        return SERAC_OK;
    return fail(error, SERAC_DENIED, "%s has no %s grant on %s", call->caller.name, access_level_name(level),
                space.count ? namespace_name_text(space).text : "the whole catalog");
}

serac_status reply_json(exchange *call, json_t *json, serac_error *error)
{
    json_append(&call->reply, json);
    json_decref(json);
    return buffer_check(&call->reply, error);
}

serac_status reply_header(exchange *call, const char *name, const char *text, serac_error *error)
{
    TRY_ALLOC(text && properties_set(&call->arena, &call->reply_headers, name, text), error);
    return SERAC_OK;
}

/* Clients read every error from the member "error". Where the OpenAPI file wants its members at the top, a reply has
 * both; everywhere else the file forbids that. */
static bool wants_bare_error(const exchange *call)
{
    return call->route && (call->route->flags & ROUTE_BARE_ERRORS) &&
           (call->status == HTTP_NOT_FOUND || call->status == HTTP_CONFLICT ||
            (call->status == HTTP_SERVER_ERROR && call->route->handle == commit_view));
}

static void append_error_members(exchange *call, const char *message)
{
    buffer_append_string(&call->reply, "\"message\":");
    json_append_string(&call->reply, slice_from_string(message));
    buffer_printf(&call->reply, ",\"type\":\"%s\",\"code\":%d", call->error_type, call->status);
}

void reply_failure(exchange *call, serac_status status, const serac_error *error)
{
    if (!call->error_type) {
        call->status = failures[status].http_status;
        call->error_type = failures[status].type;
    }
    /* A message that was cut to fit may end inside a character. */
    serac_error shown = *error;
    bool is_text = utf8_is_valid(slice_from_string(shown.message));
    for (char *at = shown.message; !is_text && *at; at++)
        *at = (uint8_t)*at < 0x80 ? *at : (char)'?';
    buffer_free(&call->reply);
    call->reply_is_entry = false;
    call->content_type = NULL;
    properties_remove(&call->reply_headers, "ETag");
    buffer_append_string(&call->reply, "{\"error\":{");
    append_error_members(call, shown.message);
    buffer_append_byte(&call->reply, '}');
    if (wants_bare_error(call)) {
        buffer_append_byte(&call->reply, ',');
        append_error_members(call, shown.message);
    }
    buffer_append_byte(&call->reply, '}');
}

serac_status explain_namespace(exchange *call, serac_status status, namespace_name space, serac_error *error)
{
    if (status == SERAC_NOT_FOUND)
        return refuse(call, error, HTTP_NOT_FOUND, "NoSuchNamespaceException", "Namespace does not exist: %s",
                      namespace_name_text(space).text);
    if (status == SERAC_EXISTS)
        return fail(error, SERAC_EXISTS, "Namespace already exists: %s", namespace_name_text(space).text);
    return status;
}

static const char *kind_title(entry_kind kind)
{
    return kind == ENTRY_VIEW ? "View" : "Table";
}

serac_status explain_entry(exchange *call, serac_status status, table_name name, serac_error *error)
{
    if (status != SERAC_NOT_FOUND)
        return status;
    return refuse(call, error, HTTP_NOT_FOUND,
                  call->kind == ENTRY_VIEW ? "NoSuchViewException" : "NoSuchTableException", "%s does not exist: %s",
                  kind_title(call->kind), table_name_text(name).text);
}

serac_status explain_creation(exchange *call, serac_status status, table_name name, serac_error *error)
{
    if (status != SERAC_EXISTS)
        return explain_namespace(call, status, name.space, error);
    entry_kind other = call->kind == ENTRY_VIEW ? ENTRY_TABLE : ENTRY_VIEW;
    bool is_other = false;
    (void)catalog_exists(call->catalog, other, name, &is_other, NULL);
    return fail(error, SERAC_EXISTS, "%s%s already exists: %s", kind_title(is_other ? other : call->kind),
                is_other ? " with same name" : "", table_name_text(name).text);
}
