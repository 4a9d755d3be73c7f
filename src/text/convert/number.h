/* Numbers and timestamps in the spelling that programs write, which is nearly all of any large file. These are quick,
 * and give false for anything else, which text/convert/spelling.h then reads. The text is padded as a cell's is. */
#ifndef SERAC_TEXT_CONVERT_NUMBER_H
#define SERAC_TEXT_CONVERT_NUMBER_H

#include "arrow/value.h"
#include "text/byte_scan.h"

#define NUMBER_MAX_DIGITS 19

/* As in -12.5e3, which is `digits` 125 times ten to the power of `exponent` 2. */
typedef struct plain_number {
    uint64_t digits;
    int32_t exponent;
    int32_t whole;  /* digits before the point */
    int32_t places; /* and after it */
    bool is_negative;
    bool has_exponent;
    bool is_short; /* `digits` holds them all */
} plain_number;

/* Reads what follows the "e". */
bool number_scan_exponent(const uint8_t *at, const uint8_t *end, plain_number *number);

static inline __attribute__((always_inline)) bool number_scan(slice text, plain_number *number)
{
    const uint8_t *end = text.data + text.size;
    const uint8_t *first = text.data + (text.data[0] == '-');
    uint64_t digits = 0;
    const uint8_t *point = scan_digits(first, &digits);
    const uint8_t *at = *point == '.' && point < end ? scan_digits(point + 1, &digits) : point;
    int32_t whole = (int32_t)(point - first);
    int32_t places = at > point ? (int32_t)(at - point - 1) : 0;
    int32_t count = whole + places;
    for (const uint8_t *zero = first; count > NUMBER_MAX_DIGITS && zero < at && (*zero == '0' || *zero == '.'); zero++)
        count -= *zero == '0';
    *number = (plain_number){digits, -places, whole, places, first > text.data, false, count <= NUMBER_MAX_DIGITS};
    if (whole == 0 || at == point + 1)
        return false;
    return at == end || (at < end && (*at | ' ') == 'e' && number_scan_exponent(at + 1, end, number));
}

/* The double nearest to `digits` times ten to the power of `exponent`; infinite past the largest. */
double number_nearest_double(uint64_t digits, int32_t exponent);

/* Whether converting the number to a double, and printing that in the fewest digits, gives the same number back. */
bool number_survives_double(const plain_number *number);

/* Converts a short number to a float, unless that changes a digit of it. */
bool number_to_float(const plain_number *number, double *real);

/* Converts a short number to a numeric type; false when it does not fit or needs more work. Only a double rounds. */
static inline __attribute__((always_inline)) bool number_to_value(const plain_number *number, type_layout layout,
                                                                  const data_type *type, value *item)
{
    bool is_negative = number->is_negative;
    item->is_null = false;
    if (layout == LAYOUT_FLOAT)
        return number_to_float(number, &item->real);
    if (layout == LAYOUT_DOUBLE) {
        double real = number_nearest_double(number->digits, number->exponent);
        item->real = is_negative ? -real : real;
        /* Too large, too small, or a whole number such as an id that would turn into its neighbour. */
        bool is_rounded_whole = number->places == 0 && !number->has_exponent && number->digits >> 53 &&
                                (uint64_t)real != number->digits && !number_survives_double(number);
        return real <= __DBL_MAX__ && (real > 0 || number->digits == 0) && !is_rounded_whole;
    }
    if (layout == LAYOUT_DECIMAL) {
        int32_t shift = type->scale + number->exponent;
        if (shift < 0 || shift > NUMBER_MAX_DIGITS)
            return false;
        int128 unscaled = number->digits * decimal_power_of_ten(shift);
        item->decimal = is_negative ? -unscaled : unscaled;
        return unscaled < decimal_power_of_ten(type->precision);
    }
    item->integer = (int64_t)(is_negative ? 0 - number->digits : number->digits);
    return number->exponent == 0 &&
           number->digits <= (uint64_t)(layout == LAYOUT_INT32 ? INT32_MAX : INT64_MAX) + is_negative;
}

/* 2024-01-31, perhaps with "T" or a space and 13:05:09, up to nine more digits, and "Z", +01, +0130 or +01:30. */
typedef struct plain_moment {
    int64_t seconds; /* since 1970, in UTC */
    int32_t nanoseconds;
    bool has_time;
    bool has_zone;
} plain_moment;

bool moment_scan(slice text, plain_moment *moment);

/* Converts to a date or a timestamp; false when that would lose anything. */
static inline bool moment_to_value(const plain_moment *moment, type_kind kind, value *item)
{
    item->is_null = false;
    if (kind == TYPE_DATE) {
        item->integer = moment->seconds / 86400;
        return !moment->has_time;
    }
    if (kind == TYPE_TIMESTAMP || kind == TYPE_TIMESTAMPTZ) {
        item->integer = moment->seconds * MICROS_PER_SECOND + moment->nanoseconds / 1000;
        return moment->nanoseconds % 1000 == 0;
    }
    int128 nanoseconds = (int128)moment->seconds * NANOS_PER_SECOND + moment->nanoseconds;
    item->integer = (int64_t)nanoseconds;
    return item->integer == nanoseconds;
}

#endif
