/* From the physical and logical type of a Parquet column to an Iceberg type. */
#ifndef SERAC_PARQUET_COLUMN_TYPE_H
#define SERAC_PARQUET_COLUMN_TYPE_H

#include "parquet/schema.h"

/* Sets the `type`, `conversion`, `width` and `unsupported` of a column from its `element`. */
serac_status parquet_column_resolve_type(arena *arena, parquet_column *column, serac_error *error);

#endif
