/* A data file as the cells of a row of `files` or `entries`. */
#ifndef SERAC_TABLE_METADATA_TABLES_FILE_VALUES_H
#define SERAC_TABLE_METADATA_TABLES_FILE_VALUES_H

#include "manifest/data_file.h"
#include "metadata/table_metadata.h"

#define FILE_CELLS_MAX 21

/* The primitive columns of a schema, sorted by their dotted names, as `readable_metrics` lists them. */
typedef LIST(const schema_column *) readable_columns;

serac_status readable_columns_of(arena *arena, const schema *schema, readable_columns *columns, serac_error *error);
/* NULL when memory ran out. */
const data_type *readable_metrics_type(arena *arena, const readable_columns *columns);

/* Each gives false when memory ran out, and refers to `file` and `arena`. */
bool readable_metrics_value(arena *arena, const readable_columns *columns, const data_file *file, value *metrics);
/* One cell for each field of data_file_type(), and their number. `partition_type` is the union of the table's specs. */
bool data_file_cells(arena *arena, const table_metadata *metadata, const data_type *partition_type,
                     const data_file *file, value cells[FILE_CELLS_MAX], size_t *count);

#endif
