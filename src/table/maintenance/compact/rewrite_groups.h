/* The code that rewrites of data files and of position delete files share: Spark's options, choosing files by size, and
 * committing all groups at once or a few at a time (partial progress). */
#ifndef SERAC_TABLE_MAINTENANCE_COMPACT_REWRITE_GROUPS_H
#define SERAC_TABLE_MAINTENANCE_COMPACT_REWRITE_GROUPS_H

#include "data/read/reader.h"
#include "metadata/table_properties.h"
#include "table/maintenance/compact/compact.h"

typedef enum job_order {
    ORDER_NONE,
    ORDER_BYTES_ASCENDING,
    ORDER_BYTES_DESCENDING,
    ORDER_FILES_ASCENDING,
    ORDER_FILES_DESCENDING,
} job_order;

typedef struct rewrite_settings {
    int64_t target_size;
    int64_t min_size;
    int64_t max_size;
    int64_t min_input_files;
    int64_t max_group_size;
    int64_t max_group_files;
    int64_t max_files; /* over all groups */
    int64_t max_concurrent_groups;
    bool rewrite_all;
    job_order order;
    bool partial_progress;
    int64_t max_commits;
    int64_t max_failed_commits;
} rewrite_settings;

/* Refuses any option that is neither one of the shared ones nor among `own_keys`, and lists the valid ones. */
serac_status rewrite_settings_read(const properties *given, const char *const *own_keys, size_t own_count,
                                   const table_metadata *table, table_property target_size, rewrite_settings *settings,
                                   serac_error *error);
/* An integer option of at least `least`. */
serac_status rewrite_option_integer(const properties *given, const char *key, int64_t fallback, int64_t least,
                                    int64_t *number, serac_error *error);

/* One call of a rewrite. */
typedef struct rewrite {
    serac_table *table;
    const compact_options *options;
    compact_result *result;
    const table_metadata *metadata; /* retained, as is `io`: a commit changes the handle's */
    file_io *io;
    const snapshot *head;
    rewrite_settings settings;
    scan_plan plan;
    data_reader *reader;
    arena arena;
} rewrite;

/* Zeroes the result, and leaves the members from `head` on to the caller. */
rewrite rewrite_start(serac_table *table, const compact_options *options, compact_result *result);
void rewrite_free(rewrite *run);

typedef struct rewrite_input {
    const manifest_entry *entry;
    size_t index;    /* the caller's */
    bool forced;     /* it is rewritten whatever its size, and even alone */
    bool other_spec; /* all such files are grouped together, whatever their partitions */
} rewrite_input;

typedef LIST(rewrite_input) rewrite_input_list;

typedef struct rewrite_group {
    rewrite_input_list inputs;
    int64_t size;
} rewrite_group;

typedef LIST(rewrite_group) rewrite_group_list;

/* Packs each partition's files that are too small or too large into groups, and keeps the groups that are worth
 * rewriting. */
serac_status rewrite_groups_plan(arena *arena, const table_metadata *table, const rewrite_settings *settings,
                                 const rewrite_input_list *inputs, rewrite_group_list *groups, serac_error *error);

/* Rewrites some groups as one commit, and adds what it did to the result if that succeeds. */
typedef serac_status groups_rewriter(void *argument, const rewrite_group *groups, size_t count, serac_error *error);

/* Calls `rewriter` for each commit or, in a dry run, fills the result with estimates. */
serac_status rewrite_groups_run(const rewrite_settings *settings, const rewrite_group_list *groups, bool dry_run,
                                groups_rewriter *rewriter, void *argument, compact_result *result, serac_error *error);

/* Commits a rewrite that read `head` and whose `added` and `removed` are filled, and adds it to the result. Only
 * removed files of the kind `content` count as rewritten. The caller still owns the files. */
serac_status rewrite_commit(const rewrite *run, const snapshot *head, file_content content, snapshot_change *change,
                            serac_error *error);

/* Whether the files of a change must stay after its commit ended with `status`. */
static inline bool may_be_committed(serac_status status)
{
    return status == SERAC_OK || status == SERAC_COMMIT_UNKNOWN;
}

#endif
