/* Types, batches and streams out through Arrow's C interfaces. Buffers are shared, not copied.
 *
 * Field ids and docs travel as the metadata "PARQUET:field_id" and "doc". uuid, variant, geometry and geography are the
 * extension types "arrow.uuid", "arrow.parquet.variant" and "geoarrow.wkb". */
#ifndef SERAC_ARROW_EXPORT_H
#define SERAC_ARROW_EXPORT_H

#include "arrow/stream.h"
#include "serac/arrow.h"

serac_status arrow_export_type(const data_type *type, struct ArrowSchema *schema, serac_error *error);
/* Any vector, flattened first. The array holds its own reference. */
serac_status arrow_export_vector(vector *column, struct ArrowArray *array, serac_error *error);
/* Takes ownership of `stream`, even on failure. */
serac_status arrow_export_stream(batch_stream *stream, struct ArrowArrayStream *exported, serac_error *error);
/* Undoes arrow_export_stream(), for a caller in this library that got `exported` from a public function and wants its
 * batches without the copy that an import makes. */
batch_stream *arrow_unexport_stream(struct ArrowArrayStream *exported);

/* SQL's tinyint and smallint are held as ints, and leave in 1 and 2 bytes. This is 0 for any other type. */
static inline size_t arrow_narrow_width(const data_type *type)
{
    return type->refinement == REFINED_TINYINT ? 1 : type->refinement == REFINED_SMALLINT ? 2 : 0;
}

/* Copies the values of such a flat column. */
void arrow_narrow(const vector *column, size_t width, void *out);

#endif
