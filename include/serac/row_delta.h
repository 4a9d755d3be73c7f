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

/* A data or delete file that is already written and durable, and follows the Iceberg spec. Set `size` to sizeof the
 * struct. */
typedef struct serac_file {
    size_t size;
    serac_file_content content;
    const char *location;
    const char *format; /* "parquet" (the default), "orc", "avro" or "puffin" */
    int64_t record_count;

    /* For data files and equality deletes: one value for each field of the table's partition spec, written as a scan
     * prints it, or NULL for null. Equality deletes with no partition values apply to every partition, provided that
     * the table has ever had an unpartitioned spec. */
    const char *const *partition;
    size_t partition_count;

    /* For equality deletes: the names of the key columns, ending with NULL. */
    const char *const *equality_columns;

    /* For position deletes: the one data file that they apply to. It must be in the handle's version of the table, or
     * be added by the same delta. A deletion vector replaces that file's earlier position deletes, so it must include
     * them. */
    const char *referenced_data_file;
    int64_t content_offset; /* these two place a deletion vector in its Puffin file */
    int64_t content_size;
} serac_file;

/* Set `size` to sizeof the struct. */
typedef struct serac_row_delta {
    size_t size;
    const serac_file *const *added; /* ends with NULL; may itself be NULL */
    const char *const *removed;     /* locations of data files, ending with NULL; may itself be NULL */
    /* A filter that matches the rows which the engine read from the handle's version, or NULL if the change depends on
     * no rows. A concurrent commit to such rows is then a conflict, at the level of write.merge.isolation-level. */
    const char *read_filter;
} serac_row_delta;

/* Commits the delta as one snapshot. serac records the files without column statistics, and does not delete them even
 * if the commit fails. */
SERAC_API serac_status serac_table_commit_row_delta(serac_table *table, const serac_row_delta *delta,
                                                    const serac_write_options *options, serac_error *error);

#ifdef __cplusplus
}
#endif

#endif
