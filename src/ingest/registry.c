#include "ingest/registry.h"

#include "arrow/value_text.h"
#include "avro/rows.h"
#include "base/base64.h"
#include "base/hash_map.h"
#include "base/memory.h"
#include "base/text.h"
#include "ingest/avro_names.h"
#include "net/http.h"
#include "net/url.h"

#define LIMIT_REFERENCES 256

typedef struct known_schema {
    const avro_column *row;
    bool is_wrapped; /* it is no record, as a key may be, and so is the one field of `row` */
    json_tape names; /* or no nodes */
} known_schema;

/* A schema and all that it refers to. */
typedef struct schema_fetch {
    schema_registry *registry;
    json_t *schemas; /* an array, in which each comes after those that it uses */
    hash_map seen;   /* paths */
} schema_fetch;

struct schema_registry {
    arena arena;
    const char *url;
    const char *authorization;
    http_options http;
    hash_map schemas; /* known_schema by id */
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
    for (size_t i = 0; i < registry->schemas.entries.count; i++) {
        known_schema *known = registry->schemas.entries.items[i].pointer;
        if (known)
            tape_free(&known->names);
    }
    hash_map_free(&registry->schemas);
    buffer_free(&registry->json);
    arena_free(&registry->scratch);
    arena_free(&registry->arena);
    memory_free(registry);
}

static serac_status request(const schema_registry *registry, const char *path, http_call *call, json_t **reply,
                            serac_error *error)
{
    const char *slash = text_ends_with(registry->url, "/") ? "" : "/";
    call->request.method = "GET";
    TRY_ALLOC(call->request.url = arena_printf(&call->arena, "%s%s%s", registry->url, slash, path), error);
    TRY_ALLOC(http_set_header(&call->arena, &call->request, "authorization", registry->authorization), error);
    TRY(http_send(call, error));
    if (!http_succeeded(call))
        return fail(error, SERAC_IO, "the registry answered HTTP %d for %s", call->status, path);
    return http_reply_json(call, reply, error);
}

static serac_status fetch(schema_fetch *state, const char *path, serac_error *error);

static serac_status add_reply(schema_fetch *state, const json_t *reply, serac_error *error)
{
    const char *format = json_text_or(reply, "schemaType", "AVRO");
    if (strcmp(format, "AVRO") != 0)
        return fail(error, SERAC_UNSUPPORTED, "%s schemas are not supported", format);
    const json_t *references = json_object_get(reply, "references");
    for (size_t i = 0; i < json_array_size(references); i++) {
        const json_t *reference = json_array_get(references, i);
        buffer text = {0};
        const char *path;
        buffer_append_string(&text, "subjects/");
        url_append_encoded(&text, slice_from_string(json_text_or(reference, "subject", "")));
        buffer_printf(&text, "/versions/%lld", json_integer_value(json_object_get(reference, "version")));
        TRY_ALLOC(path = buffer_finish(&text, &state->registry->scratch), error);
        TRY(fetch(state, path, error));
    }
    json_t *schema;
    TRY(json_parse(slice_from_string(json_text_or(reply, "schema", "")), &schema, error));
    json_push(&state->schemas, schema);
    TRY_ALLOC(state->schemas, error);
    return SERAC_OK;
}

static serac_status fetch(schema_fetch *state, const char *path, serac_error *error)
{
    bool is_new;
    TRY_ALLOC(hash_map_insert(&state->seen, slice_from_string(path), &is_new), error);
    if (!is_new)
        return SERAC_OK;
    if (state->seen.entries.count > LIMIT_REFERENCES)
        return fail(error, SERAC_LIMIT, "it refers to more than %d other schemas", LIMIT_REFERENCES);
    http_call call = {.options = &state->registry->http};
    json_t *reply;
    serac_status status = request(state->registry, path, &call, &reply, error);
    http_call_free(&call);
    TRY(status);
    status = add_reply(state, reply, error);
    json_decref(reply);
    return status;
}

/* The array of schemas reads as a union, whose last branch can name the types of the others. */
static serac_status bind_schema(schema_registry *registry, const json_t *schemas, known_schema *known,
                                serac_error *error)
{
    arena *arena = &registry->arena;
    buffer *text = &registry->json;
    const avro_type *all;
    text->size = 0;
    json_append(text, schemas);
    TRY_ALLOC(buffer_string(text), error);
    bool has_names = strstr((const char *)text->data, "\"connect.name\"");
    TRY(avro_schema_parse(arena, buffer_slice(text), &all, error));
    const avro_field *own = &all->fields[all->field_count - 1];
    known->is_wrapped = own->type->kind != AVRO_RECORD;
    const avro_type *record = own->type;
    if (known->is_wrapped)
        TRY_ALLOC(record = arena_copy(arena, &(avro_type){AVRO_RECORD, "", .fields = own, 1}, sizeof *record), error);
    TRY(avro_rows_bind(arena, record, &known->row, error));
    if (!has_names)
        return SERAC_OK;
    text->size = 0;
    TRY(avro_names_append(text, schemas, error));
    return tape_parse(&known->names, arena, buffer_slice(text), error);
}

static serac_status learn_schema(schema_registry *registry, uint32_t id, known_schema *known, serac_error *error)
{
    schema_fetch state = {registry, json_array()};
    const char *path = arena_printf(&registry->scratch, "schemas/ids/%u", id);
    serac_status status = path && state.schemas ? fetch(&state, path, error) : fail_no_memory(error);
    if (status == SERAC_OK)
        status = bind_schema(registry, state.schemas, known, error);
    json_decref(state.schemas);
    hash_map_free(&state.seen);
    return error_prefix(error, status == SERAC_INVALID ? SERAC_UNSUPPORTED : status, "schema %u", id);
}

static serac_status find_schema(schema_registry *registry, uint32_t id, const known_schema **found, serac_error *error)
{
    hash_entry *entry;
    TRY_ALLOC(entry = hash_map_insert(&registry->schemas, KEY_OF(id), NULL), error);
    if (!entry->pointer)
        TRY_ALLOC(entry->pointer = arena_new(&registry->arena, known_schema, 1), error);
    known_schema *known = entry->pointer;
    *found = known;
    return known->row ? SERAC_OK : learn_schema(registry, id, known, error);
}

static serac_status render(schema_registry *registry, cursor in, const known_schema *known, builder *out,
                           serac_error *error)
{
    const avro_column *row = known->row;
    TRY(builder_init(out, row->field->type, error));
    if (!avro_rows_decode(&registry->scratch, &in, row, out) || cursor_remaining(&in) > 0)
        return fail(error, SERAC_INVALID, "the Avro record does not follow its schema");
    vector *decoded;
    value item;
    TRY(builder_finish(out, &decoded, error));
    if (vector_value(&registry->scratch, known->is_wrapped ? decoded->children[0] : decoded, 0, &item))
        value_append_json(&registry->json, (known->is_wrapped ? row->children : row)->field->type, &item);
    else
        registry->json.failed = true;
    vector_release(decoded);
    return buffer_check(&registry->json, error);
}

serac_status registry_decode(schema_registry *registry, slice record, slice *json, const data_type **type,
                             const tape_node **names, serac_error *error)
{
    cursor in = cursor_of(record);
    uint32_t id;
    if (!cursor_skip(&in, 1) || !cursor_read(&in, &id, sizeof id))
        return fail(error, SERAC_INVALID, "the Avro record has no schema id");
    const known_schema *known;
    TRY(find_schema(registry, __builtin_bswap32(id), &known, error));
    arena_reset(&registry->scratch);
    registry->json.size = 0;
    builder out;
    serac_status status = render(registry, in, known, &out, error);
    builder_free(&out);
    *json = buffer_slice(&registry->json);
    *type = known->row->field->type;
    *names = known->names.nodes.items;
    return status;
}
