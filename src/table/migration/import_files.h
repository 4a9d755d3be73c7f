/* Describes a source's files from their footers, on every thread, and appends them to a table. */
#ifndef SERAC_TABLE_MIGRATION_IMPORT_FILES_H
#define SERAC_TABLE_MIGRATION_IMPORT_FILES_H

#include "table/migration/inventory.h"

/* Adds the name mapping and one snapshot to the transaction that is open on `table`. No file is ever deleted. */
serac_status import_files(serac_table *table, const inventory *listed, const migration_options *options,
                          bool refuse_extra_columns, migration_result *result, serac_error *error);

#endif
