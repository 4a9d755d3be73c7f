/* Avro records as rows: the type that a writer's schema maps to, and decoding into builders. */
#ifndef SERAC_AVRO_ROWS_H
#define SERAC_AVRO_ROWS_H

#include "arrow/builder.h"
#include "avro/datum.h"

/* How one field was written. Children are in the order of a builder's. */
typedef struct avro_column {
    const field *field;
    const avro_type *declared; /* with its union, for skipping */
    const avro_type *written;  /* without it */
    int null_branch;
    struct avro_column *children;
} avro_column;

/* Maps a record to a struct. An enum is a string. A union of more than null and one other type is refused by name. */
serac_status avro_rows_bind(arena *arena, const avro_type *record, const avro_column **row, serac_error *error);

/* Appends one datum to a builder of the column's type; false when it is malformed. `scratch` may be reset afterwards.
 */
bool avro_rows_decode(arena *scratch, cursor *in, const avro_column *column, builder *out);

#endif
