/* Reading a table. Each function gives an Arrow stream, which the caller releases. A stream reads the version that the
 * handle showed when it was made, and may outlive the handle but not the context. */
#ifndef SERAC_SCAN_H
#define SERAC_SCAN_H

#include <stdbool.h>

#include "serac/table.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Set `size` to sizeof the struct. A member left zero takes its default, as all do when the options are NULL. */
typedef struct serac_scan_options {
    size_t size;
    /* A SQL predicate on columns and literals, such as "region = 'EU' AND day < '2024-06-01'". */
    const char *filter;
    /* Names, ending with NULL; default: every column. "address.city" gives that field as a column of its own. _file,
     * _pos, _spec_id, _partition, _deleted, _row_id and _last_updated_sequence_number may be among them. */
    const char *const *columns;
    /* A snapshot id in decimal, a branch, a tag, or a time such as "2024-06-15 12:00:00+02:00" (UTC without an offset).
     * A branch is read with the current schema, the others with their snapshot's. Default: main. */
    const char *as_of;
    uint64_t limit; /* the most rows to give, when `has_limit` is set */
    bool has_limit;
    /* Gives batches as they are decoded, which is quicker. Otherwise files, and the rows in each, keep their order. */
    bool unordered;
} serac_scan_options;

/* The rows that match, without those that were deleted. */
SERAC_API serac_status serac_table_scan(const serac_table *table, const serac_scan_options *options,
                                        struct ArrowArrayStream *rows, serac_error *error);

/* One row for each data file that the scan would read: file_path, file_format, spec_id, partition, record_count,
 * file_size_in_bytes, delete_files (how many apply) and residual (what its rows must still be tested for). */
SERAC_API serac_status serac_table_plan(const serac_table *table, const serac_scan_options *options,
                                        struct ArrowArrayStream *files, serac_error *error);

#ifdef __cplusplus
}
#endif

#endif
