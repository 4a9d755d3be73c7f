/* Types, batches and streams in through Arrow's C interfaces. Each Arrow type becomes the narrowest Iceberg type that
 * holds it, or is refused by name. Rows are validated and copied into vectors' own layout. */
#ifndef SERAC_ARROW_IMPORT_H
#define SERAC_ARROW_IMPORT_H

#include "arrow/stream.h"
#include "serac/arrow.h"

serac_status arrow_import_type(arena *arena, const struct ArrowSchema *schema, const data_type **type,
                               serac_error *error);
/* All rows of `array`, flat. `type` is what arrow_import_type() gave for `schema`. The array stays the caller's. */
serac_status arrow_import_vector(const struct ArrowSchema *schema, const data_type *type,
                                 const struct ArrowArray *array, vector **column, serac_error *error);
/* The batch that starts at `*next_row` of a validated view of rows, which it moves past them. */
struct ArrowArrayView;
serac_status arrow_import_next_batch(const struct ArrowSchema *schema, const struct ArrowArrayView *view,
                                     const data_type *type, size_t *next_row, vector **batch, serac_error *error);
/* Takes ownership of `source`, even on failure. Long arrays are cut into batches. */
serac_status arrow_import_stream(struct ArrowArrayStream *source, batch_stream **stream, serac_error *error);

#endif
