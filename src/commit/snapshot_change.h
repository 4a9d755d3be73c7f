/* What a writer asks of a new snapshot: the files to add and remove, and what it read in order to decide that.
 * Zero the struct and set what applies. Whoever is given one copies it. */
#ifndef SERAC_COMMIT_SNAPSHOT_CHANGE_H
#define SERAC_COMMIT_SNAPSHOT_CHANGE_H

#include "expr/expression.h"
#include "manifest/data_file.h"
#include "metadata/snapshot.h"

struct file_io;
struct manifest_file;
struct table_metadata;

/* The kind chooses the snapshot's operation and, with the isolation level, its validations. */
typedef enum change_kind {
    CHANGE_APPEND,             /* `added` data files */
    CHANGE_OVERWRITE,          /* `added` data files, in place of `removed` and of what `remove_filter` matches */
    CHANGE_REPLACE_PARTITIONS, /* `added` data files, in place of all files of their partitions */
    CHANGE_ROW_DELETE,         /* `added` delete files, and `removed` files of any content */
    CHANGE_ROW_DELTA,          /* the same with `added` data files, which may depend on the rows that were deleted */
    CHANGE_REWRITE_FILES,      /* `added` files in place of `removed`, with the same rows */
    CHANGE_REWRITE_MANIFESTS,  /* `added_manifests` in place of `removed_manifests`, with the same live entries */
} change_kind;

/* What may have been committed since `read_snapshot`. At any level, files that the change removes or deletes rows from
 * must still be there, and deletes that others added to them are never lost. */
typedef enum isolation_level {
    ISOLATION_NONE,         /* anything else: the change is made to the table as it then is */
    ISOLATION_SNAPSHOT,     /* no change to rows that `read_filter` may match */
    ISOLATION_SERIALIZABLE, /* nor new rows that it may match */
} isolation_level;

typedef struct snapshot_change {
    change_kind kind;
    const char *branch; /* NULL for main. A missing branch starts from main */
    const char *wap_id; /* when set, the snapshot is staged under this id and no branch moves */
    properties summary; /* added to the snapshot's */

    data_file_list added;
    /* NULL, or the data sequence number of each added file, where MANIFEST_NULL takes the new snapshot's. */
    const int64_t *added_sequence_numbers;
    /* Whether the added files and manifests were written for this change, and are deleted if it is not committed. */
    bool owns_added;
    /* The added data files are not in `read_snapshot`, and nobody may have added one of them since. */
    bool adds_new_paths;

    /* Only their paths, contents, offsets, specs and partitions are used. The deletion vectors and position delete
     * files that refer to a removed data file alone go with it unasked. */
    data_file_list removed;
    /* Removes every file whose rows all match. A file that may match in part is an error. */
    const expression *remove_filter;

    const struct manifest_file *added_manifests; /* their snapshot id and sequence number are set at commit */
    size_t added_manifest_count;
    string_list removed_manifests;

    isolation_level isolation;
    const snapshot *read_snapshot; /* the head of the branch that the writer read; NULL when it was empty */
    const expression
        *read_filter; /* the rows that it depends on; NULL for all, or for `remove_filter` if that is set */
    /* Optional: every data file that the filter left. Position deletes that others add to other files are then no
     * conflict. */
    string_list read_files;
    string_list referenced_files; /* data files that added position deletes refer to, unless their metrics say so */
} snapshot_change;

/* A deep copy, with its filters bound and without `read_snapshot`. It refuses a change that its kind does not allow. */
serac_status snapshot_change_copy(arena *arena, const struct table_metadata *metadata, const snapshot_change *from,
                                  snapshot_change *to, serac_error *error);

/* Whether any of the files is a data file, or is not. */
bool files_have_data(const data_file_list *files);
bool files_have_deletes(const data_file_list *files);

/* Deletes what the change owns, as far as it can. */
void snapshot_change_discard(struct file_io *io, const snapshot_change *change);

#endif
