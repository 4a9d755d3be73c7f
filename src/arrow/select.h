/* Kernels that choose and repeat rows. Each gives a new reference, which may be to its input. */
#ifndef SERAC_ARROW_SELECT_H
#define SERAC_ARROW_SELECT_H

#include "arrow/vector.h"

/* The rows at `rows`, in that order, with repeats allowed. A NULL child stays NULL. These three keep a dictionary. */
serac_status vector_take(const vector *column, const uint32_t *rows, size_t count, vector **taken, serac_error *error);
/* The rows whose bit in `keep` is set. */
serac_status vector_filter(vector *column, const uint8_t *keep, vector **kept, serac_error *error);
serac_status vector_slice(vector *column, size_t start, size_t count, vector **part, serac_error *error);

/* The values of `count` rows, from `start`, of a vector that has a dictionary. */
serac_status vector_decode(const vector *column, size_t start, size_t count, vector **flat, serac_error *error);
/* The same rows with no dictionary at any depth. */
serac_status vector_flatten(vector *column, vector **flat, serac_error *error);
/* The rows of several vectors of one type, flat. */
serac_status vector_concat(const data_type *type, vector *const *parts, size_t count, vector **whole,
                           serac_error *error);
/* `length` copies of a value, which may be null or nested; flat. */
serac_status vector_constant(const data_type *type, value item, size_t length, vector **column, serac_error *error);

/* The field that `positions` leads to through nested structs, null wherever a struct above it is. */
serac_status vector_descend(vector *batch, const size_t *positions, size_t depth, vector **column, serac_error *error);

#endif
