/* A list of steps on one table that become one commit. Each step is applied to the result of the last. When another
 * writer commits first, the steps are validated and applied again on top of that commit, reusing their files.
 * One thread uses a transaction at a time. Most callers want table/table.h, which wraps this. */
#ifndef SERAC_COMMIT_TRANSACTION_H
#define SERAC_COMMIT_TRANSACTION_H

#include "catalog/catalog.h"
#include "commit/snapshot_change.h"

typedef struct transaction transaction;

/* A change to metadata alone: appends updates, or none, for `base`. They live in `arena`, and may refer to `argument`
 * and `base`. Requirements are derived from them. */
typedef serac_status metadata_action(void *argument, arena *arena, const table_metadata *base,
                                     metadata_changes *changes, serac_error *error);

/* Retains `base`, which may be a staged table, and `io`, through which the files of its steps are written. */
serac_status transaction_new(serac_catalog *catalog, table_name name, const loaded_table *base, file_io *io,
                             transaction **result, serac_error *error);
/* Unless it was committed, or may have been, deletes the files that it owns. Accepts NULL. */
void transaction_free(transaction *work);

/* ---- Adding steps. They wait until transaction_apply() or the commit. */

/* Gives the id that the snapshot will have. On failure, owned files are deleted. */
serac_status transaction_add_snapshot(transaction *work, const snapshot_change *change, int64_t *snapshot_id,
                                      serac_error *error);
/* `action` runs again for each attempt, so `argument` must outlive the transaction. */
serac_status transaction_add_action(transaction *work, metadata_action *action, void *argument, serac_error *error);
/* Runs `action` once, now, and keeps a copy of its updates. They conflict with another writer's to the same thing. */
serac_status transaction_add_updates(transaction *work, metadata_action *action, void *argument, serac_error *error);

/* Applies the steps that wait. One that fails is dropped with those after it, and the transaction goes on. */
serac_status transaction_apply(transaction *work, serac_error *error);

/* How many steps there are, and a way back to that many: later ones are dropped, and their files deleted. */
size_t transaction_step_count(const transaction *work);
void transaction_rewind(transaction *work, size_t step_count);

/* The table as the applied steps leave it, whose snapshots can be scanned. Valid until the next call above or below. */
const table_metadata *transaction_metadata(const transaction *work);

/* Commits the transactions of one or more tables of one catalog, all or none, and retries as the first table's
 * commit.retry.* properties say. The outcomes are those of catalog_commit(). Afterwards, they can only be freed. */
serac_status transactions_commit(transaction *const *list, size_t count, serac_error *error);

/* The version that the steps apply to and, after a commit, the version that it made. Borrowed. */
const loaded_table *transaction_base(const transaction *work);

#endif
