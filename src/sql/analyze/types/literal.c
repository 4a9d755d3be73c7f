/* Literals of numbers, and constants as the names of columns. */
#include <math.h>

#include "base/text.h"
#include "sql/functions/numbers/decimal.h"
#include "sql/functions/numbers/java_number.h"
#include "sql/functions/time/temporal.h"

static serac_status fail_range(slice text, const data_type *type, serac_error *error)
{
    return fail(error, SERAC_INVALID, "the number %.*s is out of range for %s", (int)MIN(text.size, 80), text.data,
                sql_type_text(type).text);
}

static serac_status decimal_literal(sql_builder *in, slice text, const sql_expr **constant, serac_error *error)
{
    number_digits read;
    if (!number_digits_parse(text, &read))
        return fail(error, SERAC_INVALID, "%.*s is not a number", (int)MIN(text.size, 80), text.data);
    int64_t scale = MAX((int64_t)read.count - read.point, 0);
    int64_t precision = MAX(MAX(read.point, 0) + scale, 1);
    if (precision > DECIMAL_MAX_PRECISION)
        return fail(error, SERAC_INVALID, "the number %.*s has more than the %d digits that a decimal can hold",
                    (int)MIN(text.size, 80), text.data, DECIMAL_MAX_PRECISION);
    const data_type *type;
    value number = {0};
    TRY_ALLOC(type = type_decimal(in->arena, (int32_t)precision, (int32_t)scale), error);
    decimal_parse(text, type->precision, type->scale, &number.decimal);
    return sql_constant(in, type, number, constant, error);
}

serac_status sql_number_literal(sql_builder *in, slice text, const sql_expr **constant, serac_error *error)
{
    slice digits = text;
    while (digits.size > 0 && digits.data[digits.size - 1] >= 'A')
        digits.size--;
    slice suffix = slice_of(digits.data + digits.size, text.size - digits.size);
    bool has_exponent = memchr(digits.data, 'e', digits.size) || memchr(digits.data, 'E', digits.size);
    value number = {0};
    if (text_is_word(suffix, "bd"))
        return decimal_literal(in, digits, constant, error);
    if (has_exponent || text_is_word(suffix, "d") || text_is_word(suffix, "f")) {
        const data_type *type = type_of(text_is_word(suffix, "f") ? TYPE_FLOAT : TYPE_DOUBLE);
        if (!java_parse_real(digits, type->kind == TYPE_FLOAT, &number.real) || isinf(number.real))
            return fail_range(text, type, error);
        return sql_constant(in, type, number, constant, error);
    }
    bool is_integer = java_parse_integer(digits, &number.integer);
    if (suffix.size == 0 && !is_integer)
        return decimal_literal(in, digits, constant, error);
    const data_type *type =
        type_of(suffix.size == 0 && number.integer == (int32_t)number.integer ? TYPE_INT : TYPE_LONG);
    if (text_is_word(suffix, "y") || text_is_word(suffix, "s"))
        type = sql_type_refined(text_is_word(suffix, "y") ? REFINED_TINYINT : REFINED_SMALLINT);
    if (!is_integer || !sql_integer_fits(type, number.integer))
        return fail_range(text, type, error);
    return sql_constant(in, type, number, constant, error);
}

void sql_append_constant_name(buffer *out, const sql_environment *environment, const data_type *type, const value *item)
{
    if (item->is_null) {
        buffer_append_string(out, "NULL");
    } else if (sql_type_is_temporal(type)) {
        sql_temporal_append_literal(out, environment, type, item);
    } else if (type->kind == TYPE_DECIMAL) {
        java_append_decimal(out, item->decimal, type->scale);
    } else if (sql_type_in_spark(type)->kind == TYPE_BINARY) {
        buffer_append_string(out, "X'");
        for (size_t i = 0; i < item->bytes.size; i++)
            buffer_printf(out, "%02X", item->bytes.data[i]);
        buffer_append_byte(out, '\'');
    } else {
        sql_append_as_string(out, environment, type, item);
    }
}
