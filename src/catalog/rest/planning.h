/* Server-side scan planning: submitting a plan, polling for it, fetching its tasks, and cancelling it. */
#ifndef SERAC_CATALOG_REST_PLANNING_H
#define SERAC_CATALOG_REST_PLANNING_H

#include "base/json.h"
#include "catalog/catalog.h"

/* Called with each reply that is a ScanTasks object. */
typedef serac_status scan_tasks_visitor(void *argument, const json_t *tasks, serac_error *error);

/* Takes ownership of `request`, a PlanTableScanRequest, where NULL means that building it ran out of memory. `*io` is
 * the table's file_io. If the plan comes with credentials, it is released and replaced by one that has them. */
serac_status rest_plan_scan(serac_catalog *catalog, table_name name, json_t *request, scan_tasks_visitor *visit,
                            void *argument, file_io **io, serac_error *error);

#endif
