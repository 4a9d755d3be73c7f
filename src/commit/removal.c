/* Removing files from a snapshot's manifests. A manifest is read once to learn whether it changes, on the thread pool
 * where paths alone decide that, and again to rewrite it. */
#include "commit/draft.h"
#include "commit/scope.h"
#include "manifest/reader.h"

typedef struct removal {
    snapshot_draft *draft;
    bool has_scope;
    row_scope scope;
    hash_map named;         /* identity keys of the change's removed files, to the file until it is found */
    hash_map named_paths;   /* their paths */
    hash_map removed_paths; /* of the data files that were removed */
    int64_t oldest_data;    /* no data file that stays has a lower sequence number */
    bool *holds_named;      /* for each manifest */
    manifest_reader *reader;
    buffer key;
} removal;

static serac_status identity_key(removal *state, const data_file *file, slice *key, serac_error *error)
{
    state->key.size = 0;
    data_file_append_identity_key(&state->key, file);
    *key = buffer_slice(&state->key);
    return buffer_check(&state->key, error);
}

static serac_status note_named_path(void *argument, size_t index, size_t worker, const manifest_entry *entry,
                                    serac_error *error)
{
    (void)worker;
    (void)error;
    removal *state = argument;
    if (hash_map_find(&state->named_paths, slice_from_string(entry->file.file_path)))
        state->holds_named[index] = true;
    return SERAC_OK;
}

static serac_status find_named_files(removal *state, serac_error *error)
{
    snapshot_draft *draft = state->draft;
    const data_file_list *removed = &draft->change->removed;
    TRY_ALLOC(state->holds_named = arena_new(draft->arena, bool, draft->manifests.count), error);
    for (size_t i = 0; i < removed->count; i++) {
        slice key;
        hash_entry *named;
        TRY(identity_key(state, &removed->items[i], &key, error));
        TRY_ALLOC(named = hash_map_insert(&state->named, key, NULL), error);
        named->pointer = &removed->items[i];
        TRY_ALLOC(hash_map_insert(&state->named_paths, slice_from_string(removed->items[i].file_path), NULL), error);
    }
    if (removed->count == 0)
        return SERAC_OK;
    manifest_read_options paths_only = {.live_only = true, .select_metrics = true};
    return manifests_visit(draft->files->io, draft->base, draft->manifests.items, draft->manifests.count, &paths_only,
                           note_named_path, state, error);
}

/* Whether a delete file has no data file left to apply to. */
static bool is_dangling(const removal *state, const manifest_entry *entry)
{
    if (entry->sequence_number < state->oldest_data)
        return true;
    slice target = data_file_delete_target(&entry->file);
    return entry->file.content == CONTENT_POSITION_DELETES && target.data &&
           hash_map_find(&state->removed_paths, target);
}

static serac_status decide(removal *state, const manifest_entry *entry, bool *removed, serac_error *error)
{
    const data_file *file = &entry->file;
    slice key;
    TRY(identity_key(state, file, &key, error));
    hash_entry *named = hash_map_find(&state->named, key);
    if (named)
        named->pointer = NULL;
    *removed = named || (file->content != CONTENT_DATA && is_dangling(state, entry));
    if (*removed || !state->has_scope)
        return SERAC_OK;
    verdict outcome;
    TRY(scope_test_file(&state->scope, file, &outcome, error));
    if (outcome == MATCHES_SOME && file->content == CONTENT_DATA)
        return fail(error, SERAC_CONFLICT, "snapshot %" PRId64 " added %s, of which the filter may match only a part",
                    entry->snapshot_id, file->file_path);
    *removed = outcome == MATCHES_ALL;
    return SERAC_OK;
}

static serac_status holds_removed_file(removal *state, const manifest_file *manifest, bool *found, serac_error *error)
{
    TRY(manifest_reader_open(state->reader, manifest, error));
    for (*found = false; !*found;) {
        const manifest_entry *entry;
        TRY(manifest_reader_next(state->reader, &entry, error));
        if (!entry)
            break;
        TRY(decide(state, entry, found, error));
    }
    return SERAC_OK;
}

static serac_status copy_entries(removal *state, manifest_file *manifest, manifest_writer *writer, serac_error *error)
{
    TRY(manifest_reader_open(state->reader, manifest, error));
    for (;;) {
        const manifest_entry *entry;
        TRY(manifest_reader_next(state->reader, &entry, error));
        if (!entry)
            return manifest_writer_finish(writer, state->draft->arena, manifest, error);
        bool removed;
        TRY(decide(state, entry, &removed, error));
        if (!removed) {
            TRY(manifest_writer_keep(writer, entry, error));
            continue;
        }
        TRY(manifest_writer_delete(writer, entry, error));
        TRY(summary_count(&state->draft->summary, ENTRY_DELETED, &entry->file, error));
        if (entry->file.content == CONTENT_DATA)
            TRY_ALLOC(hash_map_insert(&state->removed_paths, slice_from_string(entry->file.file_path), NULL), error);
    }
}

static serac_status filter_manifest(removal *state, size_t index, serac_error *error)
{
    snapshot_draft *draft = state->draft;
    manifest_file *manifest = &draft->manifests.items[index];
    bool changes = state->holds_named[index];
    bool may_change = false;
    if (state->has_scope)
        TRY(scope_test_manifest(&state->scope, manifest, &may_change, error));
    may_change |= manifest->content == MANIFEST_DELETES && state->removed_paths.entries.count;
    if (!changes && may_change)
        TRY(holds_removed_file(state, manifest, &changes, error));
    if (!changes)
        return SERAC_OK;

    manifest_writer *writer;
    TRY(metadata_files_new_manifest(draft->files, draft->base, manifest->partition_spec_id, manifest->content, &writer,
                                    error));
    serac_status status = copy_entries(state, manifest, writer, error);
    manifest_writer_free(writer);
    draft->manifests_replaced++;
    return status;
}

static serac_status filter_manifests(removal *state, manifest_content content, serac_error *error)
{
    snapshot_draft *draft = state->draft;
    for (size_t i = 0; i < draft->manifests.count; i++) {
        TRY(context_check(io_context(draft->files->io), error));
        if (draft->manifests.items[i].content == content)
            TRY(filter_manifest(state, i, error));
    }
    return SERAC_OK;
}

static int64_t oldest_data_sequence_number(const snapshot_draft *draft)
{
    int64_t oldest = draft->base->last_sequence_number + 1;
    for (size_t i = 0; i < draft->manifests.count; i++) {
        const manifest_file *manifest = &draft->manifests.items[i];
        if (manifest->content == MANIFEST_DATA && manifest_may_have_live_files(manifest))
            oldest = MIN(oldest, manifest->min_sequence_number);
    }
    const snapshot_change *change = draft->change;
    for (size_t i = 0; change->added_sequence_numbers && i < change->added.count; i++) {
        if (change->added.items[i].content == CONTENT_DATA && change->added_sequence_numbers[i] != MANIFEST_NULL)
            oldest = MIN(oldest, change->added_sequence_numbers[i]);
    }
    return oldest;
}

/* A delete file that another writer replaced already is no loss, unless rewriting it is the point of the change. */
static serac_status check_all_found(const removal *state, serac_error *error)
{
    const snapshot_draft *draft = state->draft;
    for (size_t i = 0; i < state->named.entries.count; i++) {
        const data_file *missing = state->named.entries.items[i].pointer;
        if (missing && (missing->content == CONTENT_DATA || draft->change->kind == CHANGE_REWRITE_FILES))
            return fail(error, SERAC_CONFLICT, "%s is to be removed, but snapshot %" PRId64 " no longer holds it",
                        missing->file_path, draft->parent ? draft->parent->id : SNAPSHOT_NONE);
    }
    return SERAC_OK;
}

static serac_status remove_files(removal *state, serac_error *error)
{
    snapshot_draft *draft = state->draft;
    if (draft->change->kind == CHANGE_REPLACE_PARTITIONS)
        TRY(scope_of_overwrite(draft->arena, draft->base, &draft->change->added, &state->scope, error));
    TRY(find_named_files(state, error));
    TRY(manifest_reader_new(draft->files->io, draft->base, &(manifest_read_options){.live_only = true}, &state->reader,
                            error));
    TRY(filter_manifests(state, MANIFEST_DATA, error));
    state->oldest_data = oldest_data_sequence_number(draft);
    TRY(filter_manifests(state, MANIFEST_DELETES, error));
    return check_all_found(state, error);
}

serac_status draft_remove_files(snapshot_draft *draft, serac_error *error)
{
    const snapshot_change *change = draft->change;
    removal state = {draft, change->remove_filter || change->kind == CHANGE_REPLACE_PARTITIONS,
                     scope_of_filter(draft->arena, draft->base, change->remove_filter)};
    if (!state.has_scope && change->removed.count == 0)
        return SERAC_OK;
    serac_status status = remove_files(&state, error);
    manifest_reader_free(state.reader);
    scope_free(&state.scope);
    hash_map_free(&state.named);
    hash_map_free(&state.named_paths);
    hash_map_free(&state.removed_paths);
    buffer_free(&state.key);
    return status;
}
