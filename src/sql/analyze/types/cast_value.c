/* Casts one value. */
#include <math.h>

#include "arrow/value_text.h"
#include "base/text.h"
#include "sql/functions/documents/variant.h"
#include "sql/functions/numbers/decimal.h"
#include "sql/functions/numbers/java_number.h"
#include "sql/functions/text/characters.h"
#include "sql/functions/time/temporal.h"

typedef struct caster {
    const sql_environment *environment;
    arena *arena;
    bool tries;
} caster;

/* ---- To strings. */

static void append_nested(buffer *out, const sql_environment *environment, const data_type *type, const value *item)
{
    buffer_append_byte(out, type->kind == TYPE_LIST ? '[' : '{');
    for (size_t i = 0; i < item->nested.count; i++) {
        if (i > 0)
            buffer_append_string(out, type->kind == TYPE_MAP && i % 2 ? " -> " : ", ");
        if (item->nested.items[i].is_null)
            buffer_append_string(out, "null");
        else
            sql_append_as_string(out, environment, value_item_type(type, i), &item->nested.items[i]);
    }
    buffer_append_byte(out, type->kind == TYPE_LIST ? ']' : '}');
}

void sql_append_as_string(buffer *out, const sql_environment *environment, const data_type *type, const value *item)
{
    if (sql_type_is_temporal(type))
        sql_temporal_append_text(out, environment, type, item);
    else if (type_is_real(type))
        java_append_real(out, item->real, type->kind == TYPE_FLOAT);
    else if (type->kind == TYPE_VARIANT)
        sql_append_variant(out, environment, item);
    else if (type_is_nested(type))
        append_nested(out, environment, type, item);
    else if (sql_type_in_spark(type)->kind == TYPE_BINARY)
        buffer_append(out, item->bytes.data, item->bytes.size);
    else
        value_append_text(out, type, item);
}

static serac_status to_string(const caster *in, const data_type *from, value item, value *result, serac_error *error)
{
    buffer text = {0};
    sql_append_as_string(&text, in->environment, from, &item);
    size_t size = text.size;
    const char *copy;
    TRY_ALLOC(copy = buffer_finish(&text, in->arena), error);
    *result = VALUE_BYTES(slice_of(copy, size));
    if (from->kind >= TYPE_FIXED && !utf8_is_valid(result->bytes))
        return fail(error, SERAC_UNSUPPORTED, "a cast to STRING of bytes that are not valid UTF-8 is not supported");
    return SERAC_OK;
}

/* ---- From strings and bytes. */

static bool parse_boolean(slice text, int64_t *truth)
{
    static const char *const words[] = {"false", "true", "f", "t", "no", "yes", "n", "y", "0", "1"};
    text = java_trim(text, true);
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        *truth = i % 2;
        if (text_is_word(text, words[i]))
            return true;
    }
    return false;
}

/* Java reads the digits of any script into a decimal, but for those past U+FFFF. */
static serac_status use_ascii_digits(arena *arena, slice *text, serac_error *error)
{
    uint8_t *copy;
    size_t size = 0;
    TRY_ALLOC(copy = arena_alloc(arena, text->size), error);
    for (size_t at = 0; at < text->size;) {
        uint32_t character = character_read(*text, &at);
        int digit = character <= UINT16_MAX ? character_digit(character) : -1;
        copy[size++] = (uint8_t)(digit >= 0 ? (uint32_t)('0' + digit) : MIN(character, UINT8_MAX));
    }
    *text = slice_of(copy, size);
    return SERAC_OK;
}

static bool parse(const data_type *to, slice text, value *result)
{
    if (to->kind == TYPE_BOOLEAN)
        return parse_boolean(text, &result->integer);
    if (to->kind == TYPE_DECIMAL)
        return decimal_parse(java_trim(text, false), to->precision, to->scale, &result->decimal);
    if (type_is_real(to))
        return java_parse_real(text, to->kind == TYPE_FLOAT, &result->real);
    return java_parse_integer(text, &result->integer) && sql_integer_fits(to, result->integer);
}

static serac_status from_bytes(const caster *in, const data_type *from, const data_type *to, value item, value *result,
                               serac_error *error)
{
    if (to->kind == TYPE_UUID && from->kind == TYPE_STRING)
        return value_parse(in->arena, to, item.bytes, result, error);
    if (to->kind < TYPE_STRING) {
        slice text = item.bytes;
        if (to->kind == TYPE_DECIMAL && !text_is_ascii(text))
            TRY(use_ascii_digits(in->arena, &text, error));
        if (parse(to, text, result))
            return SERAC_OK;
        return fail(error, SERAC_INVALID, "cannot cast '%s' to %s", value_text(from, &item).text,
                    sql_type_text(to).text);
    }
    if (type_width(to) > 0 && item.bytes.size != (size_t)type_width(to))
        return fail(error, SERAC_INVALID, "cannot cast %zu bytes to %s", item.bytes.size, sql_type_text(to).text);
    *result = item;
    return SERAC_OK;
}

/* ---- Between numbers. Each gives false for an overflow. */

static bool from_real(const data_type *to, double number, value *result)
{
    if (to->kind == TYPE_BOOLEAN) {
        result->integer = number != 0;
    } else if (type_is_real(to)) {
        result->real = to->kind == TYPE_FLOAT ? (float)number : number;
    } else if (to->kind == TYPE_DECIMAL) {
        result->is_null = !isfinite(number);
        return result->is_null || decimal_from_real(number, to->precision, to->scale, &result->decimal);
    } else {
        /* Spark takes 2^63 for the largest bigint, to which it is the nearest double. */
        if (!(fabs(number) <= 0x1p63))
            return false;
        result->integer = java_real_to_long(number);
        return sql_integer_fits(to, result->integer);
    }
    return true;
}

static bool from_exact(const data_type *to, int128 unscaled, int32_t scale, value *result)
{
    if (to->kind == TYPE_BOOLEAN) {
        result->integer = unscaled != 0;
    } else if (type_is_real(to)) {
        result->real = decimal_to_real(unscaled, scale, to->kind == TYPE_FLOAT);
    } else if (to->kind == TYPE_DECIMAL) {
        return decimal_rescale(unscaled, scale, to->scale, ROUND_HALF_UP, &result->decimal) &&
               decimal_fits(result->decimal, to->precision);
    } else {
        int128 whole = scale ? unscaled / decimal_power_of_ten(scale) : unscaled;
        result->integer = (int64_t)whole;
        return sql_integer_fits(to, whole);
    }
    return true;
}

static serac_status from_number(const data_type *from, const data_type *to, value item, value *result,
                                serac_error *error)
{
    /* Spark narrows a long decimal to an int by way of a double, so 9.999999999999999999 gives 10. */
    if (from->precision > DIGITS_IN_64_BITS && to->kind == TYPE_INT) {
        item = VALUE_REAL(decimal_to_real(item.decimal, from->scale, false));
        from = type_of(TYPE_DOUBLE);
    }
    if (type_is_real(from)
            ? from_real(to, item.real, result)
            : from_exact(to, from->kind == TYPE_DECIMAL ? item.decimal : item.integer, from->scale, result))
        return SERAC_OK;
    return fail(error, SERAC_INVALID, "cannot cast %s to %s: it is out of range", value_text(from, &item).text,
                sql_type_text(to).text);
}

/* ---- Any value. */

static serac_status cast(const caster *in, const data_type *from, const data_type *to, value item, value *result,
                         serac_error *error);

static serac_status from_nested(const caster *in, const data_type *from, const data_type *to, value item, value *result,
                                serac_error *error)
{
    value *items;
    TRY_ALLOC(items = arena_new(in->arena, value, item.nested.count), error);
    for (size_t i = 0; i < item.nested.count; i++) {
        TRY(cast(in, value_item_type(from, i), value_item_type(to, i), item.nested.items[i], &items[i], error));
        if (to->kind == TYPE_MAP && i % 2 == 0 && items[i].is_null)
            return fail(error, SERAC_INVALID, "a key of a map cannot be cast to %s",
                        sql_type_text(to->fields[0].type).text);
    }
    *result = VALUE_NESTED(items, item.nested.count);
    return SERAC_OK;
}

static serac_status convert(const caster *in, const data_type *from, const data_type *to, value item, value *result,
                            serac_error *error)
{
    if (from->kind == TYPE_VARIANT)
        return sql_cast_from_variant(in->environment, in->arena, to, in->tries, item, result, error);
    if (to->kind == TYPE_VARIANT)
        return sql_cast_to_variant(in->arena, from, item, result, error);
    if (to->kind == TYPE_STRING)
        return to_string(in, from, item, result, error);
    if (from->kind == TYPE_UUID) {
        TRY(to_string(in, from, item, &item, error));
        from = type_of(TYPE_STRING);
    }
    if (sql_type_is_temporal(from) || sql_type_is_temporal(to))
        return sql_temporal_cast_value(in->environment, in->arena, from, to, item, result, error);
    if (type_is_nested(from))
        return from_nested(in, from, to, item, result, error);
    return from->kind >= TYPE_STRING ? from_bytes(in, from, to, item, result, error)
                                     : from_number(from, to, item, result, error);
}

static serac_status cast(const caster *in, const data_type *from, const data_type *to, value item, value *result,
                         serac_error *error)
{
    if (item.is_null || (from->kind == to->kind && sql_type_same(from, to))) {
        *result = item;
        return SERAC_OK;
    }
    *result = (value){0};
    serac_status status = convert(in, from, to, item, result, error);
    if (status != SERAC_INVALID || !in->tries)
        return status;
    *result = VALUE_NULL;
    return SERAC_OK;
}

serac_status sql_cast_value(const sql_environment *environment, arena *arena, const data_type *from,
                            const data_type *to, value item, value *result, serac_error *error)
{
    return cast(&(caster){environment, arena, false}, from, to, item, result, error);
}

serac_status sql_try_cast_value(const sql_environment *environment, arena *arena, const data_type *from,
                                const data_type *to, value item, value *result, serac_error *error)
{
    return cast(&(caster){environment, arena, true}, from, to, item, result, error);
}
