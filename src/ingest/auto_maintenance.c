#include "ingest/auto_maintenance.h"

#include <stdio.h>

#include "base/calendar.h"
#include "base/system.h"
#include "metadata/table_properties.h"
#include "table/maintenance/cleanup/expire.h"
#include "table/maintenance/compact/compact.h"

/* Files are merged in tiers, so that a row is rewritten a few times however long the ingest runs: after every TIER
 * commits their files, after every TIER of those merges their results, and so on. */
#define TIER 16
#define LARGEST_TIER_FILE ((int64_t)64 << 20)
/* Encoding row groups of this size again would halve the ingest's rate, and make them little quicker to read. */
#define ROWS_WORTH_COPYING 65536
/* An expiry reads the manifest list of every snapshot, so it waits until it can remove one for this many that stay. */
#define RETAINED_FOR_EACH_EXPIRED 4

static serac_status merge_files(serac_table *table, const char *branch, int64_t commit_count, int64_t bytes_written,
                                bool writes_deletes, serac_error *error)
{
    /* Larger than the files of this tier, and smaller than what they become. */
    int64_t small = MAX(bytes_written, 1) * 4;
    for (int64_t merges = commit_count / TIER; merges % TIER == 0 && small < LARGEST_TIER_FILE; merges /= TIER)
        small *= TIER;
    char threshold[24];
    snprintf(threshold, sizeof threshold, "%" PRId64, MIN(small, LARGEST_TIER_FILE));
    compact_options options = {.branch = branch,
                               .settings = {&(property){"min-file-size-bytes", threshold}, 1, 1},
                               .enough_rows = ROWS_WORTH_COPYING};
    compact_result result;
    TRY(table_rewrite_data_files(table, &options, &result, error));
    if (!writes_deletes || table->metadata->format_version != 2)
        return SERAC_OK;
    return table_rewrite_position_deletes(table, &(compact_options){.branch = branch}, &result, error);
}

static serac_status expire_snapshots(serac_table *table, serac_error *error)
{
    const properties *settings = &table->metadata->properties;
    bool may_delete;
    TRY(table_property_boolean(settings, PROPERTY_GC_ENABLED, &may_delete, error));
    arena scratch = {0};
    expire_options options = {.policy.ages_from_replacement = true};
    retention decision;
    serac_status status =
        retention_decide(&scratch, table->metadata, &options.policy, clock_now_ms(), &decision, error);
    arena_free(&scratch);
    TRY(status);
    if (!may_delete || decision.expired.count * RETAINED_FOR_EACH_EXPIRED < decision.retained.count)
        return SERAC_OK;
    return table_expire_snapshots(table, &options, &(expire_result){0}, error);
}

/* Each commit writes every snapshot into a new metadata file, and Iceberg's five days of them would be 86,400. */
bool auto_maintenance_set_defaults(arena *arena, properties *settings)
{
    return properties_set(arena, settings, table_property_name(PROPERTY_METADATA_DELETE_AFTER_COMMIT), "true") &&
           properties_set(arena, settings, table_property_name(PROPERTY_MAX_SNAPSHOT_AGE_MS), "3600000");
}

bool auto_maintenance_is_due(int64_t commit_count)
{
    return commit_count % TIER == 0;
}

serac_status auto_maintenance_after_commit(serac_table *table, const char *branch, int64_t commit_count,
                                           int64_t bytes_written, bool writes_deletes, serac_error *error)
{
    if (!auto_maintenance_is_due(commit_count))
        return SERAC_OK;
    serac_status status = merge_files(table, branch, commit_count, bytes_written, writes_deletes, error);
    if (status == SERAC_OK || status == SERAC_CONFLICT)
        status = expire_snapshots(table, error);
    /* A merge needs more memory than the commits after it, and the allocator would keep it all. */
    system_return_freed_memory();
    return status == SERAC_CONFLICT ? SERAC_OK : status;
}
