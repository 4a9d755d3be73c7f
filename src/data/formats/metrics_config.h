/* Which metrics a table keeps of each column: the write.metadata.metrics.* properties. */
#ifndef SERAC_DATA_FORMATS_METRICS_CONFIG_H
#define SERAC_DATA_FORMATS_METRICS_CONFIG_H

#include "manifest/data_file.h"
#include "metadata/table_metadata.h"

typedef enum metrics_level {
    METRICS_NONE,
    METRICS_COUNTS,
    METRICS_BOUNDS,
} metrics_level;

typedef struct metrics_mode {
    metrics_level level;
    size_t length; /* that bounds of strings and binaries are cut to; SIZE_MAX for "full" */
} metrics_mode;

/* A zeroed config keeps every metric, as position delete files must. */
typedef struct metrics_config {
    const schema *schema;
    metrics_mode *modes; /* one for each of the schema's columns */
} metrics_config;

serac_status metrics_config_of_table(arena *arena, const table_metadata *table, metrics_config *config,
                                     serac_error *error);

/* Reduces a file's full metrics to those that the table keeps, and truncates their bounds. Columns outside the schema,
 * such as _row_id, keep all of theirs. */
serac_status metrics_config_apply(const metrics_config *config, arena *arena, data_file *file, serac_error *error);

#endif
