/* Loads files or a stream of rows into a table, as one snapshot. A missing namespace and table are created, the table
 * in the same commit as its rows. Columns match by name. After a failure nothing is left behind. */
#ifndef SERAC_TABLE_LOAD_LOAD_H
#define SERAC_TABLE_LOAD_LOAD_H

#include "arrow/stream.h"
#include "catalog/catalog.h"
#include "text/options.h"

typedef enum load_mode {
    LOAD_APPEND,
    LOAD_OVERWRITE,            /* replace all of the table's rows */
    LOAD_OVERWRITE_PARTITIONS, /* replace those of the partitions that the input has rows for */
} load_mode;

/* Zeroed options mean a plain append. */
typedef struct load_options {
    /* As in "month(shipped), bucket(8, id)", or NULL. It partitions a new table, and must agree with an existing one.
     */
    const char *partition_by;
    properties properties; /* set in the same commit, before the files are written */
    const char *branch;    /* NULL for main; see table/write/destination.h */
    load_mode mode;
    bool evolve;                   /* add new columns and widen types */
    const char *load_id;           /* or NULL. A load under an id that the table already has does nothing */
    const table_name *dead_letter; /* takes the bad rows; when NULL, one stops the load */
    bool is_arrow;                 /* the file is Arrow IPC, whatever it is called */
    text_options text;
} load_options;

/* A column that a load added, or whose type it widened. */
typedef struct schema_change {
    const char *path;
    const data_type *before; /* NULL when it was added */
    const data_type *after;
} schema_change;

/* The caller frees `arena`, also after a failure. */
typedef struct load_result {
    int64_t snapshot_id; /* for a repeat, that of the earlier load, or SNAPSHOT_NONE if it has expired */
    int64_t record_count;
    int64_t rejected_count;
    int64_t file_count; /* written */
    int64_t byte_count; /* written */
    bool created;
    bool is_repeat; /* the table already had the load id, so nothing was done */
    int32_t format_version;
    /* If a new table needed format version 3 without being asked for it, the reason, as in "column t is a
     * timestamp_ns". Otherwise empty. */
    short_text version_reason;
    LIST(schema_change) schema_changes; /* for a new table, its columns */
    string_list notes;                  /* on what was passed over or decided that the user may not expect */
    arena arena;
} load_result;

/* Each of `sources` is a file, a folder or a pattern, as table/load/source_files.h finds them, or "-" for standard
 * input. A file's name says whether it is text, Arrow IPC, ORC or Avro, and any other is Parquet. A pipe's first bytes
 * say what it holds. Key=value folders become columns. Progress is reported through the context. */
serac_status table_load_files(serac_catalog *catalog, table_name name, const char *const *sources, size_t source_count,
                              const load_options *options, load_result *result, serac_error *error);

/* Reads `rows` to its end, unless the load is a repeat. The stream stays the caller's. */
serac_status table_load_stream(serac_catalog *catalog, table_name name, batch_stream *rows, const load_options *options,
                               load_result *result, serac_error *error);

#endif
