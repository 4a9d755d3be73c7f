/* Commits a snapshot without the files that a check found missing or listed twice. It deletes no file. */
#ifndef SERAC_TABLE_MAINTENANCE_CHECK_REPAIR_H
#define SERAC_TABLE_MAINTENANCE_CHECK_REPAIR_H

#include "table/maintenance/check/check.h"

/* What a repair would do about a problem, in words, or NULL for nothing. */
const char *repair_describe(const table_metadata *metadata, const check_problem *problem);

/* `report` is of the handle's version. If main has moved since, this is SERAC_CONFLICT. */
serac_status table_repair(serac_table *table, const check_report *report, int64_t *snapshot_id, serac_error *error);

#endif
