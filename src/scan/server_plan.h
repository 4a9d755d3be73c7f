/* A plan that a REST catalog makes, for a table whose `scan-planning-mode` is `server`. */
#ifndef SERAC_SCAN_SERVER_PLAN_H
#define SERAC_SCAN_SERVER_PLAN_H

#include "catalog/catalog.h"
#include "scan/plan.h"

typedef struct planned_table {
    serac_catalog *catalog;
    table_name name;
    const table_metadata *metadata;
    const schema *schema; /* that its rows are read with */
} planned_table;

/* As scan_plan_build(), for a snapshot that the server knows. `*io` is as in rest_plan_scan().
 *
 * The protocol has no sequence numbers, so the plan serves only for reading: a task's is MANIFEST_NULL, and exactly the
 * deletes that it lists apply to it. No file has metrics, and nothing is counted as skipped. */
serac_status server_plan_build(const planned_table *table, const plan_options *options, file_io **io, scan_plan *plan,
                               serac_error *error);

#endif
