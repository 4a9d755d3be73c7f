/* Compression, unknown members and small writers for metadata files. */
#include "metadata/document.h"

#include <inttypes.h>
#include <strings.h>

#include "arrow/value_text.h"
#include "base/limits.h"
#include "base/random.h"
#include "base/text.h"
#include "codec/codec.h"
#include "metadata/table_properties.h"
#include "types/schema_json.h"

serac_status document_decode(slice bytes, buffer *scratch, slice *text, serac_error *error)
{
    *text = bytes;
    if (bytes.size > LIMIT_BLOCK_BYTES)
        return fail(error, SERAC_LIMIT, "a metadata file may have at most %d bytes", LIMIT_BLOCK_BYTES);
    if (!slice_starts_with(bytes, slice_from_string("\x1f\x8b")))
        return SERAC_OK;
    codec_state state = {0};
    serac_status status = codec_decompress_all(&state, CODEC_GZIP, bytes, LIMIT_BLOCK_BYTES, scratch, error);
    codec_state_free(&state);
    *text = buffer_slice(scratch);
    return status;
}

serac_status document_encode(const properties *settings, size_t start, buffer *out, const char **suffix,
                             serac_error *error)
{
    int gzip;
    TRY(buffer_check(out, error));
    TRY(table_property_choice(settings, PROPERTY_METADATA_COMPRESSION, &gzip, error));
    *suffix = gzip ? ".gz.metadata.json" : ".metadata.json";
    if (!gzip)
        return SERAC_OK;
    codec_state state = {0};
    buffer packed = {0};
    serac_status status = codec_compress(&state, CODEC_GZIP, CODEC_DEFAULT_LEVEL,
                                         slice_of(out->data + start, out->size - start), &packed, error);
    out->size = start;
    buffer_append(out, packed.data, packed.size);
    buffer_free(&packed);
    codec_state_free(&state);
    TRY(status);
    return buffer_check(out, error);
}

serac_status document_blame(serac_status status, const char *metadata_location, serac_error *error)
{
    if (status == SERAC_INVALID) {
        status = SERAC_CORRUPT;
        if (error)
            error->status = status;
    }
    return error_prefix(error, status, "%s", metadata_location ? metadata_location : "metadata");
}

static const char *text_without(arena *arena, const json_t *object, const char *const *omitted, size_t omitted_count)
{
    json_t *kept = json_object();
    const char *key;
    json_t *member;
    json_object_foreach((json_t *)object, key, member)
    {
        if (!json_is_null(member) && !text_is_among(key, omitted, omitted_count))
            json_put(&kept, key, json_incref(member));
    }
    buffer text = {0};
    json_append(&text, kept);
    json_decref(kept);
    return buffer_finish(&text, arena);
}

const char *document_text(arena *arena, const json_t *object)
{
    return text_without(arena, object, NULL, 0);
}

serac_status document_unknown_members(arena *arena, const json_t *object, const char *const *known, size_t known_count,
                                      const char **text, serac_error *error)
{
    TRY_ALLOC(*text = text_without(arena, object, known, known_count), error);
    if (strcmp(*text, "{}") == 0)
        *text = NULL;
    return SERAC_OK;
}

serac_status document_read_schema(arena *arena, const json_t *json, const schema **result, serac_error *error)
{
    TRY(error_prefix(error, schema_from_json(arena, json, result, error), "schema"));
    if (json_is_integer(json_object_get(json, "schema-id")))
        TRY_ALLOC(((schema *)*result)->json = document_text(arena, json), error);
    return SERAC_OK;
}

void document_put_string(buffer *out, const char *key, const char *text)
{
    buffer_printf(out, ",\"%s\":", key);
    json_append_string(out, slice_from_string(text));
}

void document_put_integer(buffer *out, const char *key, int64_t number)
{
    buffer_printf(out, ",\"%s\":%" PRId64, key, number);
}

void document_put_properties(buffer *out, const char *key, const properties *settings)
{
    buffer_printf(out, ",\"%s\":{", key);
    for (size_t i = 0; i < settings->count; i++) {
        buffer_append(out, ",", i > 0);
        json_append_string(out, slice_from_string(settings->items[i].key));
        buffer_append_byte(out, ':');
        json_append_string(out, slice_from_string(settings->items[i].value));
    }
    buffer_append_byte(out, '}');
}

void document_put_json(buffer *out, const char *key, json_t *member)
{
    buffer_printf(out, ",\"%s\":", key);
    json_append(out, member);
    json_decref(member);
}

void document_close(buffer *out, const char *unknown_members)
{
    if (unknown_members)
        buffer_printf(out, ",%s", unknown_members + 1);
    else
        buffer_append_byte(out, '}');
}

serac_status document_assign_uuid(arena *arena, const char *text, const char **uuid, serac_error *error)
{
    if (*uuid)
        return strcasecmp(*uuid, text) == 0 ? SERAC_OK : fail(error, SERAC_INVALID, "a UUID can never change");
    value bytes;
    char *spelled = arena_alloc(arena, UUID_TEXT_SIZE);
    TRY_ALLOC(*uuid = spelled, error);
    TRY(value_parse(arena, type_of(TYPE_UUID), slice_from_string(text), &bytes, error));
    uuid_to_text(bytes.bytes.data, spelled);
    return SERAC_OK;
}

serac_status document_set_location(arena *arena, const char *text, const char **location, bool *changed,
                                   serac_error *error)
{
    slice wanted = slice_from_string(text);
    while (wanted.size && wanted.data[wanted.size - 1] == '/')
        wanted.size--;
    if (wanted.size == 0 || !utf8_is_valid(wanted))
        return fail(error, SERAC_INVALID, "a location must name a folder, in UTF-8");
    *changed |= !*location || !slice_equal(wanted, slice_from_string(*location));
    TRY_ALLOC(*location = arena_string(arena, wanted), error);
    return SERAC_OK;
}

serac_status document_set_properties(arena *arena, const properties *updates, properties *settings, bool *changed,
                                     serac_error *error)
{
    for (size_t i = 0; i < updates->count; i++) {
        const property *update = &updates->items[i];
        if (!utf8_is_valid(slice_from_string(update->key)) || !utf8_is_valid(slice_from_string(update->value)))
            return fail(error, SERAC_INVALID, "a property is not valid UTF-8");
    }
    size_t most = MAX(settings->count, LIMIT_PROPERTIES);
    TRY_ALLOC(properties_update(arena, settings, updates, changed), error);
    if (settings->count > most)
        return fail(error, SERAC_LIMIT, "a table or a view may have at most %d properties", LIMIT_PROPERTIES);
    return SERAC_OK;
}

void document_remove_properties(const string_list *keys, properties *settings, bool *changed)
{
    size_t count = settings->count;
    for (size_t i = 0; i < keys->count; i++)
        properties_remove(settings, keys->items[i]);
    *changed |= settings->count < count;
}

bool copy_optional_string(arena *arena, const char *from, const char **to)
{
    *to = from ? arena_strdup(arena, from) : NULL;
    return !from || *to;
}

bool copy_properties(arena *arena, const properties *from, properties *to)
{
    *to = (properties){0};
    if (!list_reserve(arena, to, from->count))
        return false;
    for (; to->count < from->count; to->count++) {
        const property *source = &from->items[to->count];
        property *target = &to->items[to->count];
        if (!copy_optional_string(arena, source->key, &target->key) ||
            !copy_optional_string(arena, source->value, &target->value))
            return false;
    }
    return true;
}

bool copy_strings(arena *arena, const string_list *from, string_list *to)
{
    *to = (string_list){0};
    if (!list_reserve(arena, to, from->count))
        return false;
    for (; to->count < from->count; to->count++)
        if (!copy_optional_string(arena, from->items[to->count], &to->items[to->count]))
            return false;
    return true;
}
