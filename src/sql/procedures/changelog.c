/* The procedure create_changelog_view. */
#include "sql/changes.h"
#include "sql/procedures/procedure.h"
#include "table/read/scan.h"

/* One end of the range, from the options that give it by id or by time. Leaves `*id` alone when neither does. */
static serac_status read_end(const table_metadata *metadata, const properties *options, const char *id_key,
                             const char *time_key, int64_t *id, serac_error *error)
{
    int64_t timestamp_ms = 0;
    if (!properties_get(options, time_key, NULL))
        return properties_get_integer(options, id_key, *id, id, error);
    if (properties_get(options, id_key, NULL))
        return fail(error, SERAC_INVALID, "give either %s or %s", id_key, time_key);
    TRY(properties_get_integer(options, time_key, 0, &timestamp_ms, error));
    const snapshot *found = table_metadata_snapshot_at(metadata, timestamp_ms);
    *id = found ? found->id : SNAPSHOT_NONE;
    return SERAC_OK;
}

static serac_status read_snapshot_range(const table_metadata *metadata, const properties *options,
                                        changelog_request *request, serac_error *error)
{
    static const char *const keys[] = {"start-snapshot-id", "start-timestamp", "end-snapshot-id", "end-timestamp"};
    for (size_t i = 0; i < options->count; i++) {
        size_t key = 0;
        while (key < COUNT_OF(keys) && strcmp(options->items[i].key, keys[key]) != 0)
            key++;
        if (key == COUNT_OF(keys))
            return fail(error, SERAC_INVALID, "unknown option %s: the options are %s, %s, %s and %s",
                        options->items[i].key, keys[0], keys[1], keys[2], keys[3]);
    }
    int64_t last_id = metadata->current_snapshot ? metadata->current_snapshot->id : SNAPSHOT_NONE;
    request->after_id = SNAPSHOT_NONE;
    TRY(read_end(metadata, options, keys[0], keys[1], &request->after_id, error));
    TRY(read_end(metadata, options, keys[2], keys[3], &last_id, error));
    table_version end = {0};
    if (last_id != SNAPSHOT_NONE)
        TRY(table_version_of_id(metadata, last_id, &end, error));
    request->last = end.snapshot;
    return SERAC_OK;
}

static serac_status read_request(const sql_call *call, const table_metadata *metadata, changelog_request *request,
                                 serac_error *error)
{
    const sql_argument *updates = sql_call_argument(call, "compute_updates");
    *request = (changelog_request){.net_changes = sql_call_argument(call, "net_changes")->flag,
                                   .identifier_columns = sql_call_argument(call, "identifier_columns")->strings};
    request->compute_updates = updates->given ? updates->flag : request->identifier_columns.count > 0;
    return read_snapshot_range(metadata, &sql_call_argument(call, "options")->map, request, error);
}

static serac_status create_changelog_view(sql_call *call, serac_error *error)
{
    const serac_table *table = sql_call_argument(call, "table")->table;
    const char *given = sql_call_argument(call, "changelog_view")->text;
    const char *name = given ? given : arena_printf(call->statement->arena, "%s_changes", table->name.name);
    TRY_ALLOC(name, error);
    /* Spark reports the name that it chose in quotes, ready to paste into a query. */
    const char *reported = given ? given : arena_printf(call->statement->arena, "`%s`", name);
    TRY_ALLOC(reported, error);
    changelog_request request;
    temporary_view view = {.name = name};
    TRY(read_request(call, table->metadata, &request, error));
    TRY(sql_changes_new(table, &request, &view.rows, error));
    serac_status status = sql_session_add_view(call->statement->session, &view, error);
    sql_relation_release(view.rows);
    TRY(status);
    return SQL_CALL_ROW(call, error, value_from_string(reported));
}

const sql_procedure changelog_procedures[] = {
    {"create_changelog_view",
     create_changelog_view,
     {{"table", ARGUMENT_TABLE, true},
      {"changelog_view", ARGUMENT_STRING},
      {"options", ARGUMENT_MAP},
      {"compute_updates", ARGUMENT_BOOLEAN},
      {"identifier_columns", ARGUMENT_STRINGS},
      {"net_changes", ARGUMENT_BOOLEAN}},
     {{"changelog_view", TYPE_STRING}},
     true},
    {NULL},
};
