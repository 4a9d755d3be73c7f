/* The decimal digits of a float or a double, by Steele and White's method: digits are produced until those so far lie
 * within half a step of the number. Java 17 departs from the method in a few ways that show in Spark's strings, and
 * each is marked here. */
#include <math.h>

#include "sql/functions/numbers/java_number.h"

/* Room for 2^1200, least significant word first. */
typedef struct natural {
    size_t count;
    uint64_t words[20];
} natural;

static void multiply(natural *number, uint64_t factor)
{
    uint64_t carry = 0;
    for (size_t i = 0; i < number->count; i++) {
        uint128 product = (uint128)number->words[i] * factor + carry;
        number->words[i] = (uint64_t)product;
        carry = (uint64_t)(product >> 64);
    }
    if (carry)
        number->words[number->count++] = carry;
}

static natural natural_of(uint64_t start, int fives, int twos)
{
    natural number = {1, {start}};
    for (; fives > 0; fives -= 18)
        multiply(&number, (uint64_t)decimal_power_of_ten(MIN(fives, 18)) >> MIN(fives, 18));
    for (; twos > 0; twos -= 63)
        multiply(&number, UINT64_C(1) << MIN(twos, 63));
    return number;
}

/* The sign of a + b - c. Words past a number's count are zero. */
static int compare_sum(const natural *a, const natural *b, const natural *c)
{
    int128 carry = 0;
    bool is_zero = true;
    for (size_t i = 0; i < MAX(MAX(a->count, b->count), c->count); i++) {
        carry += (int128)a->words[i] + b->words[i] - c->words[i];
        is_zero &= (uint64_t)carry == 0;
        carry >>= 64;
    }
    return carry < 0 ? -1 : carry > 0 || !is_zero;
}

static const natural zero;

/* Leaves the remainder in `rest`. The quotient is a digit. */
static int divide(natural *rest, const natural *unit)
{
    int digit = 0;
    if (rest->count == 1 && unit->count == 1) {
        digit = (int)(rest->words[0] / unit->words[0]);
        rest->words[0] %= unit->words[0];
        return digit;
    }
    for (; compare_sum(rest, &zero, unit) >= 0; digit++) {
        int128 carry = 0;
        for (size_t i = 0; i < rest->count; i++) {
            carry += (int128)rest->words[i] - unit->words[i];
            rest->words[i] = (uint64_t)carry;
            carry >>= 64;
        }
    }
    return digit;
}

/* Java prints a whole number below 2^63 in full, but for the digits that a quarter of a step could change. */
static void digits_of_whole(uint64_t whole, int spare_bits, number_digits *number)
{
    int32_t dropped = spare_bits > 0 ? (int32_t)(spare_bits * 0.30103) : 0;
    uint64_t unit = (uint64_t)decimal_power_of_ten(dropped);
    whole = (whole + unit / 2) / unit;
    for (; whole % 10 == 0; whole /= 10)
        dropped++;
    for (uint64_t rest = whole; rest > 0; rest /= 10)
        number->count++;
    for (size_t i = number->count; i-- > 0; whole /= 10)
        number->digits[i] = (char)('0' + whole % 10);
    number->point = (int64_t)number->count + dropped;
}

static void round_up(number_digits *number)
{
    size_t i = number->count - 1;
    for (; i > 0 && number->digits[i] == '9'; i--)
        number->digits[i] = '0';
    number->point += number->digits[i] == '9';
    number->digits[i] = (char)(number->digits[i] == '9' ? '1' : number->digits[i] + 1);
}

static int bits_of_five_to_the(int power)
{
    return power == 0 ? 0 : power < 27 ? (int)(power * 2.321928095) + 1 : power * 3;
}

/* For the number odd * 2^twos, whose neighbours are 2^step away. It is about 10^power. */
static void digits_of_fraction(uint64_t odd, int twos, int step, int power, number_digits *number)
{
    /* The number over 10^power is rest / unit. At a power of two, Java halves the margin on both sides. */
    int margin_twos = step - 1 - (odd == 1);
    int shift = MIN(margin_twos, power);
    int up = MAX(-power, 0);
    int down = MAX(power, 0);
    natural rest = natural_of(odd, up, twos - shift);
    natural margin = natural_of(1, up, margin_twos - shift);
    natural unit = natural_of(1, down, power - shift);
    natural ten_units = unit;
    multiply(&ten_units, 10);

    /* Where these fit in 32 or 64 bits, Java uses signed integers of that width, whose sums may overflow. */
    int bits = MAX(64 - __builtin_clzll(odd) + twos - shift + bits_of_five_to_the(up),
                   power - shift + 1 + bits_of_five_to_the(down + 1));
    uint64_t sign_bit = bits < 32 ? UINT64_C(1) << 31 : bits < 64 ? UINT64_C(1) << 63 : 0;

    bool is_near_below = false;
    bool is_near_above = false;
    number->point = power + 1;
    for (bool is_first = true; !is_near_below && !is_near_above; is_first = false) {
        int digit = divide(&rest, &unit);
        multiply(&rest, 10);
        multiply(&margin, 10);
        if (sign_bit)
            margin = (natural){1, {margin.words[0] & (sign_bit * 2 - 1)}};
        bool overflowed = margin.words[0] & sign_bit;
        is_near_below = overflowed || compare_sum(&rest, &zero, &margin) < 0;
        is_near_above = overflowed || (!((rest.words[0] + margin.words[0]) & sign_bit) &&
                                       compare_sum(&rest, &margin, &ten_units) > 0);
        if (is_first && digit == 0 && !is_near_above)
            number->point--;
        else
            number->digits[number->count++] = (char)('0' + digit);
        /* With an exponent there are at least two digits. */
        if (is_first && (number->point < -2 || number->point > 8))
            is_near_below = is_near_above = false;
    }
    int side = is_near_below ? compare_sum(&rest, &rest, &ten_units) : 1;
    if (is_near_above && (side > 0 || (side == 0 && number->digits[number->count - 1] % 2)))
        round_up(number);
}

void number_digits_of_real(double real, bool single_precision, number_digits *number)
{
    number->is_negative = signbit(real);
    number->count = 0;
    number->point = 0;
    if (real == 0)
        return;
    int exponent;
    double fraction = 2 * frexp(fabs(real), &exponent);
    exponent--;
    int step = single_precision ? MAX(exponent - 23, -149) : MAX(exponent - 52, -1074);
    uint64_t mantissa = (uint64_t)(fraction * 0x1p52);
    int twos = exponent - 52 + __builtin_ctzll(mantissa);
    if (twos >= 0 && exponent <= 62) {
        digits_of_whole((uint64_t)fabs(real), step - 2, number);
        return;
    }
    /* A tangent to the logarithm, so never too low. */
    double power = (fraction - 1.5) * 0.289529654 + 0.176091259 + exponent * 0.301029995663981;
    digits_of_fraction(mantissa >> __builtin_ctzll(mantissa), twos, step, (int)floor(power), number);
}
