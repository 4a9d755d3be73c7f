#include "table/refs.h"

static const char *kind_name(bool is_tag)
{
    return is_tag ? "tag" : "branch";
}

static int64_t head_id(const table_metadata *metadata, const char *name)
{
    const snapshot_ref *ref = table_metadata_ref(metadata, name);
    return ref ? ref->snapshot_id : SNAPSHOT_NONE;
}

static serac_status check_snapshot(const table_metadata *metadata, int64_t id, serac_error *error)
{
    const snapshot *found;
    return table_metadata_find_snapshot(metadata, id, &found, error);
}

/* ---- Creating and dropping. */

typedef struct ref_request {
    snapshot_ref ref;
    ref_mode mode;
    bool if_exists;
} ref_request;

static serac_status set_ref(void *argument, arena *arena, const table_metadata *base, metadata_changes *changes,
                            serac_error *error)
{
    const ref_request *request = argument;
    snapshot_ref ref = request->ref;
    const snapshot_ref *existing = table_metadata_ref(base, ref.name);
    if (existing && request->mode == REF_CREATE_IF_NOT_EXISTS)
        return SERAC_OK;
    if (existing && (request->mode == REF_CREATE || existing->is_tag != ref.is_tag))
        return fail(error, SERAC_EXISTS, "the table already has a %s %s", kind_name(existing->is_tag), ref.name);
    if (!existing && request->mode == REF_REPLACE)
        return fail(error, SERAC_NOT_FOUND, "the table has no %s %s", kind_name(ref.is_tag), ref.name);
    if (ref.snapshot_id == SNAPSHOT_NONE && !base->current_snapshot)
        return fail(error, SERAC_INVALID, "main has no snapshot for the %s %s to name", kind_name(ref.is_tag),
                    ref.name);
    if (ref.snapshot_id == SNAPSHOT_NONE)
        ref.snapshot_id = base->current_snapshot->id;
    TRY(check_snapshot(base, ref.snapshot_id, error));
    if (existing && !ref.min_snapshots_to_keep)
        ref.min_snapshots_to_keep = existing->min_snapshots_to_keep;
    if (existing && !ref.max_snapshot_age_ms)
        ref.max_snapshot_age_ms = existing->max_snapshot_age_ms;
    if (existing && !ref.max_ref_age_ms)
        ref.max_ref_age_ms = existing->max_ref_age_ms;
    return changes_add(arena, changes, (metadata_update){UPDATE_SET_SNAPSHOT_REF, .ref = ref}, error);
}

static serac_status create_empty_branch(serac_table *table, snapshot_ref ref, serac_error *error)
{
    change_group group;
    TRY(table_begin_group(table, &group, error));
    serac_status status =
        table_commit_snapshot(table, &(snapshot_change){CHANGE_APPEND, .branch = ref.name}, &ref.snapshot_id, error);
    if (status == SERAC_OK)
        status = table_commit_action(table, set_ref, &(ref_request){ref, REF_REPLACE}, error);
    return table_end_group(table, group, status, error);
}

serac_status table_set_ref(serac_table *table, const snapshot_ref *ref, ref_mode mode, serac_error *error)
{
    const table_metadata *metadata = table->metadata;
    if (ref->snapshot_id == SNAPSHOT_NONE && !metadata->current_snapshot && !ref->is_tag && mode != REF_REPLACE &&
        !table_metadata_ref(metadata, ref->name))
        return create_empty_branch(table, *ref, error);
    return table_commit_action(table, set_ref, &(ref_request){*ref, mode}, error);
}

static serac_status drop_ref(void *argument, arena *arena, const table_metadata *base, metadata_changes *changes,
                             serac_error *error)
{
    const ref_request *request = argument;
    const char *name = request->ref.name;
    const snapshot_ref *existing = table_metadata_ref(base, name);
    if (!existing && request->if_exists)
        return SERAC_OK;
    if (!existing)
        return fail(error, SERAC_NOT_FOUND, "the table has no %s %s", kind_name(request->ref.is_tag), name);
    if (existing->is_tag != request->ref.is_tag)
        return fail(error, SERAC_INVALID, "%s is a %s", name, kind_name(existing->is_tag));
    if (strcmp(name, MAIN_BRANCH) == 0)
        return fail(error, SERAC_INVALID, "the main branch cannot be dropped");
    return changes_add(arena, changes, (metadata_update){UPDATE_REMOVE_SNAPSHOT_REF, .text = name}, error);
}

serac_status table_drop_ref(serac_table *table, const char *name, bool is_tag, bool if_exists, serac_error *error)
{
    ref_request request = {{.name = name, .is_tag = is_tag}, .if_exists = if_exists};
    return table_commit_action(table, drop_ref, &request, error);
}

/* ---- Moving a branch. */

typedef struct move_request {
    /* Sets `move->to`, for a branch whose head is `move->from`. */
    serac_status (*choose)(const struct move_request *request, const table_metadata *base, serac_error *error);
    head_move *move;
    const char *branch;
    int64_t number;
    const char *name;
} move_request;

static serac_status move_branch(void *argument, arena *arena, const table_metadata *base, metadata_changes *changes,
                                serac_error *error)
{
    const move_request *request = argument;
    const snapshot_ref *existing = table_metadata_ref(base, request->branch);
    if (existing && existing->is_tag)
        return fail(error, SERAC_INVALID, "%s is a tag, and only a branch can be moved", request->branch);
    *request->move = (head_move){head_id(base, request->branch), request->number};
    TRY(request->choose(request, base, error));
    if (request->move->to == request->move->from)
        return SERAC_OK;
    snapshot_ref ref = existing ? *existing : (snapshot_ref){request->branch};
    ref.snapshot_id = request->move->to;
    return changes_add(arena, changes, (metadata_update){UPDATE_SET_SNAPSHOT_REF, .ref = ref}, error);
}

static serac_status choose_any(const move_request *request, const table_metadata *base, serac_error *error)
{
    return check_snapshot(base, request->number, error);
}

static serac_status choose_ancestor(const move_request *request, const table_metadata *base, serac_error *error)
{
    TRY(check_snapshot(base, request->number, error));
    if (!table_metadata_is_ancestor(base, request->number, request->move->from))
        return fail(error, SERAC_INVALID, "snapshot %" PRId64 " is not an ancestor of the current snapshot",
                    request->number);
    return SERAC_OK;
}

static serac_status choose_child(const move_request *request, const table_metadata *base, serac_error *error)
{
    TRY(check_snapshot(base, request->number, error));
    if (table_metadata_snapshot(base, request->number)->parent_id != request->move->from)
        return fail(error, SERAC_CONFLICT, "concurrent snapshot %" PRId64 " took the place of snapshot %" PRId64,
                    request->move->from, request->number);
    return SERAC_OK;
}

static serac_status choose_older(const move_request *request, const table_metadata *base, serac_error *error)
{
    const snapshot *older = base->current_snapshot;
    while (older && older->timestamp_ms >= request->number)
        older = table_metadata_parent(base, older);
    if (!older)
        return fail(error, SERAC_NOT_FOUND, "no ancestor of the current snapshot is older than that time");
    request->move->to = older->id;
    return SERAC_OK;
}

static serac_status choose_descendant(const move_request *request, const table_metadata *base, serac_error *error)
{
    head_move *move = request->move;
    move->to = head_id(base, request->name);
    if (move->to == SNAPSHOT_NONE)
        return fail(error, SERAC_NOT_FOUND, "the table has no branch or tag %s", request->name);
    if (move->from != SNAPSHOT_NONE && !table_metadata_is_ancestor(base, move->from, move->to))
        return fail(error, SERAC_INVALID, "cannot fast-forward %s, since it is not an ancestor of %s", request->branch,
                    request->name);
    return SERAC_OK;
}

serac_status table_rollback_to_snapshot(serac_table *table, int64_t snapshot_id, head_move *move, serac_error *error)
{
    return table_commit_action(table, move_branch, &(move_request){choose_ancestor, move, MAIN_BRANCH, snapshot_id},
                               error);
}

serac_status table_rollback_to_time(serac_table *table, int64_t timestamp_ms, head_move *move, serac_error *error)
{
    return table_commit_action(table, move_branch, &(move_request){choose_older, move, MAIN_BRANCH, timestamp_ms},
                               error);
}

serac_status table_set_current_snapshot(serac_table *table, int64_t snapshot_id, head_move *move, serac_error *error)
{
    return table_commit_action(table, move_branch, &(move_request){choose_any, move, MAIN_BRANCH, snapshot_id}, error);
}

serac_status table_advance_to_child(serac_table *table, int64_t snapshot_id, head_move *move, serac_error *error)
{
    return table_commit_action(table, move_branch, &(move_request){choose_child, move, MAIN_BRANCH, snapshot_id},
                               error);
}

serac_status table_fast_forward(serac_table *table, const char *branch, const char *to, head_move *move,
                                serac_error *error)
{
    return table_commit_action(table, move_branch, &(move_request){choose_descendant, move, branch, .name = to}, error);
}
