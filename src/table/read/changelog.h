/* The rows that a range of snapshots changed, as Spark's create_changelog_view gives them. */
#ifndef SERAC_TABLE_READ_CHANGELOG_H
#define SERAC_TABLE_READ_CHANGELOG_H

#include "arrow/stream.h"
#include "io/io.h"
#include "metadata/table_metadata.h"

typedef struct changelog_request {
    int64_t after_id;     /* the range starts after this snapshot, or with SNAPSHOT_NONE at the oldest */
    const snapshot *last; /* and ends with this one; NULL makes it empty */
    bool net_changes;     /* a row that was added and removed again within the range is left out */
    /* Reports a row that a snapshot removed and one that it added, if they have the same identifier columns, as the
     * before and after images of an update. */
    bool compute_updates;
    string_list identifier_columns; /* none means the schema's identifier fields */
} changelog_request;

/* The current schema's columns, then _change_type, _change_ordinal and _commit_snapshot_id. Snapshots that only replace
 * files are skipped, as are rows that a snapshot only moved. Snapshots come in order, each with its removed rows first;
 * with `net_changes` all removed rows come first. The stream retains `io` and `metadata`. */
serac_status changelog_open(file_io *io, const table_metadata *metadata, const changelog_request *request,
                            batch_stream **stream, serac_error *error);

/* Parses the start of a range like table_version_parse(), except that an id may be that of an expired snapshot. NULL,
 * or a time before the first snapshot, gives SNAPSHOT_NONE. */
serac_status changelog_parse_start(const table_metadata *metadata, const char *text, int64_t *after_id,
                                   serac_error *error);

#endif
