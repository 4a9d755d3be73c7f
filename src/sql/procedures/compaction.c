/* Procedures that rewrite data files and delete files. */
#include "sql/condition.h"
#include "sql/procedures/procedure.h"
#include "table/maintenance/compact/compact.h"

static serac_status read_shared_arguments(sql_call *call, compact_options *options, serac_error *error)
{
    const char *where = sql_call_argument(call, "where")->text;
    options->settings = sql_call_argument(call, "options")->map;
    if (!where)
        return SERAC_OK;
    return sql_filter_from_text(call->statement, where, sql_call_argument(call, "table")->table, &options->filter,
                                error);
}

static serac_status rewrite_data_files(sql_call *call, serac_error *error)
{
    compact_options options = {.branch = sql_call_argument(call, "branch")->text,
                               .strategy = sql_call_argument(call, "strategy")->text,
                               .sort_order = sql_call_argument(call, "sort_order")->text};
    TRY(read_shared_arguments(call, &options, error));
    compact_result result;
    TRY(table_rewrite_data_files(sql_call_argument(call, "table")->table, &options, &result, error));
    return SQL_CALL_ROW(call, error, VALUE_INTEGER(result.rewritten_files), VALUE_INTEGER(result.added_files),
                        VALUE_INTEGER(result.rewritten_bytes), VALUE_INTEGER(result.failed_files),
                        VALUE_INTEGER(result.removed_delete_files));
}

static serac_status report_deletes(sql_call *call, const compact_result *result, serac_error *error)
{
    return SQL_CALL_ROW(call, error, VALUE_INTEGER(result->rewritten_files), VALUE_INTEGER(result->added_files),
                        VALUE_INTEGER(result->rewritten_bytes), VALUE_INTEGER(result->added_bytes));
}

static serac_status rewrite_position_delete_files(sql_call *call, serac_error *error)
{
    compact_options options = {0};
    TRY(read_shared_arguments(call, &options, error));
    compact_result result;
    TRY(table_rewrite_position_deletes(sql_call_argument(call, "table")->table, &options, &result, error));
    return report_deletes(call, &result, error);
}

static serac_status convert_equality_deletes(sql_call *call, serac_error *error)
{
    compact_options options = {.branch = sql_call_argument(call, "branch")->text};
    compact_result result;
    TRY(table_convert_equality_deletes(sql_call_argument(call, "table")->table, &options, &result, error));
    return report_deletes(call, &result, error);
}

const sql_procedure compaction_procedures[] = {
    {"rewrite_data_files",
     rewrite_data_files,
     {{"table", ARGUMENT_TABLE, true},
      {"strategy", ARGUMENT_STRING},
      {"sort_order", ARGUMENT_STRING},
      {"options", ARGUMENT_MAP},
      {"where", ARGUMENT_STRING},
      {"branch", ARGUMENT_STRING}},
     {{"rewritten_data_files_count", TYPE_INT},
      {"added_data_files_count", TYPE_INT},
      {"rewritten_bytes_count", TYPE_LONG},
      {"failed_data_files_count", TYPE_INT},
      {"removed_delete_files_count", TYPE_INT}}},
    {"rewrite_position_delete_files",
     rewrite_position_delete_files,
     {{"table", ARGUMENT_TABLE, true}, {"options", ARGUMENT_MAP}, {"where", ARGUMENT_STRING}},
     {{"rewritten_delete_files_count", TYPE_INT},
      {"added_delete_files_count", TYPE_INT},
      {"rewritten_bytes_count", TYPE_LONG},
      {"added_bytes_count", TYPE_LONG}}},
    {"convert_equality_deletes",
     convert_equality_deletes,
     {{"table", ARGUMENT_TABLE, true}, {"branch", ARGUMENT_STRING}},
     {{"converted_equality_delete_files_count", TYPE_INT},
      {"added_position_delete_files_count", TYPE_INT},
      {"rewritten_bytes_count", TYPE_LONG},
      {"added_bytes_count", TYPE_LONG}}},
    {NULL},
};
