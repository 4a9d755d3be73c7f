#include "ingest/registry.h"

#include "arrow/value_text.h"
#include "avro/rows.h"
#include "base/base64.h"
#include "base/hash_map.h"
#include "base/memory.h"
#include "base/text.h"
#include "net/http.h"

struct schema_registry {
    arena arena;
    const char *url;
    const char *authorization;
    http_options http;
    hash_map schemas; /* avro_column by id */
    arena scratch;
    buffer json;
};

static serac_status configure(schema_registry *registry, serac_context *context, const properties *settings,
                              serac_error *error)
{
    const char *credential = properties_get(settings, "credential", NULL);
    const char *token = properties_get(settings, "token", NULL);
    if (credential || token) {
        buffer header = {0};
        buffer_printf(&header, "%s %s", token ? "Bearer" : "Basic", token ? token : "");
        if (!token)
            base64_append(&header, slice_from_string(credential));
        TRY_ALLOC(registry->authorization = buffer_finish(&header, &registry->arena), error);
    }
    return http_options_read(context, settings, "", &registry->http, error);
}

serac_status registry_new(serac_context *context, const char *url, const properties *settings,
                          schema_registry **registry, serac_error *error)
{
    schema_registry *made = memory_new(schema_registry, 1);
    TRY_ALLOC(made, error);
    made->url = url;
    serac_status status = configure(made, context, settings, error);
    if (status == SERAC_OK)
        *registry = made;
    else
        registry_free(made);
    return status;
}

void registry_free(schema_registry *registry)
{
    if (!registry)
        return;
    hash_map_free(&registry->schemas);
    buffer_free(&registry->json);
    arena_free(&registry->scratch);
    arena_free(&registry->arena);
    memory_free(registry);
}

static serac_status bind_reply(schema_registry *registry, const json_t *reply, const avro_column **row,
                               serac_error *error)
{
    const char *format = json_text_or(reply, "schemaType", "AVRO");
    if (strcmp(format, "AVRO") != 0)
        return fail(error, SERAC_UNSUPPORTED, "%s schemas are not supported", format);
    const avro_type *record;
    TRY(avro_schema_parse(&registry->arena, slice_from_string(json_text_or(reply, "schema", "")), &record, error));
    return avro_rows_bind(&registry->arena, record, row, error);
}

static serac_status fetch_schema(schema_registry *registry, uint32_t id, http_call *call, const avro_column **row,
                                 serac_error *error)
{
    const char *slash = text_ends_with(registry->url, "/") ? "" : "/";
    call->request.method = "GET";
    TRY_ALLOC(call->request.url = arena_printf(&call->arena, "%s%sschemas/ids/%u", registry->url, slash, id), error);
    TRY_ALLOC(http_set_header(&call->arena, &call->request, "authorization", registry->authorization), error);
    TRY(http_send(call, error));
    if (!http_succeeded(call))
        return fail(error, call->status == 404 ? SERAC_INVALID : SERAC_IO, "the registry answered HTTP %d",
                    call->status);
    json_t *reply;
    TRY(http_reply_json(call, &reply, error));
    serac_status status = bind_reply(registry, reply, row, error);
    json_decref(reply);
    return status == SERAC_OK || status == SERAC_NO_MEMORY ? status : SERAC_INVALID;
}

static serac_status find_schema(schema_registry *registry, uint32_t id, const avro_column **row, serac_error *error)
{
    hash_entry *entry = hash_map_find(&registry->schemas, KEY_OF(id));
    if (entry) {
        *row = entry->pointer;
        return SERAC_OK;
    }
    http_call call = {.options = &registry->http};
    serac_status status = fetch_schema(registry, id, &call, row, error);
    http_call_free(&call);
    TRY(error_prefix(error, status, "schema %u", id));
    TRY_ALLOC(entry = hash_map_insert(&registry->schemas, KEY_OF(id), NULL), error);
    entry->pointer = (void *)*row;
    return SERAC_OK;
}

static serac_status render(schema_registry *registry, cursor in, const avro_column *row, builder *out,
                           serac_error *error)
{
    TRY(builder_init(out, row->field->type, error));
    if (!avro_rows_decode(&registry->scratch, &in, row, out) || cursor_remaining(&in) > 0)
        return fail(error, SERAC_INVALID, "the Avro record does not follow its schema");
    vector *decoded;
    value item;
    TRY(builder_finish(out, &decoded, error));
    if (vector_value(&registry->scratch, decoded, 0, &item))
        value_append_json(&registry->json, row->field->type, &item);
    else
        registry->json.failed = true;
    vector_release(decoded);
    return buffer_check(&registry->json, error);
}

serac_status registry_decode(schema_registry *registry, slice record, slice *json, const data_type **type,
                             serac_error *error)
{
    cursor in = cursor_of(record);
    uint32_t id;
    if (!cursor_skip(&in, 1) || !cursor_read(&in, &id, sizeof id))
        return fail(error, SERAC_INVALID, "the Avro record has no schema id");
    const avro_column *row;
    TRY(find_schema(registry, __builtin_bswap32(id), &row, error));
    arena_reset(&registry->scratch);
    registry->json.size = 0;
    builder out;
    serac_status status = render(registry, in, row, &out, error);
    builder_free(&out);
    *json = buffer_slice(&registry->json);
    *type = row->field->type;
    return status;
}
