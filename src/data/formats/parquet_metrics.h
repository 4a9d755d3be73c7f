/* What a manifest records of a Parquet file, taken from its footer. */
#ifndef SERAC_DATA_FORMATS_PARQUET_METRICS_H
#define SERAC_DATA_FORMATS_PARQUET_METRICS_H

#include "manifest/data_file.h"
#include "parquet/schema.h"

/* Sets the record count, the split offsets and the metrics. Bounds are untruncated, and have the file's own types.
 * `identified` is the file's row type with field ids: its own, or those of a name mapping. */
serac_status parquet_describe(arena *arena, const parquet_footer *footer, const parquet_schema *schema,
                              const data_type *identified, data_file *file, serac_error *error);

#endif
