/* Reading a table that others expire at the same time. */
#ifndef SERAC_TABLE_MAINTENANCE_MOVING_TABLE_H
#define SERAC_TABLE_MAINTENANCE_MOVING_TABLE_H

#include "table/table.h"

/* Works on the handle's current metadata, and starts afresh each time that it is called. */
typedef serac_status table_reading(void *argument, serac_error *error);

/* Calls `read`. When a file was missing or a commit conflicted, and the table has changed since, calls it again on the
 * new version, a limited number of times. */
serac_status read_moving_table(serac_table *table, table_reading *read, void *argument, serac_error *error);

#endif
