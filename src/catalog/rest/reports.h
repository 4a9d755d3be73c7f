/* Sends a REST catalog metrics reports about scans and commits. Nothing depends on them: a report is tried once, and
 * after one fails no more are sent. */
#ifndef SERAC_CATALOG_REST_REPORTS_H
#define SERAC_CATALOG_REST_REPORTS_H

#include "base/json.h"
#include "catalog/catalog.h"

/* Whether `catalog`, which may be of any type or NULL, is to be sent reports. */
bool rest_wants_reports(const serac_catalog *catalog);

/* Adds a counter to a Metrics object, as json_put() does. Its unit follows from its name. */
void rest_report_count(json_t **metrics, const char *name, int64_t value);
/* Takes ownership of `report`, a ReportMetricsRequest without the table's name. `io` is the table's. */
void rest_report(serac_catalog *catalog, table_name name, const file_io *io, json_t *report);
/* Reports each snapshot that a successful commit added. */
void rest_report_commit(serac_catalog *catalog, const table_commit *commit);

#endif
