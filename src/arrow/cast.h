/* Conversions that never lose a value: type promotion on read, and fitting rows to a table's schema on write. */
#ifndef SERAC_ARROW_CAST_H
#define SERAC_ARROW_CAST_H

#include "arrow/vector.h"

/* Whether a cast between two primitive types may be attempted. Casts exist between numbers, between dates and
 * timestamps (a timestamp without a zone counts as UTC), between byte strings, from a string to any type that
 * value_parse() reads, and from unknown to anything. */
bool cast_is_possible(const data_type *from, const data_type *to);

/* Converts one primitive. A value that would overflow or lose digits is SERAC_INVALID; only a conversion to float or
 * double from another fraction rounds. The result may refer to `item` or to `arena`. */
serac_status value_cast(arena *arena, const data_type *from, const data_type *to, value item, value *result,
                        serac_error *error);

/* Converts a primitive vector, and refuses to round. An error names the row, counting the vector's first as
 * `first_row` + 1. */
serac_status vector_cast(vector *column, const data_type *from, const data_type *to, uint64_t first_row,
                         vector **result, serac_error *error);
/* The same, for a caller who names the place: on SERAC_INVALID, `*failed_row` is the index of the value. */
serac_status vector_try_cast(vector *column, const data_type *from, const data_type *to, size_t *failed_row,
                             vector **result, serac_error *error);

#endif
