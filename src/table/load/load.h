/* Loads files or a stream of rows into a table, as one snapshot. A missing namespace and table are created, the table
 * in the same commit as its rows. Columns match by name. After a failure nothing is left behind. */
#ifndef SERAC_TABLE_LOAD_LOAD_H
#define SERAC_TABLE_LOAD_LOAD_H

#include "arrow/stream.h"
#include "catalog/catalog.h"

/* Zeroed options append. */
typedef struct load_options {
    /* As in "month(shipped), bucket(8, id)", or NULL. It partitions a new table, and must agree with an existing one.
     */
    const char *partition_by;
    properties properties; /* set in the same commit, before the files are written */
    const char *branch;    /* NULL for main; see table/write/destination.h */
    bool overwrite;        /* replace all of the table's rows */
    bool evolve;           /* add new columns and widen types */
} load_options;

typedef struct load_result {
    int64_t snapshot_id;
    int64_t record_count;
    int64_t file_count; /* written */
    int64_t byte_count; /* written */
    bool created;
    bool evolved;
    int32_t format_version;
    /* When a new table got version 3 unasked, why, as in "column t is a timestamp_ns"; else empty. */
    short_text version_reason;
} load_result;

/* Each of `sources` is a file, a folder or a pattern, as table/load/source_files.h finds them. Files are Parquet unless
 * their names end in ".orc" or ".avro". Key=value folders become columns. Progress is reported through the context. */
serac_status table_load_files(serac_catalog *catalog, table_name name, const char *const *sources, size_t source_count,
                              const load_options *options, load_result *result, serac_error *error);

/* Reads `rows` to its end. The stream stays the caller's. */
serac_status table_load_stream(serac_catalog *catalog, table_name name, batch_stream *rows, const load_options *options,
                               load_result *result, serac_error *error);

#endif
