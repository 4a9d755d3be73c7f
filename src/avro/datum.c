/* Skips, reads and writes single Avro values. */
#include "avro/datum.h"

#include "arrow/value_text.h"
#include "base/calendar.h"
#include "base/text.h"

#define KIND(kind) (1U << (kind))
#define INTEGERS (KIND(AVRO_INT) | KIND(AVRO_LONG))
#define BYTE_STRINGS (KIND(AVRO_BYTES) | KIND(AVRO_STRING) | KIND(AVRO_FIXED))

static const unsigned readable_kinds[LAYOUT_LIST + 1] = {
    [LAYOUT_NULL] = ~0U,
    [LAYOUT_BITS] = KIND(AVRO_BOOLEAN),
    [LAYOUT_INT32] = INTEGERS,
    [LAYOUT_INT64] = INTEGERS,
    [LAYOUT_FLOAT] = KIND(AVRO_FLOAT),
    [LAYOUT_DOUBLE] = KIND(AVRO_FLOAT) | KIND(AVRO_DOUBLE),
    [LAYOUT_DECIMAL] = KIND(AVRO_BYTES) | KIND(AVRO_FIXED),
    [LAYOUT_FIXED] = BYTE_STRINGS,
    [LAYOUT_BYTES] = BYTE_STRINGS,
};

/* A varint ends at a byte whose high bit is clear, so a word's worth of them is counted at once. */
bool avro_skip_varints(cursor *in, size_t count)
{
    const uint64_t ones = UINT64_C(0x0101010101010101);
    const uint8_t *at = in->at;
    while (count > 0 && in->end - at >= 8) {
        uint64_t word;
        memcpy(&word, at, sizeof word);
        uint64_t ends_so_far = (~word >> 7 & ones) * ones; /* byte i: the ends among bytes 0 to i */
        size_t ends = ends_so_far >> 56;
        if (ends >= count) {
            uint64_t reached = (ends_so_far + (0x80 - count) * ones) & (ones << 7);
            in->at = at + __builtin_ctzll(reached) / 8 + 1;
            return true;
        }
        count -= ends;
        at += 8;
    }
    while (count > 0 && at < in->end)
        count -= *at++ < 0x80;
    in->at = at;
    return count == 0;
}

static bool skip_fields(cursor *in, const avro_type *type)
{
    for (size_t i = 0; i < type->field_count; i++) {
        if (!avro_skip(in, type->fields[i].type))
            return false;
    }
    return true;
}

static bool skip_items(cursor *in, const avro_type *type, size_t count)
{
    const avro_type *element = type->kind == AVRO_ARRAY ? type->fields[0].type : NULL;
    if (element && (element->varint_count > 0 || element->is_empty))
        return avro_skip_varints(in, count * element->varint_count);
    for (size_t i = 0; i < count; i++) {
        if (!skip_fields(in, type))
            return false;
    }
    return true;
}

static bool skip_blocks(cursor *in, const avro_type *type)
{
    size_t count;
    do {
        if (!avro_read_item_count(in, &count) || !skip_items(in, type, count))
            return false;
    } while (count > 0);
    return true;
}

bool avro_skip(cursor *in, const avro_type *type)
{
    slice bytes;
    int64_t number;
    switch (type->kind) {
    case AVRO_NULL:
        return true;
    case AVRO_BOOLEAN:
        return cursor_skip(in, 1);
    case AVRO_INT:
    case AVRO_LONG:
    case AVRO_ENUM:
        return avro_read_long(in, &number);
    case AVRO_FLOAT:
        return cursor_skip(in, sizeof(float));
    case AVRO_DOUBLE:
        return cursor_skip(in, sizeof(double));
    case AVRO_BYTES:
    case AVRO_STRING:
        return avro_read_bytes(in, &bytes);
    case AVRO_FIXED:
        return cursor_skip(in, (uint64_t)type->size);
    case AVRO_RECORD:
        return type->is_empty || skip_fields(in, type);
    case AVRO_ARRAY:
    case AVRO_MAP:
        return skip_blocks(in, type);
    case AVRO_UNION:
        return avro_read_long(in, &number) && (uint64_t)number < type->field_count &&
               avro_skip(in, type->fields[number].type);
    }
    return false;
}

bool avro_reads_as(const avro_type *written, const data_type *type)
{
    return written->kind == AVRO_NULL || (readable_kinds[type_kind_layout(type->kind)] & KIND(written->kind));
}

/* Nanoseconds in one unit of a written time, or `fallback` when its logical type names none. */
static int64_t written_unit(const avro_type *written, int64_t fallback)
{
    if (text_ends_with(written->logical_type, "-micros"))
        return 1000;
    if (text_ends_with(written->logical_type, "-nanos"))
        return 1;
    if (text_ends_with(written->logical_type, "-millis"))
        return 1000000;
    return strcmp(written->logical_type, "date") == 0 ? MICROS_PER_DAY * 1000 : fallback;
}

static bool read_integer(cursor *in, const avro_type *written, const data_type *type, int64_t *number)
{
    if (!avro_read_long(in, number))
        return false;
    if (type->kind == TYPE_INT || type->kind == TYPE_DATE)
        return *number >= INT32_MIN && *number <= INT32_MAX;
    if (type->kind == TYPE_LONG)
        return true;
    int64_t unit = type_nanos_per_tick(type);
    int64_t from = written_unit(written, unit);
    if (from >= unit)
        return !__builtin_mul_overflow(*number, from / unit, number);
    *number = floor_divide(*number, unit / from);
    return true;
}

static bool read_byte_string(arena *arena, cursor *in, const avro_type *written, const data_type *type, value *item)
{
    slice bytes;
    if (!(written->kind == AVRO_FIXED ? cursor_take(in, (uint64_t)written->size, &bytes) : avro_read_bytes(in, &bytes)))
        return false;
    if (type->kind == TYPE_DECIMAL)
        return decimal_from_bytes(bytes, &item->decimal);
    if (type->kind == TYPE_UUID && bytes.size != 16)
        return value_parse(arena, type, bytes, item, NULL) == SERAC_OK;
    item->bytes = bytes;
    return type->kind != TYPE_FIXED || bytes.size == (size_t)type->length;
}

bool avro_read_primitive(arena *arena, cursor *in, const avro_type *written, const data_type *type, value *item)
{
    uint8_t byte = 0;
    float single = 0;
    bool whole;
    *item = (value){.is_null = written->kind == AVRO_NULL || type->kind == TYPE_UNKNOWN};
    if (item->is_null)
        return avro_skip(in, written);
    switch (written->kind) {
    case AVRO_BOOLEAN:
        whole = cursor_read(in, &byte, 1);
        item->integer = byte != 0;
        return whole;
    case AVRO_INT:
    case AVRO_LONG:
        return read_integer(in, written, type, &item->integer);
    case AVRO_FLOAT:
        whole = cursor_read(in, &single, sizeof single);
        item->real = single;
        return whole;
    case AVRO_DOUBLE:
        return cursor_read(in, &item->real, sizeof item->real);
    default:
        return read_byte_string(arena, in, written, type, item);
    }
}

/* A list's items are its elements, and a map's are keys and values in turn. Both forms of a map encode alike. */
static void append_items(buffer *out, const data_type *type, const value *item)
{
    if (item->nested.count > 0)
        buffer_append_zigzag(out, (int64_t)(item->nested.count / type->field_count));
    for (size_t i = 0; i < item->nested.count; i++)
        avro_append_value(out, &type->fields[i % type->field_count], &item->nested.items[i]);
    buffer_append_byte(out, 0);
}

static void append_struct(buffer *out, const data_type *type, const value *item)
{
    for (size_t i = 0; i < item->nested.count; i++) {
        if (type->kind == TYPE_VARIANT)
            avro_append_bytes(out, item->nested.items[i].bytes);
        else
            avro_append_value(out, &type->fields[i], &item->nested.items[i]);
    }
}

static void append_decimal(buffer *out, const data_type *type, int128 unscaled)
{
    uint8_t bytes[16];
    size_t width = (size_t)decimal_byte_width(type->precision);
    decimal_to_bytes(unscaled, bytes);
    buffer_append(out, bytes + sizeof bytes - width, width);
}

void avro_append_value(buffer *out, const field *member, const value *item)
{
    const data_type *type = member->type;
    if (type->kind == TYPE_UNKNOWN || (!member->required && !avro_append_presence(out, !item->is_null)))
        return;
    switch (type_kind_layout(type->kind)) {
    case LAYOUT_NULL:
        break;
    case LAYOUT_BITS:
        buffer_append_byte(out, item->integer != 0);
        break;
    case LAYOUT_INT32:
    case LAYOUT_INT64:
        buffer_append_zigzag(out, item->integer);
        break;
    case LAYOUT_FLOAT:
        buffer_append(out, &(float){(float)item->real}, sizeof(float));
        break;
    case LAYOUT_DOUBLE:
        buffer_append(out, &item->real, sizeof item->real);
        break;
    case LAYOUT_DECIMAL:
        append_decimal(out, type, item->decimal);
        break;
    case LAYOUT_FIXED:
        buffer_append(out, item->bytes.data, item->bytes.size);
        break;
    case LAYOUT_BYTES:
        avro_append_bytes(out, item->bytes);
        break;
    case LAYOUT_STRUCT:
        append_struct(out, type, item);
        break;
    case LAYOUT_LIST:
        append_items(out, type, item);
        break;
    }
}
