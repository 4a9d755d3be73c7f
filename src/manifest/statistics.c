/* From metrics and partition summaries to field statistics. What is missing is unknown, never zero. */
#include "manifest/statistics.h"

#include "types/partition_spec.h"
#include "types/single_value.h"

static value decode_bound(const data_type *type, slice bytes)
{
    value bound;
    return bytes.data && single_value_decode(type, bytes, &bound) ? bound : VALUE_NULL;
}

field_statistics data_file_statistics(const data_file *file, int32_t field_id, const data_type *type)
{
    const column_metrics *metrics = data_file_metrics(file, field_id);
    if (!metrics)
        return STATISTICS_UNKNOWN;
    field_statistics statistics = statistics_of_counts(metrics->value_count, metrics->null_count, metrics->nan_count);
    statistics.lower = decode_bound(type, metrics->lower_bound);
    statistics.upper = decode_bound(type, metrics->upper_bound);
    return statistics;
}

field_statistics data_file_statistics_source(void *file, const expression *predicate)
{
    return data_file_statistics(file, predicate->field_id, predicate->type);
}

typedef struct summarised {
    const manifest_file *manifest;
    const partition_spec *spec;
} summarised;

/* The spec takes a summary without bounds for all null, but some writers just leave them out. */
static field_statistics summary_statistics(void *argument, const expression *predicate)
{
    const summarised *of = argument;
    for (size_t i = 0; i < of->spec->field_count; i++) {
        if (of->spec->fields[i].field_id != predicate->field_id)
            continue;
        const field_summary *summary = &of->manifest->partitions[i];
        return (field_statistics){.may_have_nulls = summary->contains_null,
                                  .may_have_nans = summary->contains_nan != 0,
                                  .may_have_others = true,
                                  .lower = decode_bound(predicate->type, summary->lower_bound),
                                  .upper = decode_bound(predicate->type, summary->upper_bound)};
    }
    return STATISTICS_UNKNOWN;
}

verdict manifest_test(const manifest_file *manifest, const partition_spec *spec, const expression *projected)
{
    static const partition_spec no_fields = {0};
    bool has_summaries = manifest->partitions && manifest->partition_count == spec->field_count;
    return expression_test(projected, summary_statistics, &(summarised){manifest, has_summaries ? spec : &no_fields});
}
