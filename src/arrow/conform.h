/* Fits incoming batches to the row type of a table. */
#ifndef SERAC_ARROW_CONFORM_H
#define SERAC_ARROW_CONFORM_H

#include "arrow/vector.h"

typedef struct conform_plan conform_plan;

/* Matches fields by name at any depth, as type_find_name() does. A field that `from` lacks takes its write default, or
 * null. A field that `to` lacks, and a missing required field, are errors that name the column. So is an impossible
 * cast, although for a primitive column only when a value turns up in it. Both types must outlive the plan, which is
 * immutable. */
serac_status conform_prepare(arena *arena, const data_type *from, const data_type *to, const conform_plan **plan,
                             serac_error *error);

/* A value that does not fit, or a null in a required field, is an error that names the column and the row, counting
 * the batch's first as `first_row` + 1. Dictionaries are kept where no cast is needed. */
serac_status conform_batch(const conform_plan *plan, vector *batch, uint64_t first_row, vector **result,
                           serac_error *error);

#endif
