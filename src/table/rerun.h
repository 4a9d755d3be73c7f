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

/* Zeroed is ready. One thread uses it. */
typedef struct rerun {
    int count;
    int64_t first_conflict_ms;
    commit_priority priority;
} rerun;

/* `*status` is the outcome of an attempt on `tables`, whose handles still show what the attempt read. The work is due
 * again after a conflict, if one of the tables has changed since, is in no transaction, and allows a retry. This then
 * waits until the caller has priority over the other writers of this machine. Otherwise the priority is released, and
 * `*status` is final. */
bool rerun_is_due(rerun *state, serac_table *const *tables, size_t count, serac_status *status, serac_error *error);

/* The same loop for work on one handle, which is refreshed between the attempts. */
typedef serac_status table_work(void *argument, serac_error *error);
serac_status table_rerun_on_conflict(serac_table *table, table_work *work, void *argument, serac_error *error);

#endif
