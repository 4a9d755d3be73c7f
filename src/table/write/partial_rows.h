/* An upsert whose input has only some of the table's columns. An updated row keeps the values of the other columns. */
#ifndef SERAC_TABLE_WRITE_PARTIAL_ROWS_H
#define SERAC_TABLE_WRITE_PARTIAL_ROWS_H

#include "arrow/vector.h"
#include "expr/expression.h"
#include "types/schema.h"

typedef struct partial_rows {
    field_id_list kept;    /* the columns that the rows lack; none when they are whole */
    const data_type *type; /* to fit the rows to: the table's, in which those columns may be null */
    const char *needed;    /* one of those that a new row cannot do without, or NULL */
} partial_rows;

/* Refuses rows with a struct that lacks some of its fields. */
serac_status partial_rows_prepare(arena *arena, const data_type *given, const data_type *table, partial_rows *partial,
                                  serac_error *error);

bool partial_rows_lack(const partial_rows *partial, const schema_column *column);

/* Returns an updated row for each row of `old`. It is the row of `given` that `sources` points to, with the old row's
 * values in the columns that `given` lacks. */
serac_status partial_rows_update(const partial_rows *partial, const vector *given, const uint32_t *sources,
                                 const vector *old, const data_type *old_type, vector **updated, serac_error *error);

/* Fails if such rows cannot be inserted, because the table requires a column that they lack. */
serac_status partial_rows_check_insert(const partial_rows *partial, serac_error *error);

#endif
