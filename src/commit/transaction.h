/* A list of steps on one table that become one commit. Each step is applied to the result of the one before. When
 * another writer commits first, the steps are validated and applied again on top of that commit, reusing their files.
 * One thread uses a transaction at a time. Most callers want table/table.h, which wraps this. */
#ifndef SERAC_COMMIT_TRANSACTION_H
#define SERAC_COMMIT_TRANSACTION_H

#include "catalog/catalog.h"
#include "commit/snapshot_change.h"

typedef struct transaction transaction;

/* A change to metadata only. It appends any updates that `base` needs. The updates are allocated in `arena`, and may
 * refer to `argument` and `base`. The requirements are derived from them. */
typedef serac_status metadata_action(void *argument, arena *arena, const table_metadata *base,
                                     metadata_changes *changes, serac_error *error);

/* Retains `base`, which may be a staged table, and `io`, through which the files of its steps are written. */
serac_status transaction_new(serac_catalog *catalog, table_name name, const loaded_table *base, file_io *io,
                             transaction **result, serac_error *error);
/* Frees the transaction. Deletes the files that it owns, unless it was committed or may have been. Accepts NULL. */
void transaction_free(transaction *work);

/* ---- Adding steps. They wait until transaction_apply() or the commit. */

/* Gives the id that the snapshot will have. On failure, owned files are deleted. */
serac_status transaction_add_snapshot(transaction *work, const snapshot_change *change, int64_t *snapshot_id,
                                      serac_error *error);
/* `action` runs again for each attempt, so `argument` must outlive the transaction. */
serac_status transaction_add_action(transaction *work, metadata_action *action, void *argument, serac_error *error);
/* Runs `action` once, now, and keeps a copy of its updates. It is a conflict if another writer changes the same
 * thing. */
serac_status transaction_add_updates(transaction *work, metadata_action *action, void *argument, serac_error *error);

/* Applies the pending steps. If one fails, it and the later ones are dropped, and the transaction stays usable. */
serac_status transaction_apply(transaction *work, serac_error *error);

/* Savepoints: the current number of steps, and a rollback to such a number, which drops the later steps and deletes
 * their files. */
size_t transaction_step_count(const transaction *work);
void transaction_rewind(transaction *work, size_t step_count);

/* The table's metadata after the applied steps. Its snapshots can be scanned. It is valid until the next call that
 * changes the transaction. */
const table_metadata *transaction_metadata(const transaction *work);

/* Commits the transactions of one or more tables of one catalog, all or none, and retries as the first table's
 * commit.retry.* properties say. The outcomes are those of catalog_commit(). Afterwards the transactions can only be
 * freed. */
serac_status transactions_commit(transaction *const *list, size_t count, serac_error *error);

/* The version that the steps apply to and, after a commit, the version that it made. Borrowed. */
const loaded_table *transaction_base(const transaction *work);

#endif
