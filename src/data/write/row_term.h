/* A partition field or a sort field, bound to the columns of the batches being written. */
#ifndef SERAC_DATA_WRITE_ROW_TERM_H
#define SERAC_DATA_WRITE_ROW_TERM_H

#include "arrow/vector.h"
#include "types/schema.h"
#include "types/transform.h"

typedef struct row_term {
    transform transform;
    const schema_column *source; /* NULL for the void transform */
} row_term;

/* Refuses a source that `rows` lacks or that the transform cannot take. */
serac_status row_term_bind(const schema *rows, int32_t source_id, transform function, row_term *bound,
                           serac_error *error);

/* The transformed column, which may have a dictionary. The caller releases it. */
serac_status row_term_evaluate(const row_term *bound, vector *batch, vector **column, serac_error *error);

#endif
