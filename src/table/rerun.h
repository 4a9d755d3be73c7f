/* Doing work again, on the table's new state, after it lost a conflict to another writer.
 *
 *     rerun again = {0};
 *     do
 *         status = work(...);
 *     while (rerun_is_due(&again, &table, 1, &status, error));
 */
#ifndef SERAC_TABLE_RERUN_H
#define SERAC_TABLE_RERUN_H

#include "catalog/lock.h"
#include "table/table.h"

/* A zeroed struct is ready to use. One thread uses it. */
typedef struct rerun {
    int count;
    int64_t first_conflict_ms;
    commit_priority priority;
} rerun;

/* Call this after each attempt, with its outcome in `*status`, while the handles in `tables` still hold the versions
 * that the attempt read. It returns true after a conflict, if one of the tables has changed since, is not in a
 * transaction, and allows a retry. Before returning true, it waits until the caller has priority over this machine's
 * other writers (catalog/lock.h). Otherwise it releases the priority, and `*status` is final. */
bool rerun_is_due(rerun *state, serac_table *const *tables, size_t count, serac_status *status, serac_error *error);

/* The same loop for work on one handle, which is refreshed between the attempts. */
typedef serac_status table_work(void *argument, serac_error *error);
serac_status table_rerun_on_conflict(serac_table *table, table_work *work, void *argument, serac_error *error);

#endif
