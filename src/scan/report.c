#include "scan/report.h"

#include "catalog/rest/reports.h"
#include "expr/json.h"

/* Reports end up in logs, where the values that users search for do not belong. Takes over `filter`. */
static json_t *without_values(json_t *filter)
{
    static const char *const operands[] = {"left", "right", "child"};
    for (size_t i = 0; i < COUNT_OF(operands); i++) {
        if (json_object_get(filter, operands[i]))
            json_put(&filter, operands[i], without_values(json_incref(json_object_get(filter, operands[i]))));
    }
    if (json_object_get(filter, "value"))
        json_put(&filter, "value", json_string("(hidden)"));
    if (json_object_get(filter, "values"))
        json_put(&filter, "values", json_pack("[s]", "(hidden)"));
    return filter;
}

static json_t *metrics_of(const scan_plan *plan, int64_t planning_ms)
{
    const plan_counters *counted = &plan->counters;
    json_t *metrics = json_pack("{s{ss si sI}}", "total-planning-duration", "time-unit", "milliseconds", "count", 1,
                                "total-duration", (json_int_t)planning_ms);
    rest_report_count(&metrics, "result-data-files", (int64_t)plan->task_count);
    rest_report_count(&metrics, "result-delete-files", counted->delete_files);
    rest_report_count(&metrics, "total-file-size-in-bytes", counted->bytes);
    rest_report_count(&metrics, "total-data-manifests", counted->manifests);
    rest_report_count(&metrics, "skipped-data-manifests", counted->manifests_skipped);
    rest_report_count(&metrics, "scanned-data-manifests", counted->manifests - counted->manifests_skipped);
    rest_report_count(&metrics, "skipped-data-files",
                      counted->files_skipped_by_partition + counted->files_skipped_by_statistics);
    return metrics;
}

void scan_report(const planned_table *table, const file_io *io, const plan_options *options, const data_type *columns,
                 const scan_plan *plan, int64_t planning_ms)
{
    if (!rest_wants_reports(table->catalog))
        return;
    json_t *ids = json_array();
    json_t *names = json_array();
    for (size_t i = 0; i < columns->field_count; i++) {
        json_push(&ids, json_integer(columns->fields[i].id));
        json_push(&names, json_string(columns->fields[i].name));
    }
    json_t *report = json_pack("{ss sI si}", "report-type", "scan-report", "snapshot-id",
                               (json_int_t)options->snapshot->id, "schema-id", table->schema->id);
    json_put(&report, "filter", without_values(expression_to_json(options->filter)));
    json_put(&report, "projected-field-ids", ids);
    json_put(&report, "projected-field-names", names);
    json_put(&report, "metrics", metrics_of(plan, planning_ms));
    rest_report(table->catalog, table->name, io, report);
}
