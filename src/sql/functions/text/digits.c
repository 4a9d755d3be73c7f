#include "sql/functions/text/digits.h"

#include <math.h>

static void drop_trailing_zeros(number_digits *number)
{
    while (number->count && number->digits[number->count - 1] == '0')
        number->count--;
    number->point = number->count ? number->point : 0;
}

void digits_of_number(const data_type *type, const value *item, number_digits *number)
{
    if (type_is_real(type)) {
        number_digits_of_real(item->real, false, number);
        number->is_negative = signbit(item->real);
    } else {
        int128 unscaled = type->kind == TYPE_DECIMAL ? item->decimal : item->integer;
        uint128 magnitude = unscaled < 0 ? -(uint128)unscaled : (uint128)unscaled;
        number->is_negative = unscaled < 0;
        number->count = DECIMAL_MAX_PRECISION + 1;
        size_t first = number->count;
        for (; magnitude; magnitude /= 10)
            number->digits[--first] = (char)('0' + (int)(magnitude % 10));
        number->count -= first;
        memmove(number->digits, number->digits + first, number->count);
        number->point = (int64_t)number->count - type->scale;
    }
    drop_trailing_zeros(number);
}

void digits_round(number_digits *number, int64_t kept, bool half_even)
{
    if (kept >= (int64_t)number->count)
        return;
    bool goes_up = kept >= 0 && number->digits[kept] >= '5';
    if (goes_up && half_even && number->digits[kept] == '5' && kept + 1 == (int64_t)number->count)
        goes_up = kept > 0 && number->digits[kept - 1] % 2;
    number->count = (size_t)MAX(kept, 0);
    while (goes_up && number->count && number->digits[number->count - 1] == '9')
        number->count--;
    if (goes_up && number->count == 0) {
        number->digits[number->count++] = '0';
        number->point++;
    }
    if (goes_up)
        number->digits[number->count - 1]++;
    drop_trailing_zeros(number);
}

void digits_write(buffer *out, const number_digits *number, int64_t start, int64_t end, int64_t group)
{
    for (int64_t i = start; i < end && !out->failed; i++) {
        if (group > 0 && i > start && (end - i) % group == 0)
            buffer_append_byte(out, ',');
        buffer_append_byte(out, i >= 0 && i < (int64_t)number->count ? (uint8_t)number->digits[i] : '0');
    }
}
