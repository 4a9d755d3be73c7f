#include "ingest/avro_names.h"

#include "base/hash_map.h"
#include "net/http.h"

typedef struct name_writer {
    buffer *out;
    arena arena;
    hash_map defined; /* the text of each record, by its name without a namespace */
} name_writer;

static slice simple_name(const char *name)
{
    const char *dot = strrchr(name, '.');
    return slice_from_string(dot ? dot + 1 : name);
}

static void append_members(name_writer *writer, const json_t *type);

static void append_inner(name_writer *writer, const char *start, const json_t *type)
{
    buffer_append_string(writer->out, start);
    append_members(writer, type);
    buffer_append_byte(writer->out, '}');
}

static void append_fields(name_writer *writer, const json_t *fields)
{
    buffer_append_string(writer->out, "\"type\":\"struct\",\"fields\":[");
    for (size_t i = 0; i < json_array_size(fields); i++) {
        const json_t *field = json_array_get(fields, i);
        buffer_append_string(writer->out, i > 0 ? ",{\"field\":" : "{\"field\":");
        json_append_string(writer->out, slice_from_string(json_text_or(field, "name", "")));
        append_inner(writer, ",", json_object_get(field, "type"));
    }
    buffer_append_byte(writer->out, ']');
}

static void remember(name_writer *writer, const char *name, size_t start)
{
    const char *text = buffer_string(writer->out);
    hash_entry *entry = text ? hash_map_insert(&writer->defined, simple_name(name), NULL) : NULL;
    writer->out->failed |= !entry || !(entry->pointer = arena_strdup(&writer->arena, text + start));
}

/* The members of a type's object, without its braces. */
static void append_members(name_writer *writer, const json_t *type)
{
    buffer *out = writer->out;
    size_t start = out->size;
    if (json_is_array(type)) {
        const char *first = json_string_value(json_array_get(type, 0));
        append_members(writer, json_array_get(type, first && strcmp(first, "null") == 0));
        return;
    }
    const hash_entry *earlier =
        json_is_string(type) ? hash_map_find(&writer->defined, simple_name(json_string_value(type))) : NULL;
    const char *name = json_object_get(type, "logicalType") ? NULL : json_text_or(type, "connect.name", NULL);
    if (json_object_get(type, "fields"))
        append_fields(writer, json_object_get(type, "fields"));
    else if (json_object_get(type, "items"))
        append_inner(writer, "\"type\":\"array\",\"items\":{", json_object_get(type, "items"));
    else if (json_object_get(type, "values"))
        append_inner(writer, "\"type\":\"map\",\"values\":{", json_object_get(type, "values"));
    else
        buffer_append_string(out, earlier && earlier->pointer ? earlier->pointer : "\"type\":null");
    if (name) {
        buffer_append_string(out, ",\"name\":");
        json_append_string(out, slice_from_string(name));
    }
    if (json_object_get(type, "fields"))
        remember(writer, json_text_or(type, "name", ""), start);
}

serac_status avro_names_append(buffer *out, const json_t *schemas, serac_error *error)
{
    name_writer writer = {out};
    size_t start = out->size;
    for (size_t i = 0; i < json_array_size(schemas); i++) {
        out->size = start;
        append_inner(&writer, "{", json_array_get(schemas, i));
    }
    hash_map_free(&writer.defined);
    arena_free(&writer.arena);
    return buffer_check(out, error);
}
