/* The procedures that write manifests, statistics files and staged copies of metadata. */
#include "sql/procedures/procedure.h"
#include "table/maintenance/compact/rewrite_manifests.h"
#include "table/maintenance/relocate/rewrite_path.h"
#include "table/maintenance/statistics/statistics.h"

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

static serac_status rewrite_table_path(sql_call *call, serac_error *error)
{
    const sql_argument *create_file_list = sql_call_argument(call, "create_file_list");
    path_rewrite_options options = {
        .source_prefix = sql_call_argument(call, "source_prefix")->text,
        .target_prefix = sql_call_argument(call, "target_prefix")->text,
        .start_version = sql_call_argument(call, "start_version")->text,
        .end_version = sql_call_argument(call, "end_version")->text,
        .staging_location = sql_call_argument(call, "staging_location")->text,
        .skip_file_list = create_file_list->given && !create_file_list->flag,
    };
    path_rewrite_result result;
    TRY(table_rewrite_path(call->statement->arena, sql_call_argument(call, "table")->table, &options, &result, error));
    return SQL_CALL_ROW(call, error, value_from_string(result.latest_version),
                        value_from_string(result.file_list ? result.file_list : "N/A"), VALUE_INTEGER(result.manifests),
                        VALUE_INTEGER(result.delete_files));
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
    {"rewrite_table_path",
     rewrite_table_path,
     {{"table", ARGUMENT_TABLE, true},
      {"source_prefix", ARGUMENT_STRING, true},
      {"target_prefix", ARGUMENT_STRING, true},
      {"start_version", ARGUMENT_STRING},
      {"end_version", ARGUMENT_STRING},
      {"staging_location", ARGUMENT_STRING},
      {"create_file_list", ARGUMENT_BOOLEAN}},
     {{"latest_version", TYPE_STRING},
      {"file_list_location", TYPE_STRING},
      {"rewritten_manifest_file_paths_count", TYPE_INT},
      {"rewritten_delete_file_paths_count", TYPE_INT}}},
    {NULL},
};
