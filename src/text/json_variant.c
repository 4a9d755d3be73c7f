#include "text/json_variant.h"

#include "arrow/value_text.h"
#include "arrow/variant.h"
#include "base/hash_map.h"

#define METADATA_VERSION 1

typedef struct variant_encoder {
    arena *arena;
    hash_map keys; /* in the order of their ids */
    buffer out;
} variant_encoder;

/* False for a number with an exponent or too many digits, and for NaN and the infinities. */
static bool read_decimal(slice text, int128 *unscaled, int32_t *scale)
{
    bool negative = text.data[0] == '-';
    *unscaled = 0;
    *scale = 0;
    for (size_t i = negative; i < text.size; i++) {
        if (text.data[i] == '.')
            *scale = (int32_t)(text.size - i - 1);
        else if (text.data[i] < '0' || text.data[i] > '9' || !decimal_fits(*unscaled, DECIMAL_MAX_PRECISION - 1))
            return false;
        else
            *unscaled = *unscaled * 10 + (text.data[i] - '0');
    }
    *unscaled = negative ? -*unscaled : *unscaled;
    return *scale <= DECIMAL_MAX_PRECISION;
}

static variant_primitive_type integer_type(int64_t number)
{
    if (number == (int8_t)number)
        return VARIANT_INT8;
    if (number == (int16_t)number)
        return VARIANT_INT16;
    return number == (int32_t)number ? VARIANT_INT32 : VARIANT_INT64;
}

static variant_primitive_type decimal_type(int128 unscaled, int32_t scale)
{
    if (scale <= 9 && decimal_fits(unscaled, 9))
        return VARIANT_DECIMAL4;
    return scale <= 18 && decimal_fits(unscaled, 18) ? VARIANT_DECIMAL8 : VARIANT_DECIMAL16;
}

static serac_status encode_number(variant_encoder *encoder, slice text, serac_error *error)
{
    int128 unscaled;
    int32_t scale;
    if (!read_decimal(text, &unscaled, &scale)) {
        value real;
        TRY(value_parse(encoder->arena, type_of(TYPE_DOUBLE), text, &real, error));
        variant_append_primitive(&encoder->out, VARIANT_DOUBLE, 0, real);
    } else if (scale == 0 && unscaled == (int64_t)unscaled) {
        variant_append_primitive(&encoder->out, integer_type((int64_t)unscaled), 0, VALUE_INTEGER((int64_t)unscaled));
    } else {
        variant_append_primitive(&encoder->out, decimal_type(unscaled, scale), scale, VALUE_DECIMAL(unscaled));
    }
    return SERAC_OK;
}

static serac_status encode_node(variant_encoder *encoder, const tape_node *node, serac_error *error);

static serac_status encode_container(variant_encoder *encoder, const tape_node *node, serac_error *error)
{
    bool is_object = node->kind == TAPE_OBJECT;
    size_t start = encoder->out.size;
    variant_item *items = arena_new(encoder->arena, variant_item, node->count);
    TRY_ALLOC(items, error);
    variant_item *item = items;
    for (const tape_node *member = node + 1; member < tape_after(node); member = tape_after(member), item++) {
        *item = (variant_item){member->key, .offset = encoder->out.size - start};
        if (is_object) {
            const hash_entry *key = hash_map_insert(&encoder->keys, member->key, NULL);
            TRY_ALLOC(key, error);
            item->id = (uint32_t)(key - encoder->keys.entries.items);
        }
        TRY(encode_node(encoder, member, error));
    }
    TRY(buffer_check(&encoder->out, error));
    variant_close_container(&encoder->out, start, is_object, items, node->count);
    for (size_t i = 1; is_object && i < node->count; i++) {
        if (items[i].id == items[i - 1].id)
            return fail(error, SERAC_INVALID, "the key %.*s is given twice", SLICE_ARGS(items[i].key));
    }
    return SERAC_OK;
}

static serac_status encode_node(variant_encoder *encoder, const tape_node *node, serac_error *error)
{
    if (node->kind == TAPE_ARRAY || node->kind == TAPE_OBJECT)
        return encode_container(encoder, node, error);
    if (node->kind == TAPE_INTEGER || node->kind == TAPE_FRACTION)
        return encode_number(encoder, node->text, error);
    variant_primitive_type type = node->kind == TAPE_STRING ? VARIANT_STRING : VARIANT_NULL;
    if (node->kind == TAPE_BOOLEAN)
        type = node->text.data[0] == 't' ? VARIANT_TRUE : VARIANT_FALSE;
    variant_append_primitive(&encoder->out, type, 0, VALUE_BYTES(node->text));
    return SERAC_OK;
}

/* header | count | count + 1 offsets | the keys' bytes. */
static void encode_metadata(const hash_map *keys, buffer *out)
{
    size_t largest = keys->entries.count;
    for (size_t i = 0; i < keys->entries.count; i++)
        largest += keys->entries.items[i].key.size;
    size_t width = largest <= UINT8_MAX ? 1 : sizeof(uint32_t);
    size_t offset = 0;
    buffer_append_byte(out, (uint8_t)((width - 1) << 6 | METADATA_VERSION));
    buffer_append(out, &keys->entries.count, width);
    buffer_append(out, &offset, width);
    for (size_t i = 0; i < keys->entries.count; i++) {
        offset += keys->entries.items[i].key.size;
        buffer_append(out, &offset, width);
    }
    for (size_t i = 0; i < keys->entries.count; i++)
        buffer_append(out, keys->entries.items[i].key.data, keys->entries.items[i].key.size);
}

serac_status json_to_variant(arena *arena, const tape_node *node, value *item, serac_error *error)
{
    variant_encoder encoder = {arena};
    serac_status status = encode_node(&encoder, node, error);
    size_t value_size = encoder.out.size;
    encode_metadata(&encoder.keys, &encoder.out);
    size_t metadata_size = encoder.out.size - value_size;
    const char *bytes = buffer_finish(&encoder.out, arena);
    hash_map_free(&encoder.keys);
    TRY(status);
    value *parts = arena_new(arena, value, 2);
    TRY_ALLOC(bytes && parts, error);
    parts[0] = VALUE_BYTES(slice_of(bytes + value_size, metadata_size));
    parts[1] = VALUE_BYTES(slice_of(bytes, value_size));
    *item = VALUE_NESTED(parts, 2);
    return SERAC_OK;
}
