/* Branches and tags, and moving them between snapshots. Each call is one change, as table/table.h describes. */
#ifndef SERAC_TABLE_REFS_H
#define SERAC_TABLE_REFS_H

#include "table/table.h"

typedef enum ref_mode {
    REF_CREATE,
    REF_CREATE_IF_NOT_EXISTS,
    REF_REPLACE, /* retention that is left unset stays as it was */
    REF_CREATE_OR_REPLACE,
} ref_mode;

/* A snapshot id of SNAPSHOT_NONE means the head of main. Creating a branch on a table without snapshots first makes an
 * empty snapshot. */
serac_status table_set_ref(serac_table *table, const snapshot_ref *ref, ref_mode mode, serac_error *error);
serac_status table_drop_ref(serac_table *table, const char *name, bool is_tag, bool if_exists, serac_error *error);

/* The head of a branch before and after. Either may be SNAPSHOT_NONE. */
typedef struct head_move {
    int64_t from;
    int64_t to;
} head_move;

/* Moves main back to one of its ancestors, or to the newest that is older than a time. */
serac_status table_rollback_to_snapshot(serac_table *table, int64_t snapshot_id, head_move *move, serac_error *error);
serac_status table_rollback_to_time(serac_table *table, int64_t timestamp_ms, head_move *move, serac_error *error);
/* Moves main to any snapshot. */
serac_status table_set_current_snapshot(serac_table *table, int64_t snapshot_id, head_move *move, serac_error *error);
/* Moves main to a snapshot whose parent is main's head. If main's head is any other snapshot, this is
 * SERAC_CONFLICT. */
serac_status table_advance_to_child(serac_table *table, int64_t snapshot_id, head_move *move, serac_error *error);
/* Moves `branch`, which is created if need be, to the ref `to`, of which it must be an ancestor. */
serac_status table_fast_forward(serac_table *table, const char *branch, const char *to, head_move *move,
                                serac_error *error);

/* Brings an append or a dynamic overwrite onto main, or any snapshot whose parent is main's head. */
serac_status table_cherry_pick(serac_table *table, int64_t snapshot_id, head_move *move, serac_error *error);
/* Finds the one snapshot that was staged under a write-audit-publish id. */
serac_status table_find_staged(const serac_table *table, const char *wap_id, int64_t *snapshot_id, serac_error *error);

#endif
