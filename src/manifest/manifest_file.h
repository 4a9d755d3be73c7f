/* What a manifest list records of one manifest. */
#ifndef SERAC_MANIFEST_MANIFEST_FILE_H
#define SERAC_MANIFEST_MANIFEST_FILE_H

#include "manifest/data_file.h"

/* Every commit waits for manifests and a manifest list to be written, so they use their codec's quickest level. */
#define MANIFEST_COMPRESSION_LEVEL 1

typedef enum manifest_content {
    MANIFEST_DATA = 0,
    MANIFEST_DELETES = 1,
} manifest_content;

/* The values of one partition field in a manifest. Bounds are as in column_metrics. */
typedef struct field_summary {
    bool contains_null;
    int8_t contains_nan; /* 0, 1 or MANIFEST_NULL */
    slice lower_bound;
    slice upper_bound;
} field_summary;

typedef struct manifest_file {
    const char *manifest_path;
    int64_t manifest_length;
    int32_t partition_spec_id;
    manifest_content content;
    int64_t sequence_number;     /* MANIFEST_NULL until a manifest list is written with it */
    int64_t min_sequence_number; /* likewise, when every live entry inherits its number */
    int64_t added_snapshot_id;
    /* A version 1 manifest list may lack the counts. Each is then MANIFEST_NULL, which must be treated as not zero. */
    int64_t added_files_count;
    int64_t existing_files_count;
    int64_t deleted_files_count;
    int64_t added_rows_count;
    int64_t existing_rows_count;
    int64_t deleted_rows_count;
    const field_summary *partitions; /* one for each field of the spec, or NULL when unknown */
    size_t partition_count;
    slice key_metadata;   /* `data` is NULL unless the manifest is encrypted */
    int64_t first_row_id; /* or MANIFEST_NULL */
} manifest_file;

typedef LIST(manifest_file) manifest_list;

static inline bool manifest_may_have_live_files(const manifest_file *manifest)
{
    return manifest->added_files_count != 0 || manifest->existing_files_count != 0;
}

/* Whether none of the six counts is null. */
bool manifest_has_counts(const manifest_file *manifest);
/* Sets all six counts, to 0 or to MANIFEST_NULL. */
void manifest_set_counts(manifest_file *manifest, int64_t count);
/* Adds an entry to the counts of its status. */
void manifest_count_entry(manifest_file *manifest, const manifest_entry *entry);

/* A deep copy; false when memory ran out. */
bool manifest_file_copy(arena *arena, const manifest_file *from, manifest_file *to);

#endif
