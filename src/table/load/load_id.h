/* Load ids, which make a repeated load commit only once. An id is stored in the summary of its snapshot. Since
 * snapshots expire, a table property also holds hashes of the most recent ids. */
#ifndef SERAC_TABLE_LOAD_LOAD_ID_H
#define SERAC_TABLE_LOAD_LOAD_ID_H

#include "commit/transaction.h"

#define LOAD_ID_SUMMARY_KEY "serac.load-id"

/* Whether the branch (NULL for main) has the load. One that was rolled back does not count. `*snapshot_id` is the
 * load's, or SNAPSHOT_NONE. */
bool load_id_find(const table_metadata *table, const char *branch, const char *id, int64_t *snapshot_id);

typedef struct load_id_claim {
    const char *id;
    const char *branch;
    bool is_taken;       /* set when another commit has the id */
    int64_t snapshot_id; /* of that commit */
} load_id_claim;

/* An action that records the id, and fails the commit if it is taken. It must come before the load's snapshot. */
metadata_action load_id_action;

#endif
