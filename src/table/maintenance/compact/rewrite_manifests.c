/* Entries are sorted in memory. When they outgrow a share of the budget, those so far are written out as a run of their
 * own, which clusters a little less well and is still correct. */
#include "table/maintenance/compact/rewrite_manifests.h"

#include <stdlib.h>

#include "base/system.h"
#include "commit/metadata_files.h"
#include "manifest/manifest_list.h"
#include "manifest/reader.h"
#include "metadata/table_properties.h"
#include "table/maintenance/cleanup/moving_table.h"

#define BUDGET_SHARE 4

typedef struct rewrite {
    serac_table *table;
    const manifest_rewrite_options *options;
    manifest_rewrite_result *result;
    const partition_spec *spec;
    const data_type *partition_type;
    LIST(size_t) order; /* positions in the partition tuple */
    int64_t target_size;
    metadata_files files;
    manifest_list added;
    string_list removed;
    arena memory;

    /* The entries that were read and are not yet written. */
    manifest_entry_list run;
    int64_t run_length; /* of their manifests */
    arena run_memory;
} rewrite;

static serac_status choose_order(rewrite *state, serac_error *error)
{
    const string_list *names = &state->options->sort_by;
    for (size_t i = 0; i < (names->count > 0 ? names->count : state->spec->field_count); i++) {
        ptrdiff_t position = names->count > 0 ? type_find_name(state->partition_type, names->items[i]) : (ptrdiff_t)i;
        if (position < 0)
            return fail(error, SERAC_INVALID, "cannot sort by %s: the partition fields of spec %" PRId32 " are %s",
                        names->items[i], state->spec->id, type_text(state->partition_type).text);
        TRY_ALLOC(list_push(&state->memory, &state->order, (size_t)position), error);
    }
    return SERAC_OK;
}

static int compare_entries(const void *left, const void *right, void *argument)
{
    const rewrite *state = argument;
    const manifest_entry *a = left;
    const manifest_entry *b = right;
    for (size_t i = 0; i < state->order.count; i++) {
        size_t at = state->order.items[i];
        int order =
            value_compare(state->partition_type->fields[at].type, &a->file.partition[at], &b->file.partition[at]);
        if (order)
            return order;
    }
    if (a->sequence_number != b->sequence_number)
        return a->sequence_number < b->sequence_number ? -1 : 1;
    return strcmp(a->file.file_path, b->file.file_path);
}

static serac_status write_manifest(rewrite *state, manifest_content content, size_t first, size_t end,
                                   serac_error *error)
{
    manifest_writer *writer;
    manifest_file manifest;
    TRY(metadata_files_new_manifest(&state->files, state->table->metadata, state->spec->id, content, &writer, error));
    serac_status status = SERAC_OK;
    for (size_t i = first; i < end && status == SERAC_OK; i++)
        status = manifest_writer_keep(writer, &state->run.items[i], error);
    if (status == SERAC_OK)
        status = manifest_writer_finish(writer, &state->memory, &manifest, error);
    manifest_writer_free(writer);
    TRY(status);
    TRY_ALLOC(list_push(&state->memory, &state->added, manifest), error);
    return SERAC_OK;
}

static serac_status write_run(rewrite *state, manifest_content content, serac_error *error)
{
    size_t count = state->run.count;
    size_t manifests = MIN((size_t)(MAX(state->run_length - 1, 0) / state->target_size) + 1, count);
    system_sort(state->run.items, count, sizeof(manifest_entry), compare_entries, state);
    for (size_t i = 0; i < manifests; i++) {
        TRY(context_check(state->table->context, error));
        TRY(write_manifest(state, content, count * i / manifests, count * (i + 1) / manifests, error));
    }
    state->run = (manifest_entry_list){0};
    state->run_length = 0;
    arena_free(&state->run_memory);
    return SERAC_OK;
}

static serac_status rewrite_content(rewrite *state, const manifest_list *all, manifest_content content,
                                    serac_error *error)
{
    serac_table *table = state->table;
    manifest_list chosen = {0};
    for (size_t i = 0; i < all->count; i++) {
        if (all->items[i].content == content && all->items[i].partition_spec_id == state->spec->id)
            TRY_ALLOC(list_push(&state->memory, &chosen, all->items[i]), error);
    }
    if (chosen.count == 1 && chosen.items[0].manifest_length <= state->target_size)
        return SERAC_OK;
    for (size_t i = 0; i < chosen.count; i++) {
        const manifest_file *manifest = &chosen.items[i];
        TRY(context_check(table->context, error));
        TRY(manifest_read(&state->run_memory, table->io, table->metadata, manifest,
                          &(manifest_read_options){.live_only = true}, &state->run, error));
        TRY_ALLOC(list_push(&state->memory, &state->removed, manifest->manifest_path), error);
        count_add(&state->run_length, manifest->manifest_length);
        if (state->run_memory.size > context_memory(table->context) / BUDGET_SHARE)
            TRY(write_run(state, content, error));
    }
    return write_run(state, content, error);
}

static serac_status write_manifests(rewrite *state, serac_error *error)
{
    const table_metadata *metadata = state->table->metadata;
    int64_t spec_id = state->options->has_spec_id ? state->options->spec_id : metadata->spec->id;
    state->spec = spec_id >= 0 && spec_id <= INT32_MAX ? table_metadata_spec(metadata, (int32_t)spec_id) : NULL;
    if (!state->spec)
        return fail(error, SERAC_INVALID, "the table has no partition spec %" PRId64, spec_id);
    TRY(table_metadata_partition_type(&state->memory, metadata, state->spec, &state->partition_type, error));
    TRY(choose_order(state, error));
    TRY(table_property_integer(&metadata->properties, PROPERTY_MANIFEST_TARGET_SIZE_BYTES, &state->target_size, error));
    state->target_size = MAX(state->target_size, 1);
    TRY(metadata_files_init(&state->files, error));

    manifest_list all = {0};
    TRY(manifest_list_read(&state->memory, state->table->io, metadata->current_snapshot, &all, error));
    TRY(rewrite_content(state, &all, MANIFEST_DATA, error));
    return rewrite_content(state, &all, MANIFEST_DELETES, error);
}

static serac_status attempt(void *argument, serac_error *error)
{
    rewrite state = *(const rewrite *)argument;
    state.files.io = state.table->io;
    serac_status status = write_manifests(&state, error);
    if (status != SERAC_OK) {
        metadata_files_delete_unused(&state.files, NULL, NULL);
    } else if (state.removed.count > 0) {
        snapshot_change change = {.kind = CHANGE_REWRITE_MANIFESTS,
                                  .owns_added = true,
                                  .added_manifests = state.added.items,
                                  .added_manifest_count = state.added.count,
                                  .removed_manifests = state.removed,
                                  .read_snapshot = state.table->metadata->current_snapshot};
        status = table_commit_snapshot(state.table, &change, NULL, error);
    }
    *state.result = (manifest_rewrite_result){(int64_t)state.removed.count, (int64_t)state.added.count};
    arena_free(&state.files.arena);
    arena_free(&state.run_memory);
    arena_free(&state.memory);
    return status;
}

serac_status table_rewrite_manifests(serac_table *table, const manifest_rewrite_options *options,
                                     manifest_rewrite_result *result, serac_error *error)
{
    TRY(table_check_writable(table, error));
    return read_moving_table(table, attempt, &(rewrite){.table = table, .options = options, .result = result}, error);
}
