/* Sums a plan of the whole table, its manifest list and its retention. */
#include "table/maintenance/health.h"

#include "base/calendar.h"
#include "metadata/table_properties.h"
#include "scan/plan.h"
#include "table/maintenance/cleanup/retention.h"

static void count_task(const scan_plan *plan, const scan_task *task, table_health *health)
{
    size_t size_class = 0;
    while (size_class + 1 < SIZE_CLASSES && task->entry.file.file_size_in_bytes >= size_class_limit(size_class))
        size_class++;
    health->files_by_size[size_class]++;
    health->files_with_deletes += task->delete_count > 0;
    health->files_with_stacked_deletes +=
        task->delete_count > 1 && plan->deletes[task->deletes[1]].file.content == CONTENT_POSITION_DELETES;
}

static serac_status measure_files(const serac_table *table, table_health *health, serac_error *error)
{
    const table_metadata *metadata = table->metadata;
    int64_t target_size;
    scan_plan plan;
    TRY(table_property_integer(&metadata->properties, PROPERTY_TARGET_FILE_SIZE_BYTES, &target_size, error));
    TRY(scan_plan_build(table->io, metadata, &(plan_options){.snapshot = metadata->current_snapshot}, &plan, error));
    health->data_files = (int64_t)plan.task_count;
    health->records = plan.counters.records;
    for (size_t i = 0; i < plan.task_count; i++) {
        const data_file *file = &plan.tasks[i].entry.file;
        health->small_files += file->file_size_in_bytes < target_size / 4 * 3;
        health->files_of_old_specs += file->spec_id != metadata->spec->id;
        count_task(&plan, &plan.tasks[i], health);
    }
    for (size_t i = 0; i < plan.delete_count; i++)
        count_add(&health->deleted_records, plan.deletes[i].file.record_count);
    health->deleted_records = MIN(health->deleted_records, health->records);
    scan_plan_free(&plan);
    return SERAC_OK;
}

static serac_status measure_metadata(arena *scratch, const serac_table *table, table_health *health, serac_error *error)
{
    const table_metadata *metadata = table->metadata;
    int64_t target_size;
    manifest_list manifests = {0};
    TRY(table_property_integer(&metadata->properties, PROPERTY_MANIFEST_TARGET_SIZE_BYTES, &target_size, error));
    TRY(manifest_list_read(scratch, table->io, metadata->current_snapshot, &manifests, error));
    int64_t bytes[2] = {0}; /* of the default spec, by content */
    for (size_t i = 0; i < manifests.count; i++) {
        const manifest_file *manifest = &manifests.items[i];
        if (manifest->partition_spec_id == metadata->spec->id)
            count_add(&bytes[manifest->content], manifest->manifest_length);
        else
            health->manifests_needed++;
    }
    for (size_t i = 0; i < COUNT_OF(bytes); i++) {
        count_add(&health->manifest_bytes, bytes[i]);
        health->manifests_needed += bytes[i] > 0 ? (bytes[i] - 1) / MAX(target_size, 1) + 1 : 0;
    }
    health->manifests = (int64_t)manifests.count;
    health->manifests_needed = MIN(health->manifests_needed, health->manifests);

    retention decision;
    TRY(retention_decide(scratch, metadata, &(retention_policy){.ages_from_replacement = true}, clock_now_ms(),
                         &decision, error));
    health->snapshots = (int64_t)metadata->snapshots.count;
    health->expirable_snapshots = (int64_t)decision.expired.count;
    return SERAC_OK;
}

serac_status table_health_measure(const serac_table *table, table_health *health, serac_error *error)
{
    *health = (table_health){0};
    TRY(measure_files(table, health, error));
    arena scratch = {0};
    serac_status status = measure_metadata(&scratch, table, health, error);
    arena_free(&scratch);
    return status;
}
