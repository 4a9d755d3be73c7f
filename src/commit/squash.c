#include "commit/squash.h"

#include "base/hash_map.h"
#include "commit/steps.h"

typedef struct squash {
    arena arena;
    hash_map added; /* by name_of() */
    hash_map removed;
    hash_map kept_paths;
    size_t producer_count;
    snapshot_change change;
} squash;

/* Deletion vectors share a path. The name of any other file is its path. `data` is NULL when memory ran out. */
static slice name_of(squash *state, const data_file *file)
{
    const char *name = file->file_path;
    if (data_file_is_deletion_vector(file))
        name = arena_printf(&state->arena, "%s@%" PRId64, file->file_path, file->content_offset);
    return name ? slice_from_string(name) : (slice){0};
}

static bool index_files(squash *state, const data_file_list *files, hash_map *names)
{
    for (size_t i = 0; i < files->count; i++) {
        slice name = name_of(state, &files->items[i]);
        if (!name.data || !hash_map_insert(names, name, NULL))
            return false;
    }
    return true;
}

/* Takes what the step adds and no later one removes, and what it removes and no earlier one added. */
static bool take_lasting(squash *state, const snapshot_change *step)
{
    snapshot_change *all = &state->change;
    for (size_t i = 0; i < step->added.count; i++) {
        const data_file *file = &step->added.items[i];
        slice name = name_of(state, file);
        slice target = file->content == CONTENT_POSITION_DELETES ? data_file_delete_target(file) : (slice){0};
        if (!name.data)
            return false;
        if (hash_map_find(&state->removed, name) || (target.data && hash_map_find(&state->removed, target)))
            continue;
        if (!list_push(&state->arena, &all->added, *file) ||
            !hash_map_insert(&state->kept_paths, slice_from_string(file->file_path), NULL))
            return false;
    }
    for (size_t i = 0; i < step->removed.count; i++) {
        const data_file *file = &step->removed.items[i];
        slice name = name_of(state, file);
        if (!name.data || !(hash_map_find(&state->added, name) || list_push(&state->arena, &all->removed, *file)))
            return false;
    }
    for (size_t i = 0; i < step->referenced_files.count; i++) {
        if (!list_push(&state->arena, &all->referenced_files, step->referenced_files.items[i]))
            return false;
    }
    return true;
}

static bool merge_changes(squash *state, const transaction *work)
{
    for (size_t i = 0; i < work->steps.count; i++) {
        snapshot_producer *producer = work->steps.items[i].producer;
        if (producer && !(index_files(state, &producer_change(producer)->added, &state->added) &&
                          index_files(state, &producer_change(producer)->removed, &state->removed)))
            return false;
    }
    for (size_t i = 0; i < work->steps.count; i++) {
        snapshot_producer *producer = work->steps.items[i].producer;
        state->producer_count += producer != NULL;
        if (producer && !take_lasting(state, producer_change(producer)))
            return false;
    }
    return true;
}

/* Deletes the step's manifests, and those of its files that did not last. */
static void discard_step(const squash *state, snapshot_producer *producer)
{
    data_file_list *added = &producer_change(producer)->added;
    size_t count = 0;
    for (size_t i = 0; i < added->count; i++) {
        if (!hash_map_find(&state->kept_paths, slice_from_string(added->items[i].file_path)))
            added->items[count++] = added->items[i];
    }
    added->count = count;
    producer_free(producer, OUTCOME_NOT_COMMITTED);
}

static serac_status replace_steps(squash *state, transaction *work, serac_error *error)
{
    TRY(transaction_apply(work, error));
    TRY_ALLOC(merge_changes(state, work) && list_reserve(&work->arena, &work->steps, 1), error);
    /* A later step may have copied the row ids that an earlier one gave out. */
    if (state->producer_count > 1 && work->base->metadata->format_version >= 3)
        state->change.reserved_row_ids = transaction_metadata(work)->next_row_id - work->base->metadata->next_row_id;
    snapshot_producer *merged;
    TRY(producer_new(work->io, work->base->metadata, transaction_metadata(work), &state->change, &merged, error));
    transaction_rebase(work, loaded_table_retain(work->base));
    size_t count = 0;
    for (size_t i = 0; i < work->steps.count; i++) {
        if (work->steps.items[i].producer)
            discard_step(state, work->steps.items[i].producer);
        else
            work->steps.items[count++] = work->steps.items[i];
    }
    work->steps.items[count] = (transaction_step){producer_attempt, merged, merged};
    work->steps.count = count + 1;
    return SERAC_OK;
}

serac_status transaction_squash(transaction *work, const properties *summary, serac_error *error)
{
    squash state = {.change = {.kind = CHANGE_ROW_DELTA,
                               .summary = *summary,
                               .owns_added = true,
                               .isolation = ISOLATION_SERIALIZABLE,
                               .read_snapshot = work->base->metadata->current_snapshot}};
    serac_status status = replace_steps(&state, work, error);
    hash_map_free(&state.added);
    hash_map_free(&state.removed);
    hash_map_free(&state.kept_paths);
    arena_free(&state.arena);
    return status;
}
