#include "arrow/data_type.h"

#include <stdio.h>

#include "arrow/value.h"
#include "base/text.h"

#define KIND(kind, name, layout, width) [kind] = {{kind}, name, layout, width}

static const struct {
    data_type type;
    const char *name;
    type_layout layout;
    int32_t width;
} kinds[] = {
    KIND(TYPE_UNKNOWN, "unknown", LAYOUT_NULL, 0),
    KIND(TYPE_BOOLEAN, "boolean", LAYOUT_BITS, 0),
    KIND(TYPE_INT, "int", LAYOUT_INT32, 4),
    KIND(TYPE_LONG, "long", LAYOUT_INT64, 8),
    KIND(TYPE_FLOAT, "float", LAYOUT_FLOAT, 4),
    KIND(TYPE_DOUBLE, "double", LAYOUT_DOUBLE, 8),
    KIND(TYPE_DECIMAL, "decimal", LAYOUT_DECIMAL, 16),
    KIND(TYPE_DATE, "date", LAYOUT_INT32, 4),
    KIND(TYPE_TIME, "time", LAYOUT_INT64, 8),
    KIND(TYPE_TIMESTAMP, "timestamp", LAYOUT_INT64, 8),
    KIND(TYPE_TIMESTAMPTZ, "timestamptz", LAYOUT_INT64, 8),
    KIND(TYPE_TIMESTAMP_NS, "timestamp_ns", LAYOUT_INT64, 8),
    KIND(TYPE_TIMESTAMPTZ_NS, "timestamptz_ns", LAYOUT_INT64, 8),
    KIND(TYPE_STRING, "string", LAYOUT_BYTES, 0),
    KIND(TYPE_UUID, "uuid", LAYOUT_FIXED, 16),
    KIND(TYPE_FIXED, "fixed", LAYOUT_FIXED, 0),
    KIND(TYPE_BINARY, "binary", LAYOUT_BYTES, 0),
    KIND(TYPE_GEOMETRY, "geometry", LAYOUT_BYTES, 0),
    KIND(TYPE_GEOGRAPHY, "geography", LAYOUT_BYTES, 0),
    KIND(TYPE_VARIANT, "variant", LAYOUT_STRUCT, 0),
    KIND(TYPE_STRUCT, "struct", LAYOUT_STRUCT, 0),
    KIND(TYPE_LIST, "list", LAYOUT_LIST, 0),
    KIND(TYPE_MAP, "map", LAYOUT_LIST, 0),
};

const data_type *type_of(type_kind kind)
{
    return &kinds[kind].type;
}

const data_type *type_decimal(arena *arena, int32_t precision, int32_t scale)
{
    data_type type = {.kind = TYPE_DECIMAL, .precision = precision, .scale = scale};
    return arena_copy(arena, &type, sizeof type);
}

const data_type *type_fixed(arena *arena, int32_t length)
{
    data_type type = {.kind = TYPE_FIXED, .length = length};
    return arena_copy(arena, &type, sizeof type);
}

const data_type *type_nested(arena *arena, type_kind kind, const field *fields, size_t field_count)
{
    data_type type = {.kind = kind, .fields = fields, .field_count = field_count};
    return arena_copy(arena, &type, sizeof type);
}

const data_type *type_storage(const data_type *type)
{
    static const field parts[] = {{FIELD_NO_ID, "metadata", &kinds[TYPE_BINARY].type, true},
                                  {FIELD_NO_ID, "value", &kinds[TYPE_BINARY].type, true}};
    static const data_type variant = {.kind = TYPE_STRUCT, .fields = parts, .field_count = COUNT_OF(parts)};
    return type->kind == TYPE_VARIANT ? &variant : type;
}

/* These two replace what is there with a copy, and leave NULL alone. */
static bool own_text(arena *arena, const char **text)
{
    return !*text || (*text = arena_strdup(arena, *text));
}

static bool own_value(arena *arena, const data_type *type, const value **item)
{
    if (!*item)
        return true;
    value *copy = arena_new(arena, value, 1);
    if (!copy || !value_copy(arena, type, *item, copy))
        return false;
    *item = copy;
    return true;
}

const data_type *type_copy(arena *arena, const data_type *type)
{
    if (type == type_of(type->kind))
        return type;
    data_type *copy = arena_copy(arena, type, sizeof *type);
    field *fields = arena_copy(arena, type->fields, type->field_count * sizeof *fields);
    if (!copy || !fields || !own_text(arena, &copy->crs) || !own_text(arena, &copy->algorithm))
        return NULL;
    copy->fields = fields;
    for (field *child = fields; child < fields + type->field_count; child++) {
        child->type = type_copy(arena, child->type);
        if (!child->type || !own_text(arena, &child->name) || !own_text(arena, &child->doc) ||
            !own_value(arena, child->type, &child->initial_default) ||
            !own_value(arena, child->type, &child->write_default))
            return NULL;
    }
    return copy;
}

const char *type_kind_name(type_kind kind)
{
    return kinds[kind].name;
}

type_layout type_kind_layout(type_kind kind)
{
    return kinds[kind].layout;
}

int32_t type_width(const data_type *type)
{
    return type->kind == TYPE_FIXED ? type->length : kinds[type->kind].width;
}

bool type_equal(const data_type *a, const data_type *b)
{
    if (a == b)
        return true;
    if (a->kind != b->kind || a->precision != b->precision || a->scale != b->scale || type_width(a) != type_width(b) ||
        a->field_count != b->field_count || !text_equal(a->crs, b->crs) || !text_equal(a->algorithm, b->algorithm))
        return false;
    for (size_t i = 0; i < a->field_count; i++) {
        const field *left = &a->fields[i];
        const field *right = &b->fields[i];
        if (left->id != right->id || left->required != right->required || !text_equal(left->name, right->name) ||
            !type_equal(left->type, right->type))
            return false;
    }
    return true;
}

ptrdiff_t type_find_id(const data_type *type, int32_t id)
{
    for (size_t i = 0; i < type->field_count; i++) {
        if (type->fields[i].id == id)
            return (ptrdiff_t)i;
    }
    return -1;
}

ptrdiff_t type_find_name(const data_type *type, const char *name)
{
    slice wanted = slice_from_string(name);
    ptrdiff_t found = -1;
    size_t matches = 0;
    for (size_t i = 0; i < type->field_count; i++) {
        if (!text_is_word(wanted, type->fields[i].name))
            continue;
        if (strcmp(name, type->fields[i].name) == 0)
            return (ptrdiff_t)i;
        found = (ptrdiff_t)i;
        matches++;
    }
    return matches == 1 ? found : -1;
}

void type_append_text(buffer *out, const data_type *type)
{
    buffer_append_string(out, type_kind_name(type->kind));
    if (type->kind == TYPE_DECIMAL)
        buffer_printf(out, "(%d, %d)", type->precision, type->scale);
    else if (type->kind == TYPE_FIXED)
        buffer_printf(out, "[%d]", type->length);
    else if (type->kind == TYPE_GEOMETRY && type->crs)
        buffer_printf(out, "(%s)", type->crs);
    else if (type->kind == TYPE_GEOGRAPHY && (type->crs || type->algorithm))
        buffer_printf(out, "(%s, %s)", type->crs ? type->crs : "OGC:CRS84",
                      type->algorithm ? type->algorithm : "spherical");
    if (!type_is_nested(type))
        return;
    buffer_append_byte(out, '<');
    for (size_t i = 0; i < type->field_count; i++) {
        buffer_append_string(out, i > 0 ? ", " : "");
        if (type->kind == TYPE_STRUCT)
            buffer_printf(out, "%s: ", type->fields[i].name);
        type_append_text(out, type->fields[i].type);
    }
    buffer_append_byte(out, '>');
}

short_text short_text_finish(buffer *text)
{
    short_text cut;
    const char *whole = buffer_string(text);
    size_t length = whole ? MIN(text->size, sizeof cut.text - sizeof "...") : 0;
    while (length > 0 && (whole[length] & 0xc0) == 0x80)
        length--;
    snprintf(cut.text, sizeof cut.text, "%.*s%s", (int)length, whole ? whole : "",
             whole && length == text->size ? "" : "...");
    buffer_free(text);
    return cut;
}

short_text type_text(const data_type *type)
{
    buffer text = {0};
    type_append_text(&text, type);
    return short_text_finish(&text);
}
