/* Reading a table while another process may be expiring its snapshots. */
#ifndef SERAC_TABLE_MAINTENANCE_CLEANUP_MOVING_TABLE_H
#define SERAC_TABLE_MAINTENANCE_CLEANUP_MOVING_TABLE_H

#include "table/table.h"

/* Works on the handle's current metadata, and starts afresh each time that it is called. */
typedef serac_status table_reading(void *argument, serac_error *error);

/* Calls `read`. When a file was missing or a commit conflicted, and the table has changed since, calls it again on the
 * new version, a limited number of times. */
serac_status read_moving_table(serac_table *table, table_reading *read, void *argument, serac_error *error);

/* Returns `status`, with one exception. If a file was missing, and a snapshot that the handle's refs point at has
 * expired since it was opened, the table is not damaged: the reader lost a race. The result is then SERAC_CONFLICT. */
serac_status blame_expiry(const serac_table *table, serac_status status, serac_error *error);

#endif
