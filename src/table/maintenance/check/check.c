/* Reads every manifest list, checks each distinct manifest once on the thread pool, and then judges the snapshots from
 * the newest back. */
#include "table/maintenance/check/check.h"

#include <stdio.h>

#include "base/memory.h"
#include "base/pool.h"
#include "table/maintenance/check/check_state.h"

typedef struct checked_snapshot {
    const snapshot *snapshot;
    LIST(uint32_t) manifests;
    problem_list problems; /* beside those of its manifests */
} checked_snapshot;

typedef struct table_checker {
    checker shared;
    checked_snapshot *snapshots; /* as in the metadata */
    LIST(checked_manifest) manifests;
    hash_map positions; /* of the manifests, by path */
    checked_snapshot *listing;
    manifest_list_reader *list_reader;
    manifest_reader **readers; /* one for each worker */
    atomic_size_t manifests_done;
} table_checker;

const char *problem_kind_name(problem_kind kind)
{
    static const char *const names[] = {
        [PROBLEM_MISSING] = "missing", [PROBLEM_UNREADABLE] = "unreadable",     [PROBLEM_WRONG_SIZE] = "wrong size",
        [PROBLEM_DOUBLED] = "doubled", [PROBLEM_INCONSISTENT] = "inconsistent", [PROBLEM_SUMMARY] = "warning",
    };
    return names[kind];
}

static const char *list_location(const table_checker *state, const snapshot *of)
{
    return of->manifest_list ? of->manifest_list : state->shared.metadata->location;
}

static serac_status list_manifest(void *argument, const manifest_file *manifest, serac_error *error)
{
    table_checker *state = argument;
    arena *memory = &state->shared.memory;
    bool added;
    hash_entry *position = hash_map_insert(&state->positions, slice_from_string(manifest->manifest_path), &added);
    TRY_ALLOC(position, error);
    if (added) {
        checked_manifest fresh = {0};
        position->number = (int64_t)state->manifests.count;
        TRY_ALLOC(manifest_file_copy(memory, manifest, &fresh.manifest), error);
        TRY_ALLOC(list_push(memory, &state->manifests, fresh), error);
    }
    TRY_ALLOC(list_push(memory, &state->listing->manifests, (uint32_t)position->number), error);
    if (manifest->sequence_number <= state->listing->snapshot->sequence_number)
        return SERAC_OK;
    return checker_note(&state->shared, &state->listing->problems, PROBLEM_INCONSISTENT, ROLE_MANIFEST,
                        manifest->manifest_path, "its sequence number is above its snapshot's", error);
}

/* A list with fewer files than its snapshot counts has lost some. Other differences are slips of a writer's. */
static serac_status check_totals(table_checker *state, checked_snapshot *checked, serac_error *error)
{
    static const char *const keys[] = {"total-data-files", "total-delete-files", "total-records"};
    int64_t totals[COUNT_OF(keys)] = {0};
    for (size_t i = 0; i < checked->manifests.count; i++) {
        const manifest_file *manifest = &state->manifests.items[checked->manifests.items[i]].manifest;
        if (!manifest_has_counts(manifest))
            return SERAC_OK;
        totals[manifest->content] += manifest->added_files_count + manifest->existing_files_count;
        count_add(&totals[2], manifest->content == MANIFEST_DATA ? manifest->added_rows_count : 0);
        count_add(&totals[2], manifest->content == MANIFEST_DATA ? manifest->existing_rows_count : 0);
    }
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        int64_t claimed;
        if (properties_get_integer(&checked->snapshot->summary, keys[i], totals[i], &claimed, NULL) != SERAC_OK ||
            claimed == totals[i])
            continue;
        short_text detail;
        (void)snprintf(detail.text, sizeof detail.text,
                       "the summary's %s is %" PRId64 ", but the manifests hold %" PRId64, keys[i], claimed, totals[i]);
        return checker_note(&state->shared, &checked->problems,
                            i == 0 && totals[i] < claimed ? PROBLEM_INCONSISTENT : PROBLEM_SUMMARY, ROLE_MANIFEST_LIST,
                            list_location(state, checked->snapshot), detail.text, error);
    }
    return SERAC_OK;
}

static serac_status check_statistics_file(void *argument, const char *location, file_role role, int64_t size,
                                          serac_error *error)
{
    table_checker *state = argument;
    return role == ROLE_STATISTICS
               ? check_file_size(&state->shared, &state->listing->problems, role, location, size, error)
               : SERAC_OK;
}

static serac_status check_list(table_checker *state, checked_snapshot *checked, serac_error *error)
{
    checker *shared = &state->shared;
    const snapshot *of = checked->snapshot;
    const snapshot *parent = table_metadata_parent(shared->metadata, of);
    state->listing = checked;
    if (parent && of->sequence_number > 0 && of->sequence_number <= parent->sequence_number)
        TRY(checker_note(shared, &checked->problems, PROBLEM_INCONSISTENT, ROLE_MANIFEST_LIST, list_location(state, of),
                         "the snapshot's sequence number is not above its parent's", error));
    TRY(reachable_snapshot_files(&(reachable_walk){shared->io, shared->metadata, check_statistics_file, state},
                                 &(snapshot_range){&of, 1}, error));
    serac_error failure;
    if (manifest_list_visit(&state->list_reader, shared->io, of, list_manifest, state, &failure) != SERAC_OK)
        return checker_note_failure(shared, &checked->problems, ROLE_MANIFEST_LIST, list_location(state, of), &failure,
                                    error);
    return check_totals(state, checked, error);
}

static serac_status check_one_manifest(void *argument, size_t index, size_t worker, serac_error *error)
{
    table_checker *state = argument;
    checker *shared = &state->shared;
    if (!state->readers[worker])
        TRY(manifest_reader_new(shared->io, shared->metadata, &(manifest_read_options){.select_metrics = !shared->deep},
                                &state->readers[worker], error));
    TRY(check_manifest(shared, state->readers[worker], &state->manifests.items[index], error));
    context_progress(io_context(shared->io), "checking", ++state->manifests_done, state->manifests.count);
    return SERAC_OK;
}

typedef struct double_search {
    checker *shared;
    checked_snapshot *checked;
    hash_map seen;
    buffer key;
} double_search;

static serac_status note_if_doubled(void *argument, size_t index, size_t worker, const manifest_entry *entry,
                                    serac_error *error)
{
    (void)index, (void)worker;
    double_search *search = argument;
    search->key.size = 0;
    data_file_append_identity_key(&search->key, &entry->file);
    TRY(buffer_check(&search->key, error));
    hash_entry *seen = hash_map_insert(&search->seen, buffer_slice(&search->key), NULL);
    TRY_ALLOC(seen, error);
    if (++seen->number != 2)
        return SERAC_OK;
    return checker_note(search->shared, &search->checked->problems, PROBLEM_DOUBLED, (file_role)entry->file.content,
                        entry->file.file_path, "the snapshot lists it more than once", error);
}

static bool is_readable(const checked_manifest *checked)
{
    for (size_t i = 0; i < checked->problems.count; i++) {
        if (checked->problems.items[i]->role == ROLE_MANIFEST && checked->problems.items[i]->kind <= PROBLEM_UNREADABLE)
            return false;
    }
    return true;
}

static serac_status find_doubles(table_checker *state, checked_snapshot *checked, serac_error *error)
{
    checker *shared = &state->shared;
    manifest_list manifests = {0};
    for (size_t i = 0; i < checked->manifests.count; i++) {
        const checked_manifest *manifest = &state->manifests.items[checked->manifests.items[i]];
        if (is_readable(manifest))
            TRY_ALLOC(list_push(&shared->memory, &manifests, manifest->manifest), error);
    }
    double_search search = {shared, checked};
    manifest_read_options paths = {
        .live_only = true, .select_metrics = true, .one_at_a_time = true, .ignore_missing = true};
    serac_status status = manifests_visit(shared->io, shared->metadata, manifests.items, manifests.count, &paths,
                                          note_if_doubled, &search, error);
    hash_map_free(&search.seen);
    buffer_free(&search.key);
    return status;
}

/* Reports those of the problems that no other snapshot has reported, and says whether any of them is an error. */
static serac_status report_problems(arena *arena, const problem_list *problems, int64_t snapshot_id,
                                    check_report *report, bool *broken, serac_error *error)
{
    for (size_t i = 0; i < problems->count; i++) {
        check_problem *problem = problems->items[i];
        *broken |= problem->kind != PROBLEM_SUMMARY && problem->role != ROLE_STATISTICS;
        if (problem->snapshot_id != SNAPSHOT_NONE)
            continue;
        problem->snapshot_id = snapshot_id;
        report->errors += problem->kind != PROBLEM_SUMMARY;
        TRY_ALLOC(list_push(arena, &report->problems, *problem), error);
    }
    return SERAC_OK;
}

static serac_status report_snapshot(arena *arena, const table_checker *state, const checked_snapshot *checked,
                                    check_report *report, bool *broken, serac_error *error)
{
    int64_t id = checked->snapshot->id;
    *broken = false;
    TRY(report_problems(arena, &checked->problems, id, report, broken, error));
    for (size_t i = 0; i < checked->manifests.count; i++)
        TRY(report_problems(arena, &state->manifests.items[checked->manifests.items[i]].problems, id, report, broken,
                            error));
    return SERAC_OK;
}

/* Looking for doubles reads a whole snapshot again, so it is done for the heads of refs and until one is whole. */
static serac_status judge(arena *arena, table_checker *state, checked_snapshot *checked, check_report *report,
                          serac_error *error)
{
    bool broken;
    TRY(report_snapshot(arena, state, checked, report, &broken, error));
    const snapshot *whole = table_metadata_snapshot(state->shared.metadata, report->whole_snapshot_id);
    bool is_candidate = !broken && (!whole || whole->timestamp_ms < checked->snapshot->timestamp_ms);
    if (is_candidate || table_metadata_has_ref_to(state->shared.metadata, checked->snapshot->id)) {
        TRY(find_doubles(state, checked, error));
        TRY(report_snapshot(arena, state, checked, report, &broken, error));
    }
    if (is_candidate && !broken)
        report->whole_snapshot_id = checked->snapshot->id;
    report->snapshots++;
    return SERAC_OK;
}

/* Expiry deletes files only after its commit, so a snapshot that is still there now was whole while it was read. */
static serac_status judge_all(arena *arena, table_checker *state, serac_table *table, check_report *report,
                              serac_error *error)
{
    const table_metadata *metadata = state->shared.metadata;
    if (table->catalog)
        TRY(table_refresh(table, error));
    for (int of_current = 1; of_current >= 0; of_current--) {
        for (size_t i = metadata->snapshots.count; i-- > 0;) {
            checked_snapshot *checked = &state->snapshots[i];
            if ((checked->snapshot == metadata->current_snapshot) == of_current &&
                table_metadata_snapshot(table->metadata, checked->snapshot->id))
                TRY(judge(arena, state, checked, report, error));
        }
    }
    report->manifests = (int64_t)state->manifests.count;
    report->files = (int64_t)state->shared.files.entries.count;
    return SERAC_OK;
}

static serac_status check(arena *arena, table_checker *state, serac_table *table, check_report *report,
                          serac_error *error)
{
    const table_metadata *metadata = state->shared.metadata;
    TRY_ALLOC(state->readers = memory_new(manifest_reader *, pool_workers(table->context)), error);
    TRY_ALLOC(state->snapshots = arena_new(&state->shared.memory, checked_snapshot, metadata->snapshots.count), error);
    for (size_t i = metadata->snapshots.count; i-- > 0;) {
        TRY(context_check(table->context, error));
        state->snapshots[i].snapshot = metadata->snapshots.items[i];
        TRY(check_list(state, &state->snapshots[i], error));
    }
    TRY(io_for(table->io, metadata->location, state->manifests.count, check_one_manifest, state, error));
    return judge_all(arena, state, table, report, error);
}

static serac_status check_version(arena *arena, serac_table *table, bool deep, check_report *report, serac_error *error)
{
    *report = (check_report){.whole_snapshot_id = SNAPSHOT_NONE};
    table_checker state = {.shared = {.io = io_retain(table->io),
                                      .metadata = table_metadata_retain(table->metadata),
                                      .deep = deep,
                                      .lock = PTHREAD_MUTEX_INITIALIZER}};
    serac_status status = check(arena, &state, table, report, error);
    for (size_t i = 0; state.readers && i < pool_workers(table->context); i++)
        manifest_reader_free(state.readers[i]);
    memory_free((void *)state.readers);
    manifest_list_reader_free(state.list_reader);
    hash_map_free(&state.positions);
    hash_map_free(&state.shared.files);
    pthread_mutex_destroy(&state.shared.lock);
    arena_adopt(arena, &state.shared.memory);
    table_metadata_release(state.shared.metadata);
    io_release(state.shared.io);
    return status;
}

serac_status table_check(arena *arena, serac_table *table, bool deep, check_report *report, serac_error *error)
{
    enum {
        MAX_ATTEMPTS = 20
    };
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        TRY(check_version(arena, table, deep, report, error));
        if (report->snapshots > 0 || table->metadata->snapshots.count == 0)
            return SERAC_OK;
    }
    return fail(error, SERAC_CONFLICT, "each time, every snapshot expired before it had been checked");
}
