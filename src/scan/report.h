/* The report of a plan, for a REST catalog that collects them. */
#ifndef SERAC_SCAN_REPORT_H
#define SERAC_SCAN_REPORT_H

#include "scan/server_plan.h"

/* Does nothing for any other catalog. The scan has a snapshot, and reads `columns`. */
void scan_report(const planned_table *table, const file_io *io, const plan_options *options, const data_type *columns,
                 const scan_plan *plan, int64_t planning_ms);

#endif
