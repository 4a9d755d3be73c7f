/* The procedures that write manifests and statistics files. */
#include "sql/procedure.h"
#include "table/maintenance/rewrite_manifests.h"
#include "table/maintenance/statistics.h"

static serac_status rewrite_manifests(sql_call *call, serac_error *error)
{
    const sql_argument *spec_id = sql_call_argument(call, "spec_id");
    const sql_argument *sort_by = sql_call_argument(call, "sort_by");
    if (sort_by->given && sort_by->strings.count == 0)
        return fail(error, SERAC_INVALID, "sort_by names no partition field");
    manifest_rewrite_options options = {spec_id->given, spec_id->number, sort_by->strings};
    manifest_rewrite_result result;
    TRY(table_rewrite_manifests(sql_call_argument(call, "table")->table, &options, &result, error));
    return SQL_CALL_ROW(call, error, VALUE_INTEGER(result.rewritten), VALUE_INTEGER(result.added));
}

static int64_t snapshot_argument(const sql_call *call)
{
    const sql_argument *id = sql_call_argument(call, "snapshot_id");
    return id->given ? id->number : SNAPSHOT_NONE;
}

static serac_status compute_table_stats(sql_call *call, serac_error *error)
{
    const sql_argument *columns = sql_call_argument(call, "columns");
    if (columns->given && columns->strings.count == 0)
        return fail(error, SERAC_INVALID, "columns names no column");
    const char *location;
    TRY(table_compute_statistics(call->statement->arena, sql_call_argument(call, "table")->table,
                                 snapshot_argument(call), &columns->strings, &location, error));
    return location ? SQL_CALL_ROW(call, error, value_from_string(location)) : SERAC_OK;
}

static serac_status compute_partition_stats(sql_call *call, serac_error *error)
{
    const char *location;
    TRY(table_compute_partition_statistics(call->statement->arena, sql_call_argument(call, "table")->table,
                                           snapshot_argument(call), &location, error));
    return location ? SQL_CALL_ROW(call, error, value_from_string(location)) : SERAC_OK;
}

const sql_procedure metadata_file_procedures[] = {
    {"rewrite_manifests",
     rewrite_manifests,
     {{"table", ARGUMENT_TABLE, true},
      {"use_caching", ARGUMENT_BOOLEAN},
      {"spec_id", ARGUMENT_INTEGER},
      {"sort_by", ARGUMENT_STRINGS}},
     {{"rewritten_manifests_count", TYPE_INT}, {"added_manifests_count", TYPE_INT}}},
    {"compute_table_stats",
     compute_table_stats,
     {{"table", ARGUMENT_TABLE, true}, {"snapshot_id", ARGUMENT_INTEGER}, {"columns", ARGUMENT_STRINGS}},
     {{"statistics_file", TYPE_STRING}}},
    {"compute_partition_stats",
     compute_partition_stats,
     {{"table", ARGUMENT_TABLE, true}, {"snapshot_id", ARGUMENT_INTEGER}},
     {{"partition_statistics_file", TYPE_STRING}}},
    {NULL},
};
