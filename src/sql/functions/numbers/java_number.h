/* Numbers as Java, and so Spark, reads and writes them. */
#ifndef SERAC_SQL_FUNCTIONS_NUMBERS_JAVA_NUMBER_H
#define SERAC_SQL_FUNCTIONS_NUMBERS_JAVA_NUMBER_H

#include "arrow/value.h"

/* More digits than this cannot change which double is nearest, but for whether any of them is not zero. */
#define NUMBER_KEPT_DIGITS 780

/* The number 0.d1d2d3... times ten to the power of `point`. */
typedef struct number_digits {
    bool is_negative;
    size_t count;  /* from the first digit that is not zero */
    int64_t point; /* also how many digits stand before the decimal point */
    char digits[NUMBER_KEPT_DIGITS + 1];
} number_digits;

/* Reads digits with an optional sign, point and exponent, as BigDecimal does. */
bool number_digits_parse(slice text, number_digits *number);
/* The digits that Java 17 prints for a finite number. They read back as it, but are not always the fewest that do. */
void number_digits_of_real(double real, bool single_precision, number_digits *number);
/* The nearest float or double. */
double number_digits_to_real(const number_digits *number, bool single_precision);

/* Drops spaces and control characters from both ends. Spark's own trimming counts DEL among them, and Java's does not.
 */
slice java_trim(slice text, bool with_delete);
/* Each reads a string as CAST does, and gives false when it is malformed or, for an integer, out of range. */
bool java_parse_integer(slice text, int64_t *number);
bool java_parse_real(slice text, bool single_precision, double *number);

/* As Java casts a double to a long: towards zero, with NaN as 0 and the nearest long for what is out of range. */
int64_t java_real_to_long(double number);

/* As Double.toString() and Float.toString(): 0.001, 1.0E-4, 1.0E7, NaN. */
void java_append_real(buffer *out, double number, bool single_precision);
/* As BigDecimal.toString(), which has an exponent below 0.000001. */
void java_append_decimal(buffer *out, int128 unscaled, int32_t scale);

#endif
