/* The tables that describe a table, such as `history` and `files`, with the columns that Spark gives them. */
#ifndef SERAC_TABLE_METADATA_TABLES_METADATA_TABLE_H
#define SERAC_TABLE_METADATA_TABLES_METADATA_TABLE_H

#include "arrow/stream.h"
#include "io/io.h"
#include "metadata/table_metadata.h"

struct metadata_rows;

typedef struct metadata_table {
    const char *name;
    bool of_snapshot; /* it describes one snapshot; otherwise time travel does not change it */

    /* The rest is private to table/metadata_tables. */
    serac_status (*type)(arena *arena, const struct metadata_table *kind, const table_metadata *metadata,
                         const data_type **type, serac_error *error);
    serac_status (*fill)(struct metadata_rows *rows, serac_error *error);
    unsigned variant;
} metadata_table;

/* By name, in any case; NULL when there is none. */
const metadata_table *metadata_table_find(const char *name);
/* The name that `name` most likely misspells, or NULL. */
const char *metadata_table_nearest(const char *name);

/* The struct of its rows, in `arena`. It may refer to `metadata`. */
serac_status metadata_table_type(arena *arena, const metadata_table *kind, const table_metadata *metadata,
                                 const data_type **type, serac_error *error);

/* Opens the rows as of `snapshot`, which is one of the metadata's, or NULL for a table that has none. The stream
 * retains `io` and `metadata`, and reads manifests as it goes. */
serac_status metadata_table_open(const metadata_table *kind, file_io *io, const table_metadata *metadata,
                                 const snapshot *snapshot, batch_stream **stream, serac_error *error);

#endif
