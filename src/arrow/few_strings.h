/* Finds the dictionary of strings that came without one and are only a few different ones, as flags and states are. */
#ifndef SERAC_ARROW_FEW_STRINGS_H
#define SERAC_ARROW_FEW_STRINGS_H

#include "arrow/vector.h"

/* Gives a flat column of LAYOUT_BYTES, which is not empty, as codes; or NULL as soon as it shows too many values. */
serac_status vector_encode_few_strings(const vector *column, vector **encoded, serac_error *error);

#endif
