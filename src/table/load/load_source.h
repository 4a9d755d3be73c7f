/* The rows of a load, as load.c sees them: from a stream, or from files that are read on every thread. */
#ifndef SERAC_TABLE_LOAD_LOAD_SOURCE_H
#define SERAC_TABLE_LOAD_LOAD_SOURCE_H

#include "data/write/writer.h"
#include "table/load/load.h"

typedef struct source_type {
    const data_type *type;
    const char *origin; /* the first file that has it, for errors; or NULL */
} source_type;

typedef struct load_source {
    /* One or more. A new table takes the first. */
    const source_type *types;
    size_t type_count;
    /* Gives the writer every row, fitted to `row_type`. */
    serac_status (*write)(void *argument, const data_type *row_type, data_writer *writer, serac_error *error);
    void *argument;
} load_source;

serac_status table_load_source(serac_catalog *catalog, table_name name, const load_source *source,
                               const load_options *options, load_result *result, serac_error *error);

#endif
