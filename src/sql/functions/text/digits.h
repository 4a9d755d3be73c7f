/* Rounding and writing the decimal digits of a number, for format_number and format_string. */
#ifndef SERAC_SQL_FUNCTIONS_TEXT_DIGITS_H
#define SERAC_SQL_FUNCTIONS_TEXT_DIGITS_H

#include "sql/functions/numbers/java_number.h"

/* Of an integer, a decimal or a finite real. A float counts as the double that it widens to. Zero has no digits. */
void digits_of_number(const data_type *type, const value *item, number_digits *number);
/* Keeps the first `kept` digits, which may be fewer than none. The rest decide by rounding half up, or to even. */
void digits_round(number_digits *number, int64_t kept, bool half_even);
/* Appends the digits from `start` up to `end`, where 0 is the first that is not zero. With a `group` above 0, commas
 * part groups of that size, counted from the end. */
void digits_write(buffer *out, const number_digits *number, int64_t start, int64_t end, int64_t group);

#endif
