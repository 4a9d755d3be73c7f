/* The procedures that delete files. Arguments that only tune Spark's executors are accepted and have no effect. */
#include "base/calendar.h"
#include "base/text.h"
#include "sql/procedures/procedure.h"
#include "table/maintenance/cleanup/expire.h"
#include "table/maintenance/cleanup/orphans.h"

static serac_status check_positive(const sql_call *call, const char *name, serac_error *error)
{
    const sql_argument *argument = sql_call_argument(call, name);
    if (argument->given && argument->number < 1)
        return fail(error, SERAC_INVALID, "%s must be at least 1, not %" PRId64, name, argument->number);
    return SERAC_OK;
}

static void summarize_kept(const sql_call *call, const deletion_counts *counts)
{
    if (counts->shared > 0)
        sql_summarize(call->statement,
                      "%" PRId64 " unused files were kept, since the table has another name; if that name is gone, "
                      "call take_ownership",
                      counts->shared);
    else if (counts->outside > 0)
        sql_summarize(call->statement, "%" PRId64 " unused files outside the table's locations were kept",
                      counts->outside);
}

static serac_status expire_snapshots(sql_call *call, serac_error *error)
{
    TRY(check_positive(call, "retain_last", error));
    TRY(check_positive(call, "max_concurrent_deletes", error));
    const sql_argument *older_than = sql_call_argument(call, "older_than");
    expire_options options = {
        .policy = {older_than->given, older_than->number, sql_call_argument(call, "retain_last")->number,
                   sql_call_argument(call, "snapshot_ids")->numbers},
        .clean_metadata = sql_call_argument(call, "clean_expired_metadata")->flag,
        .keep_files = sql_call_argument(call, "keep_files")->flag,
        .allow_outside = sql_call_argument(call, "allow_outside")->flag,
    };
    expire_result result;
    TRY(table_expire_snapshots(sql_call_argument(call, "table")->table, &options, &result, error));
    summarize_kept(call, &result.deleted);
    const int64_t *files = result.deleted.files;
    return SQL_CALL_ROW(call, error, VALUE_INTEGER(files[ROLE_DATA]), VALUE_INTEGER(files[ROLE_POSITION_DELETES]),
                        VALUE_INTEGER(files[ROLE_EQUALITY_DELETES]), VALUE_INTEGER(files[ROLE_MANIFEST]),
                        VALUE_INTEGER(files[ROLE_MANIFEST_LIST]), VALUE_INTEGER(files[ROLE_STATISTICS]));
}

static serac_status parse_mismatch_mode(const char *text, prefix_mismatch_mode *mode, serac_error *error)
{
    static const char *const names[] = {
        [MISMATCH_ERROR] = "ERROR", [MISMATCH_IGNORE] = "IGNORE", [MISMATCH_DELETE] = "DELETE"};
    for (*mode = MISMATCH_ERROR; *mode <= MISMATCH_DELETE; (*mode)++) {
        if (!text || text_is_word(slice_from_string(text), names[*mode]))
            return SERAC_OK;
    }
    return fail(error, SERAC_INVALID, "prefix_mismatch_mode is ERROR, IGNORE or DELETE, not %s", text);
}

static serac_status remove_orphan_files(sql_call *call, serac_error *error)
{
    TRY(check_positive(call, "max_concurrent_deletes", error));
    if (sql_call_argument(call, "file_list_view")->given)
        return fail(error, SERAC_UNSUPPORTED, "file_list_view is not supported: serac lists the location itself");
    const sql_argument *older_than = sql_call_argument(call, "older_than");
    orphan_options options = {
        .older_than_ms = older_than->given ? older_than->number : clock_now_ms() - ORPHAN_DEFAULT_AGE_MS,
        .force = sql_call_argument(call, "force")->flag,
        .location = sql_call_argument(call, "location")->text,
        .allow_outside = sql_call_argument(call, "allow_outside")->flag,
        .dry_run = sql_call_argument(call, "dry_run")->flag,
        .equal_schemes = sql_call_argument(call, "equal_schemes")->map,
        .equal_authorities = sql_call_argument(call, "equal_authorities")->map,
    };
    TRY(parse_mismatch_mode(sql_call_argument(call, "prefix_mismatch_mode")->text, &options.mismatch_mode, error));
    orphan_result result;
    TRY(table_remove_orphans(call->statement->arena, sql_call_argument(call, "table")->table, &options, &result,
                             error));
    summarize_kept(call, &result.deleted);
    for (size_t i = 0; i < result.locations.count; i++)
        TRY(SQL_CALL_ROW(call, error, value_from_string(result.locations.items[i])));
    return SERAC_OK;
}

static serac_status take_ownership(sql_call *call, serac_error *error)
{
    int64_t forgotten;
    TRY(table_take_ownership(sql_call_argument(call, "table")->table, &forgotten, error));
    return SQL_CALL_ROW(call, error, VALUE_INTEGER(forgotten));
}

const sql_procedure clean_up_procedures[] = {
    {"expire_snapshots",
     expire_snapshots,
     {{"table", ARGUMENT_TABLE, true},
      {"older_than", ARGUMENT_TIMESTAMP},
      {"retain_last", ARGUMENT_INTEGER},
      {"max_concurrent_deletes", ARGUMENT_INTEGER},
      {"stream_results", ARGUMENT_BOOLEAN},
      {"snapshot_ids", ARGUMENT_INTEGERS},
      {"clean_expired_metadata", ARGUMENT_BOOLEAN},
      {"keep_files", ARGUMENT_BOOLEAN},
      {"allow_outside", ARGUMENT_BOOLEAN}},
     {{"deleted_data_files_count", TYPE_LONG},
      {"deleted_position_delete_files_count", TYPE_LONG},
      {"deleted_equality_delete_files_count", TYPE_LONG},
      {"deleted_manifest_files_count", TYPE_LONG},
      {"deleted_manifest_lists_count", TYPE_LONG},
      {"deleted_statistics_files_count", TYPE_LONG}}},
    {"remove_orphan_files",
     remove_orphan_files,
     {{"table", ARGUMENT_TABLE, true},
      {"older_than", ARGUMENT_TIMESTAMP},
      {"location", ARGUMENT_STRING},
      {"dry_run", ARGUMENT_BOOLEAN},
      {"max_concurrent_deletes", ARGUMENT_INTEGER},
      {"file_list_view", ARGUMENT_STRING},
      {"equal_schemes", ARGUMENT_MAP},
      {"equal_authorities", ARGUMENT_MAP},
      {"prefix_mismatch_mode", ARGUMENT_STRING},
      {"prefix_listing", ARGUMENT_BOOLEAN},
      {"stream_results", ARGUMENT_BOOLEAN},
      {"force", ARGUMENT_BOOLEAN},
      {"allow_outside", ARGUMENT_BOOLEAN}},
     {{"orphan_file_location", TYPE_STRING}}},
    {"take_ownership",
     take_ownership,
     {{"table", ARGUMENT_TABLE, true}},
     {{"forgotten_registrations_count", TYPE_LONG}}},
    {NULL},
};
