/* Rewrites the current snapshot's manifests into few, with their entries in the order of their partitions. */
#ifndef SERAC_TABLE_MAINTENANCE_COMPACT_REWRITE_MANIFESTS_H
#define SERAC_TABLE_MAINTENANCE_COMPACT_REWRITE_MANIFESTS_H

#include "table/table.h"

typedef struct manifest_rewrite_options {
    bool has_spec_id; /* otherwise the manifests of the default spec are rewritten */
    int64_t spec_id;
    string_list sort_by; /* names of partition fields; none for all, in the spec's order */
} manifest_rewrite_options;

typedef struct manifest_rewrite_result {
    int64_t rewritten;
    int64_t added;
} manifest_rewrite_result;

/* Commits nothing if there is at most one data manifest and one delete manifest, and neither is too large. */
serac_status table_rewrite_manifests(serac_table *table, const manifest_rewrite_options *options,
                                     manifest_rewrite_result *result, serac_error *error);

#endif
