/* Merging manifests. Those of one content and spec are packed, oldest first, into bins of the target size, so that the
 * one bin with room left is the newest. That one is merged only once it holds the minimum count. */
#include "commit/draft.h"
#include "manifest/reader.h"
#include "metadata/table_properties.h"

typedef struct merger {
    snapshot_draft *draft;
    bool enabled;
    int64_t target_size;
    int64_t min_count;
    manifest_list result;
    manifest_reader *reader; /* made on first need */
} merger;

/* What this snapshot did stays as it is, with any explicit sequence number. What others did becomes history. */
static serac_status merge_entry(manifest_writer *writer, int64_t snapshot_id, const manifest_entry *entry,
                                serac_error *error)
{
    if (entry->snapshot_id == snapshot_id)
        return manifest_writer_put(writer, entry, error);
    return entry->status == ENTRY_DELETED ? SERAC_OK : manifest_writer_keep(writer, entry, error);
}

static serac_status merge_entries(merger *state, const manifest_file *bin, size_t count, manifest_writer *writer,
                                  manifest_file *merged, serac_error *error)
{
    snapshot_draft *draft = state->draft;
    for (size_t i = 0; i < count; i++) {
        TRY(context_check(io_context(draft->files->io), error));
        TRY(manifest_reader_open(state->reader, &bin[i], error));
        const manifest_entry *entry;
        TRY(manifest_reader_next(state->reader, &entry, error));
        while (entry) {
            TRY(merge_entry(writer, draft->files->snapshot_id, entry, error));
            TRY(manifest_reader_next(state->reader, &entry, error));
        }
        draft->manifests_replaced += bin[i].added_snapshot_id != draft->files->snapshot_id;
    }
    return manifest_writer_finish(writer, draft->arena, merged, error);
}

/* The result has room for every manifest. */
static serac_status put_bin(merger *state, const manifest_file *bin, size_t count, bool merge, serac_error *error)
{
    snapshot_draft *draft = state->draft;
    if (!merge) {
        memcpy(state->result.items + state->result.count, bin, count * sizeof *bin);
        state->result.count += count;
        return SERAC_OK;
    }
    if (!state->reader)
        TRY(manifest_reader_new(draft->files->io, draft->base, NULL, &state->reader, error));
    manifest_writer *writer;
    TRY(metadata_files_new_manifest(draft->files, draft->base, bin->partition_spec_id, bin->content, &writer, error));
    serac_status status = merge_entries(state, bin, count, writer, &state->result.items[state->result.count++], error);
    manifest_writer_free(writer);
    return status;
}

/* A spec that cannot be written is left alone. */
static bool can_merge(const merger *state, int32_t spec_id)
{
    const partition_spec *spec = table_metadata_spec(state->draft->base, spec_id);
    return state->enabled && spec && partition_spec_check_writable(spec, NULL) == SERAC_OK;
}

static serac_status merge_group(merger *state, const manifest_file *group, size_t count, serac_error *error)
{
    /* Too few to be worth it: a commit then never rewrites the manifests of a large load. */
    if ((int64_t)count < state->min_count || !can_merge(state, group->partition_spec_id))
        return put_bin(state, group, count, false, error);
    bool *starts_bin;
    TRY_ALLOC(starts_bin = arena_new(state->draft->arena, bool, count + 1), error);
    starts_bin[count] = true;
    int64_t room = state->target_size;
    for (size_t i = count; i-- > 0;) {
        int64_t length = MAX(group[i].manifest_length, 0);
        if (length > room) {
            starts_bin[i + 1] = true;
            room = state->target_size;
        }
        room = MAX(room - length, 0);
    }
    for (size_t start = 0, end = 1; start < count; end++) {
        if (!starts_bin[end])
            continue;
        size_t size = end - start;
        TRY(put_bin(state, group + start, size, size > 1 && (start > 0 || (int64_t)size >= state->min_count), error));
        start = end;
    }
    return SERAC_OK;
}

static serac_status merge_content(merger *state, manifest_content content, serac_error *error)
{
    const manifest_list *all = &state->draft->manifests;
    bool *taken;
    manifest_file *group;
    TRY_ALLOC(taken = arena_new(state->draft->arena, bool, all->count), error);
    TRY_ALLOC(group = arena_alloc(state->draft->arena, all->count * sizeof *group), error);
    for (size_t first = 0; first < all->count; first++) {
        if (taken[first] || all->items[first].content != content)
            continue;
        size_t count = 0;
        for (size_t i = first; i < all->count; i++) {
            if (all->items[i].content == content &&
                all->items[i].partition_spec_id == all->items[first].partition_spec_id) {
                taken[i] = true;
                group[count++] = all->items[i];
            }
        }
        TRY(merge_group(state, group, count, error));
    }
    return SERAC_OK;
}

serac_status draft_merge_manifests(snapshot_draft *draft, serac_error *error)
{
    const properties *settings = &draft->base->properties;
    merger state = {draft};
    TRY(table_property_boolean(settings, PROPERTY_MANIFEST_MERGE_ENABLED, &state.enabled, error));
    TRY(table_property_integer(settings, PROPERTY_MANIFEST_TARGET_SIZE_BYTES, &state.target_size, error));
    TRY(table_property_integer(settings, PROPERTY_MANIFEST_MIN_COUNT_TO_MERGE, &state.min_count, error));
    state.enabled &= draft->change->kind != CHANGE_REWRITE_MANIFESTS;
    TRY_ALLOC(list_reserve(draft->arena, &state.result, draft->manifests.count), error);
    serac_status status = merge_content(&state, MANIFEST_DATA, error);
    if (status == SERAC_OK)
        status = merge_content(&state, MANIFEST_DELETES, error);
    manifest_reader_free(state.reader);
    draft->manifests = state.result;
    return status;
}
