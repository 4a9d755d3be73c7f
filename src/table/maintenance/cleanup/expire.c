/* Expiry in three steps. A survey finds what only the expiring snapshots reach. The commit removes those of them that
 * still expire. Then whatever the snapshots that the survey did not see as retained reach is spared too, and the rest
 * is deleted. Any later snapshot builds on those, so it can reach nothing that they do not, but for its own new files.
 */
#include "table/maintenance/cleanup/expire.h"

#include "base/calendar.h"
#include "table/maintenance/cleanup/moving_table.h"

typedef struct expiry {
    serac_table *table;
    const expire_options *options;
    int64_t now_ms;
    deletion_guard guard;

    const table_metadata *surveyed;
    retention_policy policy;
    retention decision;
    hash_map expiring; /* the ids of the decision's expired snapshots */
    garbage files;
    arena memory;

    int64_t removed; /* snapshots, by the last attempt to commit */
} expiry;

static void forget_survey(expiry *state)
{
    table_metadata_release(state->surveyed);
    state->surveyed = NULL;
    hash_map_free(&state->expiring);
    state->expiring = (hash_map){0};
    garbage_free(&state->files);
    arena_free(&state->memory);
}

/* Leaves in `expired` the manifests that `retained` lacks: the others can hold no garbage. */
static serac_status drop_shared(manifest_list *expired, const manifest_list *retained, serac_error *error)
{
    hash_map shared = {0};
    bool whole = true;
    for (size_t i = 0; i < retained->count && whole; i++)
        whole = hash_map_insert(&shared, slice_from_string(retained->items[i].manifest_path), NULL) != NULL;
    size_t kept = 0;
    for (size_t i = 0; i < expired->count; i++) {
        if (!hash_map_find(&shared, slice_from_string(expired->items[i].manifest_path)))
            expired->items[kept++] = expired->items[i];
    }
    expired->count = kept;
    hash_map_free(&shared);
    return whole ? SERAC_OK : fail_no_memory(error);
}

static serac_status find_garbage(expiry *state, serac_error *error)
{
    file_io *io = state->table->io;
    const snapshot_range *expired = &state->decision.expired;
    const snapshot_range *retained = &state->decision.retained;
    manifest_list of_expired = {0};
    manifest_list of_retained = {0};
    TRY(manifest_lists_read_distinct(&state->memory, io, expired->items, expired->count, false, &of_expired, error));
    TRY(manifest_lists_read_distinct(&state->memory, io, retained->items, retained->count, false, &of_retained, error));
    TRY(drop_shared(&of_expired, &of_retained, error));

    reachable_walk add = {io, state->surveyed, garbage_add, &state->files};
    TRY(reachable_snapshot_files(&add, expired, error));
    TRY(reachable_manifest_files(&add, &of_expired, error));
    reachable_walk spare = {io, state->surveyed, garbage_spare, &state->files};
    TRY(reachable_snapshot_files(&spare, retained, error));
    return reachable_manifest_files(&spare, &of_retained, error);
}

/* Metadata does not record when a branch or tag was dropped or moved. The version that was current at the cutoff, or
 * else the oldest in the log, shows what they named since. */
static serac_status find_lately_named(expiry *state, serac_error *error)
{
    const table_metadata *current = state->surveyed;
    size_t at = current->metadata_log.count;
    if (at == 0 || current->last_updated_ms < state->decision.older_than_ms)
        return SERAC_OK;
    while (--at > 0 && current->metadata_log.items[at].timestamp_ms >= state->decision.older_than_ms)
        continue;
    const loaded_table *earlier;
    serac_status status =
        loaded_table_read(state->table->io, current->metadata_log.items[at].metadata_file, &earlier, error);
    if (status != SERAC_OK)
        return status == SERAC_NOT_FOUND || status == SERAC_CORRUPT || status == SERAC_DENIED ? SERAC_OK : status;
    bool whole = true;
    for (size_t i = 0; i < earlier->metadata->refs.count && whole; i++) {
        const snapshot_ref *then = &earlier->metadata->refs.items[i];
        const snapshot_ref *now = table_metadata_ref(current, then->name);
        /* A branch that has only grown has a child snapshot that tells when. */
        if (strcmp(then->name, MAIN_BRANCH) != 0 &&
            (!now || (now->is_tag ? now->snapshot_id != then->snapshot_id
                                  : !table_metadata_is_ancestor(current, then->snapshot_id, now->snapshot_id))))
            whole = list_push(&state->memory, &state->policy.lately_named, then->snapshot_id);
    }
    loaded_table_release(earlier);
    return whole ? SERAC_OK : fail_no_memory(error);
}

static serac_status decide(expiry *state, serac_error *error)
{
    state->policy = state->options->policy;
    TRY(retention_decide(&state->memory, state->surveyed, &state->policy, state->now_ms, &state->decision, error));
    if (!state->policy.ages_from_replacement || state->decision.expired.count == 0)
        return SERAC_OK;
    TRY(find_lately_named(state, error));
    if (state->policy.lately_named.count == 0)
        return SERAC_OK;
    return retention_decide(&state->memory, state->surveyed, &state->policy, state->now_ms, &state->decision, error);
}

static serac_status survey(void *argument, serac_error *error)
{
    expiry *state = argument;
    forget_survey(state);
    state->surveyed = table_metadata_retain(state->table->metadata);
    TRY(decide(state, error));
    for (size_t i = 0; i < state->decision.expired.count; i++)
        TRY_ALLOC(hash_map_insert(&state->expiring, KEY_OF(state->decision.expired.items[i]->id), NULL), error);
    if (state->decision.expired.count == 0 || state->options->keep_files)
        return SERAC_OK;
    return error_prefix(error, find_garbage(state, error), "nothing was expired");
}

static serac_status remove_unused_specs(expiry *state, arena *arena, const table_metadata *base,
                                        const snapshot_range *kept, metadata_changes *changes, serac_error *error)
{
    manifest_list manifests = {0};
    if (base->specs.count > 1)
        TRY(manifest_lists_read_distinct(arena, state->table->io, kept->items, kept->count, false, &manifests, error));
    metadata_update update = {UPDATE_REMOVE_PARTITION_SPECS, .ids = {0}};
    for (size_t i = 0; i < base->specs.count; i++) {
        int32_t id = base->specs.items[i]->id;
        bool used = id == base->spec->id;
        for (size_t j = 0; j < manifests.count && !used; j++)
            used = manifests.items[j].partition_spec_id == id;
        if (!used)
            TRY_ALLOC(list_push(arena, &update.ids, id), error);
    }
    return update.ids.count > 0 ? changes_add(arena, changes, update, error) : SERAC_OK;
}

/* A dropped column may still be a partition source, or the key of an equality delete. Only a schema tells its type. */
static bool holds_needed_column(const table_metadata *base, const schema *candidate, const snapshot_range *kept)
{
    bool may_have_keys = false;
    for (size_t i = 0; i < kept->count; i++)
        may_have_keys |= strcmp(properties_get(&kept->items[i]->summary, "total-equality-deletes", "0"), "0") != 0;
    for (size_t i = 0; i < candidate->column_count; i++) {
        const schema_column *column = &candidate->columns[i];
        int32_t id = column->field->id;
        if (table_metadata_find_column(base, id) != column)
            continue;
        bool needed = may_have_keys;
        for (size_t spec = 0; spec < base->specs.count; spec++) {
            for (size_t j = 0; j < base->specs.items[spec]->field_count; j++)
                needed |= base->specs.items[spec]->fields[j].source_id == id;
        }
        if (needed)
            return true;
    }
    return false;
}

static serac_status remove_unused_schemas(arena *arena, const table_metadata *base, const snapshot_range *kept,
                                          metadata_changes *changes, serac_error *error)
{
    metadata_update update = {UPDATE_REMOVE_SCHEMAS, .ids = {0}};
    for (size_t i = 0; i < base->schemas.count; i++) {
        const schema *candidate = base->schemas.items[i];
        bool used = candidate->id == base->schema->id;
        for (size_t j = 0; j < kept->count && !used; j++)
            used = kept->items[j]->schema_id == candidate->id;
        if (!used && !holds_needed_column(base, candidate, kept))
            TRY_ALLOC(list_push(arena, &update.ids, candidate->id), error);
    }
    return update.ids.count > 0 ? changes_add(arena, changes, update, error) : SERAC_OK;
}

static serac_status remove_snapshots(void *argument, arena *arena, const table_metadata *base,
                                     metadata_changes *changes, serac_error *error)
{
    expiry *state = argument;
    retention newest;
    TRY(retention_decide(arena, base, &state->policy, state->now_ms, &newest, error));
    for (size_t i = 0; i < newest.expired_refs.count; i++)
        TRY(changes_add(arena, changes,
                        (metadata_update){UPDATE_REMOVE_SNAPSHOT_REF, .text = newest.expired_refs.items[i]}, error));
    metadata_update removal = {UPDATE_REMOVE_SNAPSHOTS, .ids = {0}};
    for (size_t i = 0; i < newest.expired.count; i++) {
        const snapshot *at = newest.expired.items[i];
        if (hash_map_find(&state->expiring, KEY_OF(at->id)))
            TRY_ALLOC(list_push(arena, &removal.ids, at->id), error);
        else
            TRY_ALLOC(list_push(arena, &newest.retained, at), error);
    }
    state->removed = (int64_t)removal.ids.count;
    if (removal.ids.count > 0)
        TRY(changes_add(arena, changes, removal, error));
    if (!state->options->clean_metadata)
        return SERAC_OK;
    TRY(remove_unused_specs(state, arena, base, &newest.retained, changes, error));
    return remove_unused_schemas(arena, base, &newest.retained, changes, error);
}

static serac_status spare_newcomers(void *argument, serac_error *error)
{
    expiry *state = argument;
    const table_metadata *current = state->table->metadata;
    snapshot_range unseen = {0};
    for (size_t i = 0; i < current->snapshots.count; i++) {
        const snapshot *at = current->snapshots.items[i];
        if (!table_metadata_snapshot(state->surveyed, at->id) || hash_map_find(&state->expiring, KEY_OF(at->id)))
            TRY_ALLOC(list_push(&state->memory, &unseen, at), error);
    }
    reachable_walk spare = {state->table->io, current, garbage_spare, &state->files};
    return reachable_from_snapshots(&spare, &unseen, error);
}

static serac_status expire(expiry *state, expire_result *result, serac_error *error)
{
    const expire_options *options = state->options;
    TRY(table_refresh(state->table, error));
    TRY(guard_init(&state->guard, state->table,
                   (guard_options){"expire snapshots", options->allow_outside, options->census}, error));
    TRY(read_moving_table(state->table, survey, state, error));
    result->snapshots = (int64_t)state->decision.expired.count;
    if (options->dry_run)
        return guard_review(&state->guard, &state->files, error);

    TRY(table_commit_action(state->table, remove_snapshots, state, error));
    result->snapshots = state->removed;
    if (state->removed == 0 || garbage_doomed(&state->files) == 0)
        return SERAC_OK;
    serac_status status = read_moving_table(state->table, spare_newcomers, state, error);
    if (status == SERAC_OK)
        status = guard_review(&state->guard, &state->files, error);
    if (status == SERAC_OK)
        status = guard_delete(&state->guard, error);
    return error_prefix(error, status, "the snapshots were expired, but some of their files are left");
}

serac_status table_expire_snapshots(serac_table *table, const expire_options *options, expire_result *result,
                                    serac_error *error)
{
    *result = (expire_result){0};
    expiry state = {.table = table, .options = options, .now_ms = clock_now_ms()};
    serac_status status = expire(&state, result, error);
    result->deleted = state.guard.counts;
    forget_survey(&state);
    guard_free(&state.guard);
    return status;
}
