/* Partition transforms: their names, their types, and their results on one value or on a whole vector. */
#ifndef SERAC_TYPES_TRANSFORM_H
#define SERAC_TYPES_TRANSFORM_H

#include "arrow/value.h"
#include "arrow/vector.h"

typedef enum transform_kind {
    TRANSFORM_IDENTITY,
    TRANSFORM_BUCKET,
    TRANSFORM_TRUNCATE,
    TRANSFORM_YEAR,
    TRANSFORM_MONTH,
    TRANSFORM_DAY,
    TRANSFORM_HOUR,
    TRANSFORM_VOID,
    TRANSFORM_UNKNOWN, /* prunes nothing, and forbids writing */
} transform_kind;

typedef struct transform {
    transform_kind kind;
    int32_t parameter;        /* the number of buckets or the width, above 0 */
    const char *unknown_name; /* as the metadata spells a TRANSFORM_UNKNOWN */
} transform;

/* Reads the spec's spelling, such as "bucket[16]". A name that serac does not know is copied into `arena`. */
serac_status transform_parse(arena *arena, const char *text, transform *result, serac_error *error);
/* The spec's spelling. */
short_text transform_text(transform function);
/* The name without a parameter: "bucket". */
const char *transform_kind_name(transform_kind kind);
/* The kind that SQL calls `name`, in the singular or plural and in any case; else TRANSFORM_UNKNOWN. */
transform_kind transform_kind_from_sql(slice name);

/* Makes `function` refer to nothing outside `arena`; false when memory ran out. */
bool transform_copy(arena *arena, transform *function);

bool transform_has_parameter(transform_kind kind);
bool transform_equal(transform a, transform b);
bool transform_accepts(transform function, const data_type *source);
/* Whether a <= b implies transform(a) <= transform(b). */
bool transform_preserves_order(transform function);

/* The type of the results: date for day, and unknown for an unknown transform. `source` is NULL for a column that is
 * gone, which makes the result of identity and truncate unknown. */
const data_type *transform_result_type(transform function, const data_type *source);

/* The transform must accept `source`. Null gives null, as does an unknown transform. Bytes refer to those of `item`. */
value transform_value(transform function, const data_type *source, value item);

/* The same for every row of `column`, which may have a dictionary. The result is a new reference. It is flat, except
 * that identity gives `column` itself. */
serac_status transform_vector(transform function, const data_type *source, vector *column, vector **result,
                              serac_error *error);

/* Appends a result as Java spells it in paths and summaries: "2024-06" for a month, "null" for null. */
void transform_append_human(buffer *out, transform function, const data_type *result_type, const value *result);

#endif
