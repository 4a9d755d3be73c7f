/* Dictionary-encodes a column of plain strings that has only a few distinct values, such as flags or states. */
#ifndef SERAC_ARROW_FEW_STRINGS_H
#define SERAC_ARROW_FEW_STRINGS_H

#include "arrow/vector.h"

/* Encodes a flat, non-empty column of LAYOUT_BYTES. `*encoded` is NULL if the column has too many distinct values, and
 * the work stops as soon as that shows. */
serac_status vector_encode_few_strings(const vector *column, vector **encoded, serac_error *error);

#endif
