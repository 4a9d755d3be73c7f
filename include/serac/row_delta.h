/* For engines that write their own files: commits data files and delete files as one snapshot. */
#ifndef SERAC_ROW_DELTA_H
#define SERAC_ROW_DELTA_H

#include "serac/write.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum serac_file_content {
    SERAC_FILE_DATA = 0,
    SERAC_FILE_POSITION_DELETES = 1, /* a position delete file in format version 2, a deletion vector in version 3 */
    SERAC_FILE_EQUALITY_DELETES = 2,
} serac_file_content;

/* A file that is already written, durable, and as the Iceberg spec describes it. Set `size` to sizeof the struct. */
typedef struct serac_file {
    size_t size;
    serac_file_content content;
    const char *location;
    const char *format; /* "parquet" (the default), "orc", "avro" or "puffin" */
    int64_t record_count;

    /* Data and equality deletes: one value for each field of the table's partition spec, spelled as a scan prints it,
     * or NULL for null. Equality deletes without values apply to every partition, if the table ever had a spec without
     * fields. */
    const char *const *partition;
    size_t partition_count;

    /* Equality deletes: the names of the key columns, and then NULL. */
    const char *const *equality_columns;

    /* Position deletes: the one data file that they apply to, of the handle's version or of the same delta. A deletion
     * vector replaces that file's earlier position deletes, and so must include them. */
    const char *referenced_data_file;
    int64_t content_offset; /* these two place a deletion vector in its Puffin file */
    int64_t content_size;
} serac_file;

/* Set `size` to sizeof the struct. */
typedef struct serac_row_delta {
    size_t size;
    const serac_file *const *added; /* and then NULL; may be NULL */
    const char *const *removed;     /* locations of data files, and then NULL; may be NULL */
    /* The rows that the engine read from the handle's version, as a filter, or NULL if it depends on none. A later
     * commit to such rows is then a conflict, at the level of write.merge.isolation-level. */
    const char *read_filter;
} serac_row_delta;

/* The files are never deleted, whatever the outcome. They are recorded without column statistics. */
SERAC_API serac_status serac_table_commit_row_delta(serac_table *table, const serac_row_delta *delta,
                                                    const serac_write_options *options, serac_error *error);

#ifdef __cplusplus
}
#endif

#endif
