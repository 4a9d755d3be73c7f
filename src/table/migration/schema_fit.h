/* Checks whether a table can read a file that was not written for it, and finds the file's names for its columns. */
#ifndef SERAC_TABLE_MIGRATION_SCHEMA_FIT_H
#define SERAC_TABLE_MIGRATION_SCHEMA_FIT_H

#include "manifest/data_file.h"
#include "metadata/table_metadata.h"

typedef struct schema_fit {
    arena *arena;
    const table_metadata *table;
    const partition_spec *spec; /* its sources need not be in the files */
    bool refuse_extra_columns;  /* otherwise they are left unread, as Hive leaves dropped ones */
    name_mapping *mapping;      /* complete for the table's schema. It learns the files' spellings */
} schema_fit;

/* Matches a file's columns to the table's, by name in any letter case, and checks their types. Gives the file's type
 * with the table's ids, in the arena. */
serac_status schema_fit_file(schema_fit *fit, file_format format, const data_type *stored, const data_type **identified,
                             serac_error *error);

#endif
