#include "arrow/value.h"

#include <math.h>

const data_type *value_item_type(const data_type *type, size_t index)
{
    type = type_storage(type);
    return type->fields[index % type->field_count].type;
}

static int compare_reals(double a, double b)
{
    if (isnan(a) || isnan(b))
        return (isnan(a) != 0) - (isnan(b) != 0);
    if (a == b)
        return (signbit(b) != 0) - (signbit(a) != 0);
    return a < b ? -1 : 1;
}

static int compare_nested(const data_type *type, const value *a, const value *b)
{
    for (size_t i = 0; i < a->nested.count && i < b->nested.count; i++) {
        int order = value_compare(value_item_type(type, i), &a->nested.items[i], &b->nested.items[i]);
        if (order != 0)
            return order;
    }
    return (a->nested.count > b->nested.count) - (a->nested.count < b->nested.count);
}

int value_compare(const data_type *type, const value *a, const value *b)
{
    if (a->is_null || b->is_null)
        return b->is_null - a->is_null;
    switch (type_kind_layout(type->kind)) {
    case LAYOUT_FLOAT:
    case LAYOUT_DOUBLE:
        return compare_reals(a->real, b->real);
    case LAYOUT_DECIMAL:
        return (a->decimal > b->decimal) - (a->decimal < b->decimal);
    case LAYOUT_FIXED:
    case LAYOUT_BYTES:
        return slice_compare(a->bytes, b->bytes);
    case LAYOUT_STRUCT:
    case LAYOUT_LIST:
        return compare_nested(type, a, b);
    default:
        return (a->integer > b->integer) - (a->integer < b->integer);
    }
}

bool value_copy(arena *arena, const data_type *type, const value *from, value *to)
{
    type_layout layout = type_kind_layout(type->kind);
    value original = *from;
    *to = original;
    if (original.is_null || layout < LAYOUT_FIXED)
        return true;
    if (layout < LAYOUT_STRUCT) {
        to->bytes.data = (const uint8_t *)arena_string(arena, original.bytes);
        return to->bytes.data != NULL;
    }
    value *items = arena_new(arena, value, original.nested.count);
    to->nested.items = items;
    for (size_t i = 0; items && i < original.nested.count; i++) {
        if (!value_copy(arena, value_item_type(type, i), &original.nested.items[i], &items[i]))
            return false;
    }
    return items != NULL;
}

void value_append_key(buffer *out, const data_type *type, const value *item)
{
    buffer_append_byte(out, !item->is_null);
    if (item->is_null)
        return;
    switch (type_kind_layout(type->kind)) {
    case LAYOUT_FLOAT:
    case LAYOUT_DOUBLE:
        buffer_append(out, &(double){isnan(item->real) ? NAN : item->real}, sizeof(double));
        break;
    case LAYOUT_DECIMAL:
        buffer_append(out, &item->decimal, sizeof item->decimal);
        break;
    case LAYOUT_FIXED:
    case LAYOUT_BYTES:
        buffer_append_varint(out, item->bytes.size);
        buffer_append(out, item->bytes.data, item->bytes.size);
        break;
    case LAYOUT_STRUCT:
    case LAYOUT_LIST:
        buffer_append_varint(out, item->nested.count);
        for (size_t i = 0; i < item->nested.count; i++)
            value_append_key(out, value_item_type(type, i), &item->nested.items[i]);
        break;
    default:
        buffer_append(out, &item->integer, sizeof item->integer);
    }
}

int128 decimal_power_of_ten(int32_t exponent)
{
    static const int64_t small[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000, 1000000000};
    int128 power = small[exponent % 10];
    for (; exponent >= 10; exponent -= 10)
        power *= INT64_C(10000000000);
    return power;
}

bool decimal_fits(int128 unscaled, int32_t precision)
{
    int128 bound = decimal_power_of_ten(precision);
    return unscaled > -bound && unscaled < bound;
}

/* Drops the leading bytes that only repeat the sign. */
static slice trim_sign_extension(slice bytes)
{
    while (bytes.size > 1 && bytes.data[0] == (bytes.data[1] & 0x80 ? 0xff : 0))
        bytes = slice_of(bytes.data + 1, bytes.size - 1);
    return bytes;
}

bool decimal_from_bytes(slice bytes, int128 *unscaled)
{
    if (bytes.size > sizeof *unscaled)
        bytes = trim_sign_extension(bytes);
    if (bytes.size == 0 || bytes.size > sizeof *unscaled)
        return false;
    uint128 bits = bytes.data[0] & 0x80 ? ~(uint128)0 : 0;
    for (size_t i = 0; i < bytes.size; i++)
        bits = bits << 8 | bytes.data[i];
    *unscaled = (int128)bits;
    return true;
}

slice decimal_to_bytes(int128 unscaled, uint8_t bytes[16])
{
    uint64_t halves[2] = {__builtin_bswap64((uint64_t)(unscaled >> 64)), __builtin_bswap64((uint64_t)unscaled)};
    memcpy(bytes, halves, sizeof halves);
    return trim_sign_extension(slice_of(bytes, sizeof halves));
}

int32_t decimal_byte_width(int32_t precision)
{
    uint8_t bytes[16];
    return (int32_t)decimal_to_bytes(decimal_power_of_ten(precision) - 1, bytes).size;
}
