/* Procedures that move branches between snapshots. */
#include "sql/procedures/procedure.h"
#include "table/refs.h"

static serac_table *table_of(const sql_call *call)
{
    return sql_call_argument(call, "table")->table;
}

static value snapshot_value(int64_t id)
{
    return id == SNAPSHOT_NONE ? VALUE_NULL : VALUE_INTEGER(id);
}

static serac_status report_move(sql_call *call, head_move move, serac_error *error)
{
    return SQL_CALL_ROW(call, error, snapshot_value(move.from), snapshot_value(move.to));
}

static serac_status rollback_to_snapshot(sql_call *call, serac_error *error)
{
    head_move move;
    TRY(table_rollback_to_snapshot(table_of(call), sql_call_argument(call, "snapshot_id")->number, &move, error));
    return report_move(call, move, error);
}

static serac_status rollback_to_timestamp(sql_call *call, serac_error *error)
{
    head_move move;
    TRY(table_rollback_to_time(table_of(call), sql_call_argument(call, "timestamp")->number, &move, error));
    return report_move(call, move, error);
}

static serac_status set_current_snapshot(sql_call *call, serac_error *error)
{
    const sql_argument *id = sql_call_argument(call, "snapshot_id");
    const sql_argument *ref = sql_call_argument(call, "ref");
    if (id->given == ref->given)
        return fail(error, SERAC_INVALID, "give either snapshot_id or ref");
    const snapshot *named = ref->given ? table_metadata_head(table_of(call)->metadata, ref->text) : NULL;
    if (ref->given && !named)
        return fail(error, SERAC_NOT_FOUND, "the table has no branch or tag %s", ref->text);
    head_move move;
    TRY(table_set_current_snapshot(table_of(call), named ? named->id : id->number, &move, error));
    return report_move(call, move, error);
}

static serac_status pick(sql_call *call, int64_t snapshot_id, serac_error *error)
{
    head_move move;
    TRY(table_cherry_pick(table_of(call), snapshot_id, &move, error));
    return report_move(call, (head_move){snapshot_id, move.to}, error);
}

static serac_status cherrypick_snapshot(sql_call *call, serac_error *error)
{
    return pick(call, sql_call_argument(call, "snapshot_id")->number, error);
}

static serac_status publish_changes(sql_call *call, serac_error *error)
{
    int64_t staged;
    TRY(table_find_staged(table_of(call), sql_call_argument(call, "wap_id")->text, &staged, error));
    return pick(call, staged, error);
}

static serac_status fast_forward(sql_call *call, serac_error *error)
{
    const char *branch = sql_call_argument(call, "branch")->text;
    head_move move;
    TRY(table_fast_forward(table_of(call), branch, sql_call_argument(call, "to")->text, &move, error));
    return SQL_CALL_ROW(call, error, value_from_string(branch), snapshot_value(move.from), snapshot_value(move.to));
}

static serac_status ancestors_of(sql_call *call, serac_error *error)
{
    const table_metadata *metadata = table_of(call)->metadata;
    const sql_argument *id = sql_call_argument(call, "snapshot_id");
    const snapshot *ancestor = metadata->current_snapshot;
    if (id->given)
        TRY(table_metadata_find_snapshot(metadata, id->number, &ancestor, error));
    for (; ancestor; ancestor = table_metadata_parent(metadata, ancestor))
        TRY(SQL_CALL_ROW(call, error, VALUE_INTEGER(ancestor->id), VALUE_INTEGER(ancestor->timestamp_ms)));
    return SERAC_OK;
}

const sql_procedure snapshot_procedures[] = {
    {"rollback_to_snapshot",
     rollback_to_snapshot,
     {{"table", ARGUMENT_TABLE, true}, {"snapshot_id", ARGUMENT_INTEGER, true}},
     {{"previous_snapshot_id", TYPE_LONG}, {"current_snapshot_id", TYPE_LONG}},
     .transactional = true},
    {"rollback_to_timestamp",
     rollback_to_timestamp,
     {{"table", ARGUMENT_TABLE, true}, {"timestamp", ARGUMENT_TIMESTAMP, true}},
     {{"previous_snapshot_id", TYPE_LONG}, {"current_snapshot_id", TYPE_LONG}},
     .transactional = true},
    {"set_current_snapshot",
     set_current_snapshot,
     {{"table", ARGUMENT_TABLE, true}, {"snapshot_id", ARGUMENT_INTEGER}, {"ref", ARGUMENT_STRING}},
     {{"previous_snapshot_id", TYPE_LONG}, {"current_snapshot_id", TYPE_LONG}},
     .transactional = true},
    {"cherrypick_snapshot",
     cherrypick_snapshot,
     {{"table", ARGUMENT_TABLE, true}, {"snapshot_id", ARGUMENT_INTEGER, true}},
     {{"source_snapshot_id", TYPE_LONG}, {"current_snapshot_id", TYPE_LONG}},
     .transactional = true},
    {"publish_changes",
     publish_changes,
     {{"table", ARGUMENT_TABLE, true}, {"wap_id", ARGUMENT_STRING, true}},
     {{"source_snapshot_id", TYPE_LONG}, {"current_snapshot_id", TYPE_LONG}},
     .transactional = true},
    {"fast_forward",
     fast_forward,
     {{"table", ARGUMENT_TABLE, true}, {"branch", ARGUMENT_STRING, true}, {"to", ARGUMENT_STRING, true}},
     {{"branch_updated", TYPE_STRING}, {"previous_ref", TYPE_LONG}, {"updated_ref", TYPE_LONG}},
     .transactional = true},
    {"ancestors_of",
     ancestors_of,
     {{"table", ARGUMENT_TABLE, true}, {"snapshot_id", ARGUMENT_INTEGER}},
     {{"snapshot_id", TYPE_LONG}, {"timestamp", TYPE_LONG}},
     .transactional = true},
    {NULL},
};
