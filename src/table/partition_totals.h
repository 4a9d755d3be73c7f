/* The files and rows of each partition of a snapshot, summed from its manifests. */
#ifndef SERAC_TABLE_PARTITION_TOTALS_H
#define SERAC_TABLE_PARTITION_TOTALS_H

#include "io/io.h"
#include "manifest/data_file.h"
#include "metadata/table_metadata.h"

typedef struct partition_totals {
    value partition;
    int32_t spec_id;    /* of the file that was added last */
    int64_t files[3];   /* by file_content */
    int64_t records[3]; /* by file_content */
    int64_t data_bytes;
    int64_t deletion_vectors;     /* which are among the position delete files */
    const snapshot *last_updated; /* NULL when every snapshot that added one of its files has expired */
} partition_totals;

typedef struct partition_report {
    const data_type *type;             /* the union of the table's specs */
    LIST(partition_totals) partitions; /* ascending, with nulls first */
} partition_report;

/* The report is in `arena` and refers to `metadata`. With `by_spec`, equal tuples of different specs stay apart, and a
 * deleted entry counts as an update, as in a partition statistics file. */
serac_status partition_report_collect(arena *arena, file_io *io, const table_metadata *metadata,
                                      const snapshot *snapshot, bool by_spec, partition_report *report,
                                      serac_error *error);

#endif
