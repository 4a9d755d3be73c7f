/* Converts the statistics that a writer collected for a column into a manifest's metrics. */
#ifndef SERAC_DATA_FORMATS_SUMMARY_METRICS_H
#define SERAC_DATA_FORMATS_SUMMARY_METRICS_H

#include "arrow/column_summary.h"
#include "manifest/data_file.h"

typedef LIST(column_metrics) column_metrics_list;

/* Adds the metrics of a primitive column that is not inside a list or map. `size` may be MANIFEST_NULL. Bounds are not
 * truncated. */
serac_status metrics_add_summary(arena *arena, column_metrics_list *metrics, const field *column,
                                 const column_summary *summary, int64_t row_count, int64_t size, serac_error *error);

#endif
