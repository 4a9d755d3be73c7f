/* Reads the footer and the blobs of a Puffin file. */
#include "puffin/puffin.h"

#include "base/json.h"
#include "base/limits.h"
#include "puffin/format.h"

/* Most footers fit in one request of this size. */
#define FIRST_READ_BYTES ((size_t)64 << 10)

static serac_status parse_codec(const json_t *json, codec_kind *codec, serac_error *error)
{
    const char *name = NULL;
    TRY(json_get_string(json, "compression-codec", JSON_OPTIONAL, NULL, &name, error));
    *codec = !name ? CODEC_NONE : strcmp(name, "zstd") == 0 ? CODEC_ZSTD : CODEC_LZ4_FRAME;
    if (name && strcmp(name, puffin_codec_name(*codec)) != 0)
        return fail(error, SERAC_UNSUPPORTED, "the Puffin codec \"%s\" is not supported", name);
    return SERAC_OK;
}

static serac_status parse_fields(arena *arena, const json_t *json, puffin_blob *blob, serac_error *error)
{
    json_t *fields;
    TRY(json_get_array(json, "fields", JSON_REQUIRED, &fields, error));
    int32_t *ids = arena_new(arena, int32_t, json_array_size(fields));
    TRY_ALLOC(ids, error);
    blob->fields = ids;
    blob->field_count = json_array_size(fields);
    for (size_t i = 0; i < blob->field_count; i++) {
        const json_t *id = json_array_get(fields, i);
        if (!json_is_integer(id) || json_integer_value(id) < INT32_MIN || json_integer_value(id) > INT32_MAX)
            return fail(error, SERAC_CORRUPT, "\"fields\" holds something other than field ids");
        ids[i] = (int32_t)json_integer_value(id);
    }
    return SERAC_OK;
}

static serac_status parse_blob(arena *arena, const json_t *json, int64_t blobs_end, puffin_blob *blob,
                               serac_error *error)
{
    TRY(json_get_string(json, "type", JSON_REQUIRED, arena, &blob->type, error));
    TRY(parse_fields(arena, json, blob, error));
    TRY(json_get_int64(json, "snapshot-id", JSON_REQUIRED, &blob->snapshot_id, error));
    TRY(json_get_int64(json, "sequence-number", JSON_REQUIRED, &blob->sequence_number, error));
    TRY(json_get_int64(json, "offset", JSON_REQUIRED, &blob->offset, error));
    TRY(json_get_int64(json, "length", JSON_REQUIRED, &blob->length, error));
    if (blob->offset < 0 || blob->length < 0 || blob->length > blobs_end || blob->offset > blobs_end - blob->length)
        return fail(error, SERAC_CORRUPT, "a blob lies outside the file");
    TRY(parse_codec(json, &blob->codec, error));
    return json_get_properties(json, "properties", JSON_OPTIONAL, arena, &blob->properties, error);
}

static serac_status parse_footer(arena *arena, const json_t *json, puffin_footer *footer, serac_error *error)
{
    json_t *blobs;
    TRY(json_get_array(json, "blobs", JSON_REQUIRED, &blobs, error));
    for (size_t i = 0; i < json_array_size(blobs); i++) {
        puffin_blob blob = {0};
        TRY(parse_blob(arena, json_array_get(blobs, i), footer->file_size - footer->footer_size, &blob, error));
        TRY_ALLOC(list_push(arena, &footer->blobs, blob), error);
    }
    return json_get_properties(json, "properties", JSON_OPTIONAL, arena, &footer->properties, error);
}

static serac_status decompress(codec_kind codec, slice stored, buffer *out, serac_error *error)
{
    codec_state codecs = {0};
    serac_status status = codec_decompress_all(&codecs, codec, stored, LIMIT_BLOCK_BYTES, out, error);
    codec_state_free(&codecs);
    return status;
}

static serac_status parse_payload(arena *arena, slice stored, uint32_t flags, puffin_footer *footer, serac_error *error)
{
    buffer text = {0};
    json_t *json = NULL;
    serac_status status =
        decompress(flags & PUFFIN_FOOTER_COMPRESSED ? CODEC_LZ4_FRAME : CODEC_NONE, stored, &text, error);
    if (status == SERAC_OK)
        status = json_parse(buffer_slice(&text), &json, error);
    if (status == SERAC_OK)
        status = parse_footer(arena, json, footer, error);
    json_decref(json);
    buffer_free(&text);
    return status;
}

static serac_status read_footer(arena *arena, input_file *file, int64_t size_hint, buffer *tail, puffin_footer *footer,
                                serac_error *error)
{
    const char *location = input_location(file);
    puffin_trailer trailer = {0};
    TRY(input_read_tail(file, size_hint, FIRST_READ_BYTES, tail, &footer->file_size, error));
    if (tail->size >= sizeof trailer)
        memcpy(&trailer, tail->data + tail->size - sizeof trailer, sizeof trailer);
    if (memcmp(trailer.magic, PUFFIN_MAGIC, PUFFIN_MAGIC_SIZE) != 0)
        return fail(error, SERAC_CORRUPT, "%s: not a Puffin file, or one that is cut short", location);
    if (trailer.flags & ~PUFFIN_FOOTER_COMPRESSED)
        return fail(error, SERAC_UNSUPPORTED, "%s: the Puffin flags %#" PRIx32 " are not supported", location,
                    trailer.flags);
    footer->footer_size = PUFFIN_MAGIC_SIZE + (int64_t)trailer.payload_size + (int64_t)sizeof trailer;
    if (trailer.payload_size < 0 || footer->footer_size > footer->file_size - PUFFIN_MAGIC_SIZE)
        return fail(error, SERAC_CORRUPT, "%s: the Puffin footer is larger than the file", location);

    size_t size = (size_t)footer->footer_size;
    if (size > tail->size) {
        tail->size = 0;
        TRY_ALLOC(buffer_extend(tail, size), error);
        TRY(input_read(file, footer->file_size - footer->footer_size, size, tail->data, error));
    }
    const uint8_t *start = tail->data + tail->size - size;
    if (memcmp(start, PUFFIN_MAGIC, PUFFIN_MAGIC_SIZE) != 0)
        return fail(error, SERAC_CORRUPT, "%s: the Puffin footer does not start where its size says", location);
    slice payload = slice_of(start + PUFFIN_MAGIC_SIZE, (size_t)trailer.payload_size);
    return error_prefix(error, parse_payload(arena, payload, trailer.flags, footer, error), "%s: Puffin footer",
                        location);
}

serac_status puffin_read_footer(arena *arena, input_file *file, int64_t size_hint, puffin_footer *footer,
                                serac_error *error)
{
    *footer = (puffin_footer){0};
    buffer tail = {0};
    serac_status status = read_footer(arena, file, size_hint, &tail, footer, error);
    buffer_free(&tail);
    return status;
}

serac_status puffin_read_blob(input_file *file, const puffin_blob *blob, buffer *out, serac_error *error)
{
    if (blob->offset < 0 || blob->length < 0 || blob->length > LIMIT_BLOCK_BYTES)
        return fail(error, SERAC_LIMIT, "%s: a blob of %" PRId64 " bytes at %" PRId64 " is out of range",
                    input_location(file), blob->length, blob->offset);
    buffer stored = {0};
    buffer *into = blob->codec == CODEC_NONE ? out : &stored;
    void *bytes = buffer_extend(into, (size_t)blob->length);
    TRY_ALLOC(bytes, error);
    serac_status status = input_read(file, blob->offset, (size_t)blob->length, bytes, error);
    if (status == SERAC_OK && into == &stored)
        status =
            error_prefix(error, decompress(blob->codec, buffer_slice(&stored), out, error), "%s", input_location(file));
    buffer_free(&stored);
    return status;
}
