#include "sql/functions/numbers/decimal.h"

#include <math.h>

#include "sql/functions/numbers/java_number.h"

#define LEAST_ADJUSTED_SCALE 6

const data_type *decimal_result_type(arena *arena, int32_t precision, int32_t scale)
{
    if (precision <= DECIMAL_MAX_PRECISION)
        return type_decimal(arena, precision, scale);
    int32_t left = DECIMAL_MAX_PRECISION - (precision - scale);
    return type_decimal(arena, DECIMAL_MAX_PRECISION, MAX(left, MIN(scale, LEAST_ADJUSTED_SCALE)));
}

/* ---- Magnitudes of 256 bits, which hold the product of any two decimals. */

typedef struct wide {
    uint128 high;
    uint128 low;
} wide;

static uint128 magnitude(int128 number)
{
    return number < 0 ? -(uint128)number : (uint128)number;
}

static wide wide_product(uint128 a, uint128 b)
{
    uint128 low = (uint128)(uint64_t)a * (uint64_t)b;
    uint128 first = (a >> 64) * (uint64_t)b + (low >> 64);
    uint128 second = (b >> 64) * (uint64_t)a + (uint64_t)first;
    return (wide){(a >> 64) * (b >> 64) + (first >> 64) + (second >> 64), second << 64 | (uint64_t)low};
}

static bool wide_scale_up(wide *number, int32_t digits)
{
    for (; digits > 0; digits -= DECIMAL_MAX_PRECISION) {
        uint128 factor = (uint128)decimal_power_of_ten(MIN(digits, DECIMAL_MAX_PRECISION));
        wide above = number->high ? wide_product(number->high, factor) : (wide){0};
        *number = wide_product(number->low, factor);
        number->high += above.low;
        if (above.high || number->high < above.low)
            return false;
    }
    return true;
}

/* One step of long division in base 2^64. `*rest` is below the divisor, whose top bit is set. */
static uint64_t divide_step(uint128 *rest, uint64_t next, uint128 divisor)
{
    uint128 guess = *rest / (uint64_t)(divisor >> 64);
    uint64_t digit = guess >> 64 ? UINT64_MAX : (uint64_t)guess;
    wide dividend = {*rest >> 64, *rest << 64 | next};
    wide product = wide_product(divisor, digit);
    while (product.high > dividend.high || (product.high == dividend.high && product.low > dividend.low))
        product = wide_product(divisor, --digit);
    *rest = dividend.low - product.low;
    return digit;
}

/* Leaves the quotient in `number`, and gives the remainder. */
static uint128 wide_divide(wide *number, uint128 divisor)
{
    uint128 low = number->low;
    if (!number->high) {
        number->low = low / divisor;
        return low - number->low * divisor;
    }
    uint128 rest = number->high % divisor;
    number->high /= divisor;
    int shift = divisor >> 64 ? __builtin_clzll((uint64_t)(divisor >> 64)) : 64 + __builtin_clzll((uint64_t)divisor);
    rest = shift ? rest << shift | low >> (128 - shift) : rest;
    low <<= shift;
    number->low = (uint128)divide_step(&rest, (uint64_t)(low >> 64), divisor << shift) << 64;
    number->low |= divide_step(&rest, (uint64_t)low, divisor << shift);
    return rest >> shift;
}

/* Ends a calculation: divides by `divisor` and rounds. `is_inexact` says that a smaller remainder went before. */
static bool round_quotient(wide number, bool is_negative, uint128 divisor, bool is_inexact, rounding mode,
                           int128 *result)
{
    uint128 rest = divisor == 1 ? 0 : wide_divide(&number, divisor);
    if (number.high || number.low >> 127)
        return false;
    if (mode == ROUND_HALF_UP)
        number.low += rest >= divisor - rest;
    else if (mode == ROUND_HALF_EVEN)
        number.low += rest > divisor - rest || (rest == divisor - rest && (is_inexact || number.low % 2));
    else if (mode == (is_negative ? ROUND_FLOOR : ROUND_CEILING))
        number.low += rest > 0 || is_inexact;
    *result = (int128)(is_negative ? -number.low : number.low);
    return decimal_fits(*result, DECIMAL_MAX_PRECISION);
}

/* Multiplies by ten to the power of `digits`, which may be negative. */
static bool shift_digits(wide number, bool is_negative, int64_t digits, rounding mode, int128 *result)
{
    /* No number here has 80 digits, so a longer shift ends the same way. */
    int32_t shift = (int32_t)MAX(MIN(digits, 80), -80);
    bool is_inexact = false;
    for (; shift < -DECIMAL_MAX_PRECISION; shift += DECIMAL_MAX_PRECISION)
        is_inexact |= wide_divide(&number, (uint128)decimal_power_of_ten(DECIMAL_MAX_PRECISION)) > 0;
    return wide_scale_up(&number, shift) &&
           round_quotient(number, is_negative, (uint128)decimal_power_of_ten(MAX(-shift, 0)), is_inexact, mode, result);
}

static wide wide_at_scale(scaled_number number, int32_t scale)
{
    wide scaled = {0, magnitude(number.unscaled)};
    wide_scale_up(&scaled, scale - number.scale);
    return scaled;
}

/* ---- Arithmetic. */

bool decimal_rescale(int128 unscaled, int32_t from_scale, int32_t to_scale, rounding mode, int128 *result)
{
    return shift_digits((wide){0, magnitude(unscaled)}, unscaled < 0, (int64_t)to_scale - from_scale, mode, result);
}

bool decimal_add(scaled_number a, scaled_number b, int32_t scale, int128 *result)
{
    int32_t common = MAX(a.scale, b.scale);
    wide x = wide_at_scale(a, common);
    wide y = wide_at_scale(b, common);
    if (x.high < y.high || (x.high == y.high && x.low < y.low))
        return decimal_add(b, a, scale, result);
    wide sum = {x.high - y.high - (x.low < y.low), x.low - y.low};
    if ((a.unscaled < 0) == (b.unscaled < 0))
        sum = (wide){x.high + y.high + (x.low + y.low < x.low), x.low + y.low};
    return shift_digits(sum, a.unscaled < 0, scale - common, ROUND_HALF_UP, result);
}

bool decimal_multiply(scaled_number a, scaled_number b, int32_t scale, int128 *result)
{
    return shift_digits(wide_product(magnitude(a.unscaled), magnitude(b.unscaled)),
                        (a.unscaled < 0) != (b.unscaled < 0), scale - a.scale - b.scale, ROUND_HALF_UP, result);
}

bool decimal_divide(scaled_number a, scaled_number b, int32_t scale, rounding mode, int128 *result)
{
    bool is_negative = (a.unscaled < 0) != (b.unscaled < 0);
    int32_t shift = scale - a.scale + b.scale;
    wide dividend = {0, magnitude(a.unscaled)};
    if (shift >= 0)
        return wide_scale_up(&dividend, shift) &&
               round_quotient(dividend, is_negative, magnitude(b.unscaled), false, mode, result);
    bool is_inexact = wide_divide(&dividend, magnitude(b.unscaled)) > 0;
    return round_quotient(dividend, is_negative, (uint128)decimal_power_of_ten(-shift), is_inexact, mode, result);
}

int128 decimal_remainder(scaled_number a, scaled_number b)
{
    int32_t common = MAX(a.scale, b.scale);
    wide dividend = wide_at_scale(a, common);
    wide divisor = wide_at_scale(b, common);
    if (divisor.high)
        return a.unscaled;
    int128 rest = (int128)wide_divide(&dividend, divisor.low);
    return a.unscaled < 0 ? -rest : rest;
}

/* ---- Text and doubles. */

static bool from_digits(const number_digits *number, int32_t precision, int32_t scale, int128 *result)
{
    int64_t kept = number->count ? number->point + scale : 0;
    if (kept > precision)
        return false;
    *result = 0;
    for (int64_t i = 0; i < kept; i++)
        *result = *result * 10 + (i < (int64_t)number->count ? number->digits[i] - '0' : 0);
    *result += kept >= 0 && kept < (int64_t)number->count && number->digits[kept] >= '5';
    *result = number->is_negative ? -*result : *result;
    return decimal_fits(*result, precision);
}

bool decimal_parse(slice text, int32_t precision, int32_t scale, int128 *result)
{
    number_digits read;
    return number_digits_parse(text, &read) && from_digits(&read, precision, scale, result);
}

bool decimal_clearly_nearest(double number, int32_t scale, int128 *result)
{
    if (scale < 0 || scale > DIGITS_IN_64_BITS)
        return false;
    /* Below 2^40, neither this product nor the digits that Java prints can be out by a thousandth. */
    double scaled = number * (double)(int64_t)decimal_power_of_ten(scale);
    if (!(fabs(scaled) < 0x1p40 && fabs(scaled - rint(scaled)) < 0.499))
        return false;
    *result = (int64_t)rint(scaled);
    return true;
}

bool decimal_from_real(double number, int32_t precision, int32_t scale, int128 *result)
{
    if (decimal_clearly_nearest(number, scale, result))
        return decimal_fits(*result, precision);
    number_digits read;
    number_digits_of_real(number, false, &read);
    return from_digits(&read, precision, scale, result);
}

double decimal_to_real(int128 unscaled, int32_t scale, bool single_precision)
{
    if (scale == 0 && unscaled == (int64_t)unscaled)
        return single_precision ? (float)(int64_t)unscaled : (double)(int64_t)unscaled;
    uint128 rest = magnitude(unscaled);
    if (!single_precision && rest >> 53 == 0 && scale >= 0 && scale <= 22)
        return (double)(int64_t)unscaled / (double)decimal_power_of_ten(scale);
    number_digits written;
    written.is_negative = unscaled < 0;
    written.count = DECIMAL_MAX_PRECISION + 1;
    written.point = (int64_t)written.count - scale;
    for (size_t i = written.count; i-- > 0; rest /= 10)
        written.digits[i] = (char)('0' + (int)(rest % 10));
    return number_digits_to_real(&written, single_precision);
}
