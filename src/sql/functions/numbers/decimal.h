/* Exact arithmetic on decimals, each an unscaled number and a scale. A function that gives false has met a result past
 * 38 digits, or past the precision that it was given. */
#ifndef SERAC_SQL_FUNCTIONS_NUMBERS_DECIMAL_H
#define SERAC_SQL_FUNCTIONS_NUMBERS_DECIMAL_H

#include "arrow/value.h"

#define DIGITS_IN_64_BITS 18

typedef enum rounding {
    ROUND_HALF_UP, /* halves go away from zero */
    ROUND_HALF_EVEN,
    ROUND_DOWN, /* towards zero */
    ROUND_FLOOR,
    ROUND_CEILING,
} rounding;

typedef struct scaled_number {
    int128 unscaled;
    int32_t scale;
} scaled_number;

/* Spark's type for a result that needs so many digits: past 38, the scale gives way, but not below 6. */
const data_type *decimal_result_type(arena *arena, int32_t precision, int32_t scale);

/* Either scale may be negative. */
bool decimal_rescale(int128 unscaled, int32_t from_scale, int32_t to_scale, rounding mode, int128 *result);

/* The result has `scale`. Sums and products round half up. A divisor is not zero. */
bool decimal_add(scaled_number a, scaled_number b, int32_t scale, int128 *result);
bool decimal_multiply(scaled_number a, scaled_number b, int32_t scale, int128 *result);
bool decimal_divide(scaled_number a, scaled_number b, int32_t scale, rounding mode, int128 *result);
/* With the sign of `a`, at the larger of the two scales. */
int128 decimal_remainder(scaled_number a, scaled_number b);

/* Both round half up. A double counts as the digits that Java prints for it. Malformed text gives false. */
bool decimal_parse(slice text, int32_t precision, int32_t scale, int128 *result);
bool decimal_from_real(double number, int32_t precision, int32_t scale, int128 *result);
/* A quick way to round a double, whatever the rule for halves. It gives false when it cannot be sure. */
bool decimal_clearly_nearest(double number, int32_t scale, int128 *result);
/* The nearest float or double. */
double decimal_to_real(int128 unscaled, int32_t scale, bool single_precision);

#endif
