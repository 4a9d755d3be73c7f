/* View metadata: its lifetime, and its JSON both ways. */
#include "metadata/view_metadata.h"

#include <strings.h>

#include "base/memory.h"
#include "base/text.h"
#include "metadata/document.h"
#include "types/schema_json.h"

static const char *const known_members[] = {
    "view-uuid", "format-version", "location", "schemas", "current-version-id", "versions", "version-log", "properties",
};

const view_metadata *view_metadata_retain(const view_metadata *metadata)
{
    atomic_fetch_add(&((view_metadata *)metadata)->references, 1);
    return metadata;
}

void view_metadata_release(const view_metadata *metadata)
{
    view_metadata *owned = (view_metadata *)metadata;
    if (!owned || atomic_fetch_sub(&owned->references, 1) > 1)
        return;
    arena_free(&owned->arena);
    memory_free(owned);
}

serac_status view_metadata_set_location(const view_metadata *metadata, const char *metadata_location,
                                        serac_error *error)
{
    view_metadata *owned = (view_metadata *)metadata;
    TRY_ALLOC(copy_optional_string(&owned->arena, metadata_location, &owned->metadata_location), error);
    return SERAC_OK;
}

const schema *view_metadata_schema(const view_metadata *metadata, int32_t id)
{
    for (size_t i = 0; i < metadata->schemas.count; i++)
        if (metadata->schemas.items[i]->id == id)
            return metadata->schemas.items[i];
    return NULL;
}

const view_version *view_metadata_version(const view_metadata *metadata, int32_t id)
{
    for (size_t i = 0; i < metadata->versions.count; i++)
        if (metadata->versions.items[i]->id == id)
            return metadata->versions.items[i];
    return NULL;
}

const char *view_version_sql(const view_version *version, const char *dialect)
{
    for (size_t i = 0; i < version->representations.count; i++)
        if (strcasecmp(version->representations.items[i].dialect, dialect) == 0)
            return version->representations.items[i].sql;
    return NULL;
}

bool view_version_equivalent(const view_version *a, const view_version *b)
{
    bool same = a->schema_id == b->schema_id && text_equal(a->default_catalog, b->default_catalog) &&
                a->summary.count == b->summary.count && a->representations.count == b->representations.count &&
                a->default_namespace.count == b->default_namespace.count;
    for (size_t i = 0; same && i < a->summary.count; i++)
        same = text_equal(a->summary.items[i].value, properties_get(&b->summary, a->summary.items[i].key, NULL));
    for (size_t i = 0; same && i < a->representations.count; i++)
        same = text_equal(a->representations.items[i].sql, view_version_sql(b, a->representations.items[i].dialect));
    for (size_t i = 0; same && i < a->default_namespace.count; i++)
        same = text_equal(a->default_namespace.items[i], b->default_namespace.items[i]);
    return same;
}

static serac_status read_representation(arena *arena, const json_t *json, view_version *version, serac_error *error)
{
    const char *type;
    view_representation parsed;
    TRY(json_get_string(json, "type", JSON_REQUIRED, NULL, &type, error));
    if (strcasecmp(type, "sql") != 0)
        return SERAC_OK;
    TRY(json_get_string(json, "sql", JSON_REQUIRED, arena, &parsed.sql, error));
    TRY(json_get_string(json, "dialect", JSON_REQUIRED, arena, &parsed.dialect, error));
    TRY_ALLOC(list_push(arena, &version->representations, parsed), error);
    return SERAC_OK;
}

serac_status view_version_from_json(arena *arena, const json_t *json, view_version *version, serac_error *error)
{
    json_t *representations;
    *version = (view_version){0};
    TRY(json_get_int32(json, "version-id", JSON_REQUIRED, &version->id, error));
    TRY(json_get_int32(json, "schema-id", JSON_REQUIRED, &version->schema_id, error));
    TRY(json_get_int64(json, "timestamp-ms", JSON_REQUIRED, &version->timestamp_ms, error));
    TRY(json_get_properties(json, "summary", JSON_REQUIRED, arena, &version->summary, error));
    TRY(json_get_string(json, "default-catalog", JSON_OPTIONAL, arena, &version->default_catalog, error));
    TRY(json_get_strings(json, "default-namespace", JSON_REQUIRED, arena, &version->default_namespace, error));
    TRY(json_get_array(json, "representations", JSON_REQUIRED, &representations, error));
    for (size_t i = 0; i < json_array_size(representations); i++)
        TRY(read_representation(arena, json_array_get(representations, i), version, error));
    TRY_ALLOC(version->json = document_text(arena, json), error);
    return SERAC_OK;
}

json_t *view_version_to_json(const view_version *version)
{
    json_t *json = version->json ? json_loads(version->json, JSON_ALLOW_NUL, NULL) : json_object();
    json_put(&json, "version-id", json_integer(version->id));
    json_put(&json, "schema-id", json_integer(version->schema_id));
    if (version->json)
        return json;
    json_t *representations = json_array();
    for (size_t i = 0; i < version->representations.count; i++) {
        const view_representation *item = &version->representations.items[i];
        json_push(&representations, json_pack("{ss ss ss}", "type", "sql", "sql", item->sql, "dialect", item->dialect));
    }
    json_put(&json, "timestamp-ms", json_integer(version->timestamp_ms));
    json_put(&json, "summary", json_from_properties(&version->summary));
    if (version->default_catalog)
        json_put(&json, "default-catalog", json_string(version->default_catalog));
    json_put(&json, "default-namespace",
             json_from_strings(version->default_namespace.items, version->default_namespace.count));
    json_put(&json, "representations", representations);
    return json;
}

static serac_status read_lists(view_metadata *view, const json_t *json, serac_error *error)
{
    arena *own = &view->arena;
    json_t *array;
    TRY(json_get_array(json, "schemas", JSON_REQUIRED, &array, error));
    for (size_t i = 0; i < json_array_size(array); i++) {
        const schema *parsed;
        TRY(document_read_schema(own, json_array_get(array, i), &parsed, error));
        TRY_ALLOC(list_push(own, &view->schemas, parsed), error);
    }
    TRY(json_get_array(json, "versions", JSON_REQUIRED, &array, error));
    for (size_t i = 0; i < json_array_size(array); i++) {
        view_version *parsed = arena_new(own, view_version, 1);
        TRY_ALLOC(parsed && list_push(own, &view->versions, parsed), error);
        TRY(view_version_from_json(own, json_array_get(array, i), parsed, error));
    }
    TRY(json_get_array(json, "version-log", JSON_REQUIRED, &array, error));
    for (size_t i = 0; i < json_array_size(array); i++) {
        view_log_entry entry;
        TRY(json_get_int64(json_array_get(array, i), "timestamp-ms", JSON_REQUIRED, &entry.timestamp_ms, error));
        TRY(json_get_int32(json_array_get(array, i), "version-id", JSON_REQUIRED, &entry.version_id, error));
        TRY_ALLOC(list_push(own, &view->version_log, entry), error);
    }
    return SERAC_OK;
}

static serac_status read_view(view_metadata *view, const json_t *json, serac_error *error)
{
    arena *own = &view->arena;
    int32_t format_version;
    int32_t current_id;
    TRY(json_get_string(json, "view-uuid", JSON_REQUIRED, own, &view->uuid, error));
    TRY(json_get_int32(json, "format-version", JSON_REQUIRED, &format_version, error));
    if (format_version != VIEW_FORMAT_VERSION)
        return fail(error, SERAC_UNSUPPORTED, "view format version %d is not supported", format_version);
    TRY(json_get_string(json, "location", JSON_REQUIRED, own, &view->location, error));
    TRY(json_get_int32(json, "current-version-id", JSON_REQUIRED, &current_id, error));
    TRY(json_get_properties(json, "properties", JSON_OPTIONAL, own, &view->properties, error));
    TRY(read_lists(view, json, error));
    view->version = view_metadata_version(view, current_id);
    view->schema = view->version ? view_metadata_schema(view, view->version->schema_id) : NULL;
    if (!view->schema)
        return fail(error, SERAC_CORRUPT, "the current version, %d, or its schema is missing", current_id);
    return document_unknown_members(own, json, known_members, COUNT_OF(known_members), &view->unknown_members, error);
}

serac_status view_metadata_from_json(const json_t *json, const char *metadata_location, const view_metadata **metadata,
                                     serac_error *error)
{
    view_metadata *view = memory_new(view_metadata, 1);
    TRY_ALLOC(view, error);
    atomic_init(&view->references, 1);
    serac_status status = view_metadata_set_location(view, metadata_location, error);
    if (status == SERAC_OK)
        status = read_view(view, json, error);
    *metadata = status == SERAC_OK ? view : NULL;
    if (status != SERAC_OK)
        view_metadata_release(view);
    return document_blame(status, metadata_location, error);
}

serac_status view_metadata_parse(slice bytes, const char *metadata_location, const view_metadata **metadata,
                                 serac_error *error)
{
    buffer scratch = {0};
    slice text;
    json_t *json = NULL;
    serac_status status = document_decode(bytes, &scratch, &text, error);
    if (status == SERAC_OK)
        status = json_parse(text, &json, error);
    buffer_free(&scratch);
    TRY(document_blame(status, metadata_location, error));
    status = view_metadata_from_json(json, metadata_location, metadata, error);
    json_decref(json);
    return status;
}

void view_metadata_append_json(buffer *out, const view_metadata *metadata)
{
    buffer_printf(out, "{\"format-version\":%d", VIEW_FORMAT_VERSION);
    document_put_string(out, "view-uuid", metadata->uuid);
    document_put_string(out, "location", metadata->location);
    document_put_properties(out, "properties", &metadata->properties);
    document_put_integer(out, "current-version-id", metadata->version->id);
    buffer_append_string(out, ",\"schemas\":[");
    for (size_t i = 0; i < metadata->schemas.count; i++) {
        buffer_append(out, ",", i > 0);
        schema_append_json(out, metadata->schemas.items[i]);
    }
    buffer_append_string(out, "],\"versions\":[");
    for (size_t i = 0; i < metadata->versions.count; i++) {
        buffer_append(out, ",", i > 0);
        buffer_append_string(out, metadata->versions.items[i]->json);
    }
    buffer_append_string(out, "],\"version-log\":[");
    for (size_t i = 0; i < metadata->version_log.count; i++)
        buffer_printf(out, "%s{\"timestamp-ms\":%lld,\"version-id\":%d}", i ? "," : "",
                      (long long)metadata->version_log.items[i].timestamp_ms,
                      metadata->version_log.items[i].version_id);
    buffer_append_byte(out, ']');
    document_close(out, metadata->unknown_members);
}

serac_status view_metadata_encode(const view_metadata *metadata, buffer *out, const char **suffix, serac_error *error)
{
    size_t start = out->size;
    view_metadata_append_json(out, metadata);
    return document_encode(&metadata->properties, start, out, suffix, error);
}
