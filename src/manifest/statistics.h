/* What manifests record, as the statistics that filters are tested against. */
#ifndef SERAC_MANIFEST_STATISTICS_H
#define SERAC_MANIFEST_STATISTICS_H

#include "expr/statistics.h"
#include "manifest/manifest_file.h"

struct partition_spec;

/* Of one column of a file, whose type is now `type`. A bound that does not decode is unknown. */
field_statistics data_file_statistics(const data_file *file, int32_t field_id, const data_type *type);
/* The same as a statistics_source, whose argument is a const data_file. */
field_statistics data_file_statistics_source(void *file, const expression *predicate);

/* The verdict of a filter that was projected through `spec`, the manifest's own, on its partition summaries. */
verdict manifest_test(const manifest_file *manifest, const struct partition_spec *spec, const expression *projected);

#endif
