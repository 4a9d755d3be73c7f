/* A subset of a table's rows, given by a filter or by a set of partitions, and tests of whether a file has rows in
 * it. */
#ifndef SERAC_COMMIT_SCOPE_H
#define SERAC_COMMIT_SCOPE_H

#include "base/hash_map.h"
#include "commit/partition_types.h"
#include "expr/projection.h"
#include "manifest/manifest_file.h"

typedef struct row_scope {
    partition_types types;
    const expression *filter; /* NULL when the scope is `partitions` */
    LIST(struct spec_filter) filters;
    hash_map partitions;
    buffer key;
} row_scope;

/* The rows that a bound filter matches. Call scope_free() on this scope or the next one, even after a failure. */
row_scope scope_of_filter(arena *arena, const table_metadata *metadata, const expression *filter);
/* The partitions of the data files among `files`. */
serac_status scope_of_partitions(arena *arena, const table_metadata *metadata, const data_file_list *files,
                                 row_scope *scope, serac_error *error);
/* The rows that a dynamic overwrite with `files` replaces: their partitions, or the whole table if one of the files is
 * unpartitioned. */
serac_status scope_of_overwrite(arena *arena, const table_metadata *metadata, const data_file_list *files,
                                row_scope *scope, serac_error *error);
void scope_free(row_scope *scope);

/* Whether none, some or all of a file's rows are in the scope. For a delete file, those are the rows that it can apply
 * to. */
serac_status scope_test_file(row_scope *scope, const data_file *file, verdict *outcome, serac_error *error);
/* Whether a manifest may hold a file that has rows in the scope. */
serac_status scope_test_manifest(row_scope *scope, const manifest_file *manifest, bool *may_hold, serac_error *error);

#endif
