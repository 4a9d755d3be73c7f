/* The binary encoding of variants, as Parquet's VariantEncoding.md defines it. */
#include "arrow/variant.h"

#include <stdlib.h>

#include "arrow/value_text.h"
#include "base/cursor.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/text.h"

#define METADATA_VERSION 1
#define LONGEST_SHORT_STRING 63
#define SIZED (-1) /* a 4-byte size, and that many bytes */

static const struct {
    type_kind kind;
    int size; /* a decimal's includes the byte of its scale */
} primitives[] = {
    [VARIANT_NULL] = {TYPE_UNKNOWN, 0},
    [VARIANT_TRUE] = {TYPE_BOOLEAN, 0},
    [VARIANT_FALSE] = {TYPE_BOOLEAN, 0},
    [VARIANT_INT8] = {TYPE_INT, 1},
    [VARIANT_INT16] = {TYPE_INT, 2},
    [VARIANT_INT32] = {TYPE_INT, 4},
    [VARIANT_INT64] = {TYPE_LONG, 8},
    [VARIANT_DOUBLE] = {TYPE_DOUBLE, 8},
    [VARIANT_DECIMAL4] = {TYPE_DECIMAL, 5},
    [VARIANT_DECIMAL8] = {TYPE_DECIMAL, 9},
    [VARIANT_DECIMAL16] = {TYPE_DECIMAL, 17},
    [VARIANT_DATE] = {TYPE_DATE, 4},
    [VARIANT_TIMESTAMPTZ] = {TYPE_TIMESTAMPTZ, 8},
    [VARIANT_TIMESTAMP] = {TYPE_TIMESTAMP, 8},
    [VARIANT_FLOAT] = {TYPE_FLOAT, 4},
    [VARIANT_BINARY] = {TYPE_BINARY, SIZED},
    [VARIANT_STRING] = {TYPE_STRING, SIZED},
    [VARIANT_TIME] = {TYPE_TIME, 8},
    [VARIANT_TIMESTAMPTZ_NS] = {TYPE_TIMESTAMPTZ_NS, 8},
    [VARIANT_TIMESTAMP_NS] = {TYPE_TIMESTAMP_NS, 8},
    [VARIANT_UUID] = {TYPE_UUID, 16},
};

/* ---- Parsing. */

static size_t number_at(variant_numbers numbers, size_t index)
{
    uint32_t number = 0;
    memcpy(&number, numbers.data + index * numbers.width, numbers.width);
    return number;
}

static bool take_numbers(cursor *in, size_t count, size_t width, variant_numbers *numbers)
{
    *numbers = (variant_numbers){in->at, width};
    return cursor_skip(in, count * width);
}

static bool take_count(cursor *in, size_t width, size_t *count)
{
    *count = 0;
    return cursor_read(in, count, width);
}

bool variant_metadata_parse(slice bytes, variant_metadata *metadata)
{
    cursor in = cursor_of(bytes);
    uint8_t header;
    if (!cursor_read(&in, &header, 1) || (header & 0x0f) != METADATA_VERSION)
        return false;
    size_t width = (size_t)(header >> 6) + 1;
    if (!take_count(&in, width, &metadata->count))
        return false;
    /* Some writers leave out the one offset of an empty list. */
    return metadata->count == 0 || (take_numbers(&in, metadata->count + 1, width, &metadata->offsets) &&
                                    cursor_take(&in, number_at(metadata->offsets, metadata->count), &metadata->keys));
}

bool variant_metadata_key(const variant_metadata *metadata, size_t id, slice *key)
{
    if (id >= metadata->count)
        return false;
    size_t start = number_at(metadata->offsets, id);
    size_t end = number_at(metadata->offsets, id + 1);
    if (start > end || end > metadata->keys.size)
        return false;
    *key = slice_of(metadata->keys.data + start, end - start);
    return true;
}

bool variant_container_parse(slice encoded, variant_container *container)
{
    cursor in = cursor_of(encoded);
    uint8_t header;
    if (!cursor_read(&in, &header, 1) || (header & 3) < VARIANT_OBJECT)
        return false;
    bool is_object = container->is_object = (header & 3) == VARIANT_OBJECT;
    bool is_large = header >> (is_object ? 6 : 4) & 1;
    return take_count(&in, is_large ? 4 : 1, &container->count) &&
           take_numbers(&in, container->count, is_object ? (size_t)(header >> 4 & 3) + 1 : 0, &container->ids) &&
           take_numbers(&in, container->count + 1, (size_t)(header >> 2 & 3) + 1, &container->offsets) &&
           cursor_take(&in, number_at(container->offsets, container->count), &container->items);
}

/* Gives the bytes after the header and the size. A short string counts as a string. */
static bool parse_primitive(slice encoded, variant_primitive_type *type, slice *payload)
{
    cursor in = cursor_of(encoded);
    uint8_t header;
    if (!cursor_read(&in, &header, 1) || (header & 3) >= VARIANT_OBJECT)
        return false;
    size_t size = header >> 2;
    *type = (header & 3) == VARIANT_SHORT_STRING ? VARIANT_STRING : (variant_primitive_type)size;
    if ((header & 3) == VARIANT_PRIMITIVE) {
        if (size >= COUNT_OF(primitives))
            return false;
        if (primitives[*type].size != SIZED)
            size = (size_t)primitives[*type].size;
        else if (!take_count(&in, 4, &size))
            return false;
    }
    return cursor_take(&in, size, payload);
}

bool variant_container_item(const variant_container *container, size_t index, uint32_t *id, slice *item)
{
    size_t start = number_at(container->offsets, index);
    if (start >= container->items.size)
        return false;
    *id = (uint32_t)number_at(container->ids, index);
    *item = slice_of(container->items.data + start, container->items.size - start);
    variant_container inner;
    variant_primitive_type type;
    if (!variant_container_parse(*item, &inner) && !parse_primitive(*item, &type, &inner.items))
        return false;
    item->size = (size_t)(inner.items.data + inner.items.size - item->data);
    return true;
}

static int128 signed_number(slice bytes)
{
    uint128 number = bytes.data[bytes.size - 1] & 0x80 ? ~(uint128)0 : 0;
    memcpy(&number, bytes.data, bytes.size);
    return (int128)number;
}

bool variant_primitive_parse(slice encoded, data_type *type, value *item)
{
    variant_primitive_type primitive;
    slice payload;
    if (!parse_primitive(encoded, &primitive, &payload))
        return false;
    *type = (data_type){.kind = primitives[primitive].kind};
    *item = VALUE_BYTES(payload);
    float narrow;
    switch (type_kind_layout(type->kind)) {
    case LAYOUT_NULL:
        *item = VALUE_NULL;
        break;
    case LAYOUT_BITS:
        item->integer = primitive == VARIANT_TRUE;
        break;
    case LAYOUT_INT32:
    case LAYOUT_INT64:
        item->integer = (int64_t)signed_number(payload);
        break;
    case LAYOUT_FLOAT:
        memcpy(&narrow, payload.data, sizeof narrow);
        item->real = narrow;
        break;
    case LAYOUT_DOUBLE:
        memcpy(&item->real, payload.data, sizeof item->real);
        break;
    case LAYOUT_DECIMAL:
        type->precision = DECIMAL_MAX_PRECISION;
        type->scale = payload.data[0];
        item->decimal = signed_number(slice_of(payload.data + 1, payload.size - 1));
        break;
    default:
        break;
    }
    return type->scale <= DECIMAL_MAX_PRECISION && (type->kind != TYPE_STRING || utf8_is_valid(payload));
}

/* ---- JSON. */

static bool append_json(buffer *out, const variant_metadata *metadata, slice encoded, int depth);

/* Items that overlap could make a few bytes stand for endless text, so together they must fit their container. */
static bool append_container_json(buffer *out, const variant_metadata *metadata, const variant_container *container,
                                  int depth)
{
    size_t total = 0;
    buffer_append_byte(out, container->is_object ? '{' : '[');
    for (size_t i = 0; i < container->count; i++) {
        uint32_t id;
        slice item;
        slice key;
        if (!variant_container_item(container, i, &id, &item) || (total += item.size) > container->items.size)
            return false;
        if (i)
            buffer_append_byte(out, ',');
        if (container->is_object) {
            if (!variant_metadata_key(metadata, id, &key) || !utf8_is_valid(key))
                return false;
            json_append_string(out, key);
            buffer_append_byte(out, ':');
        }
        if (!append_json(out, metadata, item, depth + 1))
            return false;
    }
    buffer_append_byte(out, container->is_object ? '}' : ']');
    return true;
}

static bool append_json(buffer *out, const variant_metadata *metadata, slice encoded, int depth)
{
    variant_container container;
    data_type type;
    value item;
    if (variant_container_parse(encoded, &container))
        return depth < LIMIT_NESTING && append_container_json(out, metadata, &container, depth);
    if (!variant_primitive_parse(encoded, &type, &item))
        return false;
    value_append_json(out, &type, &item);
    return true;
}

bool variant_append_json(buffer *out, slice metadata, slice encoded)
{
    variant_metadata keys;
    return variant_metadata_parse(metadata, &keys) && append_json(out, &keys, encoded, 0);
}

/* ---- Building. */

void variant_append_primitive(buffer *out, variant_primitive_type type, int32_t scale, value item)
{
    int size = primitives[type].size;
    if (type == VARIANT_STRING && item.bytes.size <= LONGEST_SHORT_STRING) {
        buffer_append_byte(out, (uint8_t)(item.bytes.size << 2 | VARIANT_SHORT_STRING));
        buffer_append(out, item.bytes.data, item.bytes.size);
        return;
    }
    buffer_append_byte(out, (uint8_t)(type << 2));
    if (size == SIZED || type == VARIANT_UUID) {
        buffer_append(out, &item.bytes.size, size == SIZED ? 4 : 0);
        buffer_append(out, item.bytes.data, item.bytes.size);
    } else if (primitives[type].kind == TYPE_DECIMAL) {
        buffer_append_byte(out, (uint8_t)scale);
        buffer_append(out, &item.decimal, (size_t)size - 1);
    } else if (type == VARIANT_FLOAT) {
        buffer_append(out, &(float){(float)item.real}, sizeof(float));
    } else {
        buffer_append(out, &item.integer, (size_t)size); /* which shares its bytes with a double */
    }
}

/* Of the encodings of one kind, the table has the narrowest first. */
void variant_append_value(buffer *out, const data_type *type, value item)
{
    type_kind kind = item.is_null ? TYPE_UNKNOWN : type->kind;
    variant_primitive_type primitive = VARIANT_NULL;
    while (primitive < VARIANT_UUID && primitives[primitive].kind != kind)
        primitive++;
    if (kind == TYPE_BOOLEAN) {
        primitive += !item.integer;
    } else if (kind == TYPE_INT || kind == TYPE_LONG) {
        int64_t number = item.integer;
        primitive =
            VARIANT_INT8 + (number != (int8_t)number) + (number != (int16_t)number) + (number != (int32_t)number);
    } else if (kind == TYPE_DECIMAL) {
        primitive += type->scale > 9 || !decimal_fits(item.decimal, 9);
        primitive += type->scale > 18 || !decimal_fits(item.decimal, 18);
    } else if (primitives[primitive].kind != kind) {
        primitive = VARIANT_BINARY;
    }
    variant_append_primitive(out, primitive, type->scale, item);
}

static size_t width_of(size_t number)
{
    return 1 + (number > 0xff) + (number > 0xffff) + (number > 0xffffff);
}

static uint8_t *put_number(uint8_t *at, size_t number, size_t width)
{
    memcpy(at, &number, width);
    return at + width;
}

static int compare_keys(const void *a, const void *b)
{
    return slice_compare(((const variant_item *)a)->key, ((const variant_item *)b)->key);
}

void variant_close_container(buffer *out, size_t start, bool is_object, variant_item *items, size_t count)
{
    size_t size = out->size - start;
    size_t offset_width = width_of(size);
    size_t id_width = is_object;
    bool is_large = count > 0xff;
    for (size_t i = 0; is_object && i < count; i++)
        id_width = MAX(id_width, width_of(items[i].id));
    if (is_object && count)
        qsort(items, count, sizeof *items, compare_keys);
    size_t header_size = 1 + (is_large ? 4 : 1) + count * id_width + (count + 1) * offset_width;
    if (!buffer_extend(out, header_size))
        return;
    uint8_t *at = out->data + start;
    memmove(at + header_size, at, size);
    size_t kind = is_object ? (size_t)is_large << 6 | (id_width - 1) << 4 | VARIANT_OBJECT
                            : (size_t)is_large << 4 | VARIANT_ARRAY;
    at = put_number(at, kind | (offset_width - 1) << 2, 1);
    at = put_number(at, count, is_large ? 4 : 1);
    for (size_t i = 0; i < count; i++)
        at = put_number(at, items[i].id, id_width);
    for (size_t i = 0; i <= count; i++)
        at = put_number(at, i < count ? items[i].offset : size, offset_width);
}

bool variant_builder_add_key(variant_builder *builder, variant_item *item)
{
    const hash_entry *key = hash_map_insert(&builder->keys, item->key, NULL);
    if (key)
        item->id = (uint32_t)(key - builder->keys.entries.items);
    return key != NULL;
}

serac_status variant_builder_close(variant_builder *builder, size_t start, bool is_object, variant_item *items,
                                   size_t count, serac_error *error)
{
    TRY(buffer_check(&builder->out, error));
    variant_close_container(&builder->out, start, is_object, items, count);
    for (size_t i = 1; is_object && i < count; i++) {
        if (items[i].id == items[i - 1].id)
            return fail(error, SERAC_INVALID, "the key %.*s is given twice", SLICE_ARGS(items[i].key));
    }
    return SERAC_OK;
}

static void append_metadata(buffer *out, const hash_entry *keys, size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += keys[i].key.size;
    size_t width = width_of(MAX(size, count));
    size_t offset = 0;
    buffer_append_byte(out, (uint8_t)((width - 1) << 6 | METADATA_VERSION));
    buffer_append(out, &count, width);
    buffer_append(out, &offset, width);
    for (size_t i = 0; i < count; i++) {
        offset += keys[i].key.size;
        buffer_append(out, &offset, width);
    }
    for (size_t i = 0; i < count; i++)
        buffer_append(out, keys[i].key.data, keys[i].key.size);
}

serac_status variant_builder_finish(variant_builder *builder, serac_status status, value *item, serac_error *error)
{
    size_t value_size = builder->out.size;
    append_metadata(&builder->out, builder->keys.entries.items, builder->keys.entries.count);
    size_t metadata_size = builder->out.size - value_size;
    const char *bytes = buffer_finish(&builder->out, builder->arena);
    hash_map_free(&builder->keys);
    TRY(status);
    value *parts = arena_new(builder->arena, value, 2);
    TRY_ALLOC(bytes && parts, error);
    parts[0] = VALUE_BYTES(slice_of(bytes + value_size, metadata_size));
    parts[1] = VALUE_BYTES(slice_of(bytes, value_size));
    *item = VALUE_NESTED(parts, 2);
    return SERAC_OK;
}
