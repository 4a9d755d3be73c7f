/* Values as text. */
#include "arrow/value_text.h"

#include <math.h>

#include "arrow/variant.h"
#include "base/calendar.h"
#include "base/json.h"
#include "base/random.h"
#include "base/text.h"

/* At least `width` digits, with a point before the last `scale`. printf has neither 128 bits nor the speed. */
static void append_digits(buffer *out, int128 number, int32_t width, int32_t scale)
{
    char text[2 * DECIMAL_MAX_PRECISION];
    char *start = text + sizeof text;
    uint128 rest = number < 0 ? -(uint128)number : (uint128)number;
    for (int32_t written = 0; (rest > 0 || written < width) && start > text + 2; written++) {
        if (written == scale && scale > 0)
            *--start = '.';
        uint128 above = rest >> 64 ? rest / 10 : (uint64_t)rest / 10;
        *--start = (char)('0' + (int)(rest - above * 10));
        rest = above;
    }
    if (number < 0)
        *--start = '-';
    buffer_append(out, start, (size_t)(text + sizeof text - start));
}

static void append_part(buffer *out, char separator, int64_t number, int32_t width)
{
    buffer_append_byte(out, (uint8_t)separator);
    append_digits(out, number, width, 0);
}

static void append_date(buffer *out, int64_t days)
{
    civil_date date = calendar_date(days);
    if (date.year > 9999)
        buffer_append_byte(out, '+');
    append_digits(out, date.year, 4, 0);
    append_part(out, '-', date.month, 2);
    append_part(out, '-', date.day, 2);
}

static void append_time(buffer *out, int64_t ticks, int32_t fraction_digits)
{
    int64_t per_second = (int64_t)decimal_power_of_ten(fraction_digits);
    int64_t seconds = ticks / per_second;
    append_digits(out, seconds / 3600, 2, 0);
    append_part(out, ':', seconds / 60 % 60, 2);
    append_part(out, ':', seconds % 60, 2);
    if (ticks % per_second != 0)
        append_part(out, '.', ticks % per_second, fraction_digits);
}

static void append_timestamp(buffer *out, const data_type *type, int64_t ticks)
{
    bool nanoseconds = type_is_nano_timestamp(type);
    int64_t per_day = MICROS_PER_DAY * (nanoseconds ? 1000 : 1);
    append_date(out, floor_divide(ticks, per_day));
    buffer_append_byte(out, 'T');
    append_time(out, floor_modulo(ticks, per_day), nanoseconds ? 9 : 6);
    if (type_has_zone(type))
        buffer_append_string(out, "+00:00");
}

static void append_bytes(buffer *out, type_kind kind, slice bytes)
{
    char text[UUID_TEXT_SIZE];
    if (kind == TYPE_STRING) {
        buffer_append(out, bytes.data, bytes.size);
    } else if (kind == TYPE_UUID && bytes.size == 16) {
        uuid_to_text(bytes.data, text);
        buffer_append_string(out, text);
    } else {
        text_append_hex(out, bytes);
    }
}

void value_append_text(buffer *out, const data_type *type, const value *item)
{
    type_layout layout = type_kind_layout(type->kind);
    if (item->is_null || layout == LAYOUT_NULL)
        buffer_append_string(out, "null");
    else if (layout >= LAYOUT_STRUCT)
        value_append_json(out, type, item);
    else if (layout >= LAYOUT_FIXED)
        append_bytes(out, type->kind, item->bytes);
    else if (layout == LAYOUT_DECIMAL)
        append_digits(out, item->decimal, type->scale + 1, type->scale);
    else if (layout == LAYOUT_FLOAT || layout == LAYOUT_DOUBLE)
        text_append_real(out, item->real, layout == LAYOUT_FLOAT);
    else if (layout == LAYOUT_BITS)
        buffer_append_string(out, item->integer ? "true" : "false");
    else if (type->kind == TYPE_DATE)
        append_date(out, item->integer);
    else if (type->kind == TYPE_TIME)
        append_time(out, item->integer, 6);
    else if (type_is_timestamp(type))
        append_timestamp(out, type, item->integer);
    else
        append_digits(out, item->integer, 1, 0);
}

/* Any value's text as a JSON string. */
static void append_quoted(buffer *out, const data_type *type, const value *item)
{
    if (type->kind == TYPE_STRING && !item->is_null) {
        json_append_string(out, item->bytes);
    } else if (type_kind_layout(type->kind) < LAYOUT_STRUCT) {
        buffer_append_byte(out, '"');
        value_append_text(out, type, item);
        buffer_append_byte(out, '"');
    } else {
        buffer text = {0};
        value_append_text(&text, type, item);
        json_append_string(out, buffer_slice(&text));
        out->failed |= text.failed;
        buffer_free(&text);
    }
}

static void append_nested(buffer *out, const data_type *type, const value *items, size_t count)
{
    buffer_append_byte(out, type->kind == TYPE_LIST ? '[' : '{');
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            buffer_append_byte(out, ',');
        if (type->kind == TYPE_STRUCT)
            json_append_string(out, slice_from_string(type->fields[i].name));
        if (type->kind == TYPE_MAP)
            append_quoted(out, type->fields[0].type, &items[i++]);
        if (type->kind != TYPE_LIST)
            buffer_append_byte(out, ':');
        value_append_json(out, value_item_type(type, i), &items[i]);
    }
    buffer_append_byte(out, type->kind == TYPE_LIST ? ']' : '}');
}

/* A malformed variant shows as its two strings of bytes. */
static void append_variant(buffer *out, const data_type *type, const value *parts)
{
    size_t start = out->size;
    if (!parts[0].is_null && !parts[1].is_null && variant_append_json(out, parts[0].bytes, parts[1].bytes))
        return;
    out->size = start;
    append_nested(out, type_storage(type), parts, 2);
}

static bool is_bare_in_json(type_kind kind, const value *item)
{
    if (item->is_null)
        return true;
    return kind == TYPE_FLOAT || kind == TYPE_DOUBLE ? isfinite(item->real) : kind <= TYPE_DECIMAL;
}

void value_append_json(buffer *out, const data_type *type, const value *item)
{
    if (is_bare_in_json(type->kind, item))
        value_append_text(out, type, item);
    else if (type->kind == TYPE_VARIANT)
        append_variant(out, type, item->nested.items);
    else if (type_is_nested(type))
        append_nested(out, type, item->nested.items, item->nested.count);
    else
        append_quoted(out, type, item);
}

short_text value_text(const data_type *type, const value *item)
{
    buffer text = {0};
    value_append_text(&text, type, item);
    return short_text_finish(&text);
}
