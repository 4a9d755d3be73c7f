/* One scalar: a literal, a bound, a partition value, a default. A value does not know its type, and owns no memory. */
#ifndef SERAC_ARROW_VALUE_H
#define SERAC_ARROW_VALUE_H

#include "arrow/data_type.h"

/* Aligned as a 64-bit number, which is all that Arrow promises of a buffer. */
__extension__ typedef __int128 int128 __attribute__((aligned(8)));
__extension__ typedef unsigned __int128 uint128 __attribute__((aligned(8)));

typedef struct value {
    bool is_null;
    union {
        int64_t integer; /* boolean (0 or 1), int, long, date, time and timestamps */
        double real;     /* float and double */
        int128 decimal;  /* unscaled */
        slice bytes;     /* string, uuid, fixed, binary, geometry and geography */
        struct {
            /* A struct's fields; a list's elements; a map's keys and values in turn; a variant's metadata and value. */
            const struct value *items;
            size_t count;
        } nested;
    };
} value;

#define VALUE_NULL ((value){.is_null = true})
#define VALUE_INTEGER(number) ((value){.integer = (number)})
#define VALUE_REAL(number) ((value){.real = (number)})
#define VALUE_DECIMAL(unscaled) ((value){.decimal = (unscaled)})
#define VALUE_BYTES(view) ((value){.bytes = (view)})
#define VALUE_NESTED(values, number) ((value){.nested = {(values), (number)}})

/* A string, or null for NULL. */
static inline value value_from_string(const char *text)
{
    return text ? VALUE_BYTES(slice_from_string(text)) : VALUE_NULL;
}

/* The type of item `index` of a nested value or a variant. */
const data_type *value_item_type(const data_type *type, size_t index);

/* The total order of bounds and sorting: null first, -0.0 before 0.0, NaN last, bytes unsigned. */
int value_compare(const data_type *type, const value *a, const value *b);
/* A deep copy; false when memory ran out. */
bool value_copy(arena *arena, const data_type *type, const value *from, value *to);
/* Appends bytes that are equal for two values of a type exactly when value_compare() finds them equal, and that a type
 * promotion does not change. Several in a row make a hash map's key. */
void value_append_key(buffer *out, const data_type *type, const value *item);

/* 10 to the power of 0 to 38. */
int128 decimal_power_of_ten(int32_t exponent);
bool decimal_fits(int128 unscaled, int32_t precision);
/* Big-endian two's complement. Reading gives false for no bytes or a number past 128 bits. Writing fills all 16 bytes
 * and gives the shortest tail of them that holds the number. */
bool decimal_from_bytes(slice bytes, int128 *unscaled);
slice decimal_to_bytes(int128 unscaled, uint8_t bytes[16]);
/* The fewest bytes that hold every number of `precision` digits. */
int32_t decimal_byte_width(int32_t precision);

#endif
