#include "sql/functions/numbers/java_number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "arrow/value_text.h"
#include "base/text.h"

slice java_trim(slice text, bool with_delete)
{
    while (text.size > 0 && (text.data[0] <= ' ' || (with_delete && text.data[0] == 0x7f)))
        text = slice_of(text.data + 1, text.size - 1);
    while (text.size > 0 && (text.data[text.size - 1] <= ' ' || (with_delete && text.data[text.size - 1] == 0x7f)))
        text.size--;
    return text;
}

static slice skip_sign(slice text, bool *is_negative)
{
    *is_negative = text.size > 0 && text.data[0] == '-';
    return *is_negative || (text.size > 0 && text.data[0] == '+') ? slice_of(text.data + 1, text.size - 1) : text;
}

static bool parse_integer(slice text, int64_t *number)
{
    bool is_negative;
    text = skip_sign(text, &is_negative);
    *number = 0;
    for (size_t i = 0; i < text.size; i++) {
        int digit = text.data[i] - '0';
        if (!text_is_digit(text.data[i]) || __builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, is_negative ? -digit : digit, number))
            return false;
    }
    return text.size > 0;
}

bool java_parse_integer(slice text, int64_t *number)
{
    return parse_integer(java_trim(text, true), number);
}

bool number_digits_parse(slice text, number_digits *number)
{
    text = skip_sign(text, &number->is_negative);
    number->count = 0;
    number->point = 0;
    bool has_point = false;
    size_t at = 0;
    for (; at < text.size && (text_is_digit(text.data[at]) || (text.data[at] == '.' && !has_point)); at++) {
        char digit = (char)text.data[at];
        if (digit == '.') {
            has_point = true;
        } else if (digit == '0' && number->count == 0) {
            number->point -= has_point;
        } else {
            number->point += !has_point;
            if (number->count < NUMBER_KEPT_DIGITS)
                number->digits[number->count++] = digit;
            else if (digit != '0')
                number->digits[NUMBER_KEPT_DIGITS - 1] = '1';
        }
    }
    if (at == has_point)
        return false;
    if (at == text.size)
        return true;
    bool is_tiny;
    slice power = skip_sign(slice_of(text.data + at + 1, text.size - at - 1), &is_tiny);
    int64_t exponent = 0;
    for (size_t i = 0; i < power.size; i++) {
        if (!text_is_digit(power.data[i]))
            return false;
        exponent = MIN(exponent * 10 + power.data[i] - '0', (int64_t)UINT32_MAX);
    }
    number->point += is_tiny ? -exponent : exponent;
    return (text.data[at] | 0x20) == 'e' && power.size > 0;
}

double number_digits_to_real(const number_digits *number, bool single_precision)
{
    int64_t exponent = number->point - (int64_t)number->count;
    double magnitude = 0;
    if (!single_precision && number->count <= 15 && exponent <= 0 && exponent >= -18) {
        /* Both sides of this division are exact, so it rounds once. */
        for (size_t i = 0; i < number->count; i++)
            magnitude = magnitude * 10 + (number->digits[i] - '0');
        magnitude /= (double)(int64_t)decimal_power_of_ten((int32_t)-exponent);
    } else {
        /* Without a point, the text means the same in every locale. */
        char text[NUMBER_KEPT_DIGITS + 32];
        snprintf(text, sizeof text, "0%.*se%" PRId64, (int)number->count, number->digits, exponent);
        magnitude = single_precision ? strtof(text, NULL) : strtod(text, NULL);
    }
    return number->is_negative ? -magnitude : magnitude;
}

bool java_parse_real(slice text, bool single_precision, double *number)
{
    bool is_negative;
    text = java_trim(text, false);
    slice word = skip_sign(text, &is_negative);
    if (text_is_word(word, "inf") || text_is_word(word, "infinity")) {
        *number = is_negative ? -INFINITY : INFINITY;
        return true;
    }
    if (text_is_word(text, "nan") || slice_equal(word, slice_from_string("NaN"))) {
        *number = NAN;
        return true;
    }
    if (text.size > 0 && ((text.data[text.size - 1] | 0x20) == 'd' || (text.data[text.size - 1] | 0x20) == 'f'))
        text.size--;
    if (word.size > 2 && text_is_word(slice_of(word.data, 2), "0x"))
        return (memchr(text.data, 'p', text.size) || memchr(text.data, 'P', text.size)) &&
               (single_precision ? text_to_float : text_to_real)(text, number);
    number_digits read;
    if (!number_digits_parse(text, &read))
        return false;
    *number = number_digits_to_real(&read, single_precision);
    return true;
}

int64_t java_real_to_long(double number)
{
    return isnan(number) ? 0 : number >= 0x1p63 ? INT64_MAX : number <= -0x1p63 ? INT64_MIN : (int64_t)number;
}

void java_append_real(buffer *out, double number, bool single_precision)
{
    if (!isfinite(number) || number == 0) {
        text_append_real(out, number, single_precision);
        return;
    }
    number_digits read;
    number_digits_of_real(number, single_precision, &read);
    bool is_plain = read.point > -3 && read.point < 8;
    int64_t point = is_plain ? read.point : 1;
    if (read.is_negative)
        buffer_append_byte(out, '-');
    for (int64_t i = MIN(point - 1, 0); i < MAX((int64_t)read.count, point + 1); i++) {
        if (i == point)
            buffer_append_byte(out, '.');
        buffer_append_byte(out, i >= 0 && i < (int64_t)read.count ? (uint8_t)read.digits[i] : '0');
    }
    if (!is_plain)
        buffer_printf(out, "E%" PRId64, read.point - 1);
}

void java_append_decimal(buffer *out, int128 unscaled, int32_t scale)
{
    int32_t count = 1;
    while (count < DECIMAL_MAX_PRECISION && !decimal_fits(unscaled, count))
        count++;
    int32_t exponent = count - 1 - scale;
    data_type shown = {TYPE_DECIMAL, DECIMAL_MAX_PRECISION, exponent < -6 ? count - 1 : scale};
    value_append_text(out, &shown, &VALUE_DECIMAL(unscaled));
    if (exponent < -6)
        buffer_printf(out, "E%d", exponent);
}
