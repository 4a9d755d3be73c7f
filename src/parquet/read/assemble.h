/* Builds structs, lists, maps and variants from the columns under them and their levels. */
#ifndef SERAC_PARQUET_READ_ASSEMBLE_H
#define SERAC_PARQUET_READ_ASSEMBLE_H

#include "parquet/read/column_reader.h"

/* `readers` has one entry for each of the schema's columns, NULL for those that are not chosen. A field with no chosen
 * column gives NULL. */
serac_status assemble_field(const parquet_schema *schema, const parquet_node *node, column_reader *const *readers,
                            const row_selection *rows, vector **result, serac_error *error);

#endif
