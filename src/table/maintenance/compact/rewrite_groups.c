#include "table/maintenance/compact/rewrite_groups.h"

#include <stdlib.h>

#include "base/hash_map.h"
#include "base/text.h"
#include "commit/partition_types.h"

/* ---- Options. */

static const char *const shared_keys[] = {
    "target-file-size-bytes",
    "min-file-size-bytes",
    "max-file-size-bytes",
    "min-input-files",
    "rewrite-all",
    "max-file-group-size-bytes",
    "max-file-group-input-files",
    "max-files-to-rewrite",
    "max-concurrent-file-group-rewrites",
    "rewrite-job-order",
    "partial-progress.enabled",
    "partial-progress.max-commits",
    "partial-progress.max-failed-commits",
};

static const char *const job_order_names[] = {
    [ORDER_NONE] = "none",
    [ORDER_BYTES_ASCENDING] = "bytes-asc",
    [ORDER_BYTES_DESCENDING] = "bytes-desc",
    [ORDER_FILES_ASCENDING] = "files-asc",
    [ORDER_FILES_DESCENDING] = "files-desc",
};

static serac_status check_keys(const properties *given, const char *const *own_keys, size_t own_count,
                               serac_error *error)
{
    for (size_t i = 0; i < given->count; i++) {
        const char *key = given->items[i].key;
        if (text_is_among(key, shared_keys, COUNT_OF(shared_keys)) || text_is_among(key, own_keys, own_count))
            continue;
        buffer valid = {0};
        for (size_t k = 0; k < COUNT_OF(shared_keys) + own_count; k++)
            buffer_printf(&valid, "%s%s", k ? ", " : "",
                          k < COUNT_OF(shared_keys) ? shared_keys[k] : own_keys[k - COUNT_OF(shared_keys)]);
        const char *list = buffer_string(&valid);
        serac_status status = list ? fail(error, SERAC_INVALID, "unknown option '%s'; the options are %s", key, list)
                                   : fail_no_memory(error);
        buffer_free(&valid);
        return status;
    }
    return SERAC_OK;
}

serac_status rewrite_option_integer(const properties *given, const char *key, int64_t fallback, int64_t least,
                                    int64_t *number, serac_error *error)
{
    TRY(properties_get_integer(given, key, fallback, number, error));
    if (*number < least)
        return fail(error, SERAC_INVALID, "%s is %" PRId64 ", but must be at least %" PRId64, key, *number, least);
    return SERAC_OK;
}

static serac_status read_sizes(const properties *given, rewrite_settings *settings, serac_error *error)
{
    TRY(rewrite_option_integer(given, "target-file-size-bytes", settings->target_size, 1, &settings->target_size,
                               error));
    int64_t target = MIN(settings->target_size, INT64_MAX / 16);
    TRY(rewrite_option_integer(given, "min-file-size-bytes", target * 3 / 4, 0, &settings->min_size, error));
    TRY(rewrite_option_integer(given, "max-file-size-bytes", MAX(target * 9 / 5, target + 1), 1, &settings->max_size,
                               error));
    if (settings->min_size >= target || settings->max_size <= target)
        return fail(error, SERAC_INVALID,
                    "target-file-size-bytes (%" PRId64 ") must lie between min-file-size-bytes (%" PRId64
                    ") and max-file-size-bytes (%" PRId64 ")",
                    target, settings->min_size, settings->max_size);
    return SERAC_OK;
}

static serac_status read_order(const properties *given, job_order *order, serac_error *error)
{
    const char *name = properties_get(given, "rewrite-job-order", "none");
    for (size_t i = 0; i < COUNT_OF(job_order_names); i++) {
        *order = (job_order)i;
        if (text_is_word(slice_from_string(name), job_order_names[i]))
            return SERAC_OK;
    }
    return fail(error, SERAC_INVALID,
                "rewrite-job-order is '%s', but must be none, bytes-asc, bytes-desc, files-asc or files-desc", name);
}

serac_status rewrite_settings_read(const properties *given, const char *const *own_keys, size_t own_count,
                                   const table_metadata *table, table_property target_size, rewrite_settings *settings,
                                   serac_error *error)
{
    const struct {
        const char *key;
        int64_t fallback;
        int64_t *number;
    } counts[] = {
        {"min-input-files", 5, &settings->min_input_files},
        {"max-file-group-size-bytes", INT64_C(100) << 30, &settings->max_group_size},
        {"max-file-group-input-files", INT64_MAX, &settings->max_group_files},
        {"max-files-to-rewrite", INT64_MAX, &settings->max_files},
        {"max-concurrent-file-group-rewrites", INT64_MAX, &settings->max_concurrent_groups},
        {"partial-progress.max-commits", 10, &settings->max_commits},
    };
    TRY(check_keys(given, own_keys, own_count, error));
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        TRY(rewrite_option_integer(given, counts[i].key, counts[i].fallback, 1, counts[i].number, error));
    TRY(rewrite_option_integer(given, "partial-progress.max-failed-commits", settings->max_commits, 0,
                               &settings->max_failed_commits, error));
    TRY(properties_get_boolean(given, "rewrite-all", false, &settings->rewrite_all, error));
    TRY(properties_get_boolean(given, "partial-progress.enabled", false, &settings->partial_progress, error));
    TRY(table_property_integer(&table->properties, target_size, &settings->target_size, error));
    TRY(read_sizes(given, settings, error));
    return read_order(given, &settings->order, error);
}

/* ---- Planning. */

typedef struct packer {
    partition_types types;
    const rewrite_settings *settings;
    rewrite_group_list *groups;
    hash_map open_groups; /* from a partition to the position of its last group */
    buffer key;
} packer;

static serac_status pack_input(packer *state, const rewrite_input *input, serac_error *error)
{
    const rewrite_settings *settings = state->settings;
    const data_file *file = &input->entry->file;
    int64_t size = file->file_size_in_bytes;
    if (!settings->rewrite_all && !input->forced && size >= settings->min_size && size <= settings->max_size)
        return SERAC_OK;
    const data_type *partition_type;
    TRY(partition_types_get(&state->types, file->spec_id, &partition_type, error));
    state->key.size = 0;
    buffer_append_byte(&state->key, input->other_spec);
    if (!input->other_spec)
        data_file_append_partition_key(&state->key, partition_type, file);
    TRY(buffer_check(&state->key, error));

    bool is_new;
    hash_entry *open = hash_map_insert(&state->open_groups, buffer_slice(&state->key), &is_new);
    TRY_ALLOC(open, error);
    const rewrite_group *last = is_new ? NULL : &state->groups->items[open->number];
    if (!last || size > settings->max_group_size - last->size ||
        (int64_t)last->inputs.count == settings->max_group_files) {
        open->number = (int64_t)state->groups->count;
        TRY_ALLOC(list_push(state->types.arena, state->groups, (rewrite_group){0}), error);
    }
    rewrite_group *group = &state->groups->items[open->number];
    group->size += size;
    TRY_ALLOC(list_push(state->types.arena, &group->inputs, *input), error);
    return SERAC_OK;
}

static bool is_worth_rewriting(const rewrite_settings *settings, const rewrite_group *group)
{
    int64_t count = (int64_t)group->inputs.count;
    for (int64_t i = 0; i < count; i++)
        if (group->inputs.items[i].forced)
            return true;
    return settings->rewrite_all || group->size > settings->max_size ||
           (count > 1 && (count >= settings->min_input_files || group->size > settings->target_size));
}

static void keep_worthwhile(const rewrite_settings *settings, rewrite_group_list *groups)
{
    size_t kept = 0;
    uint64_t files_left = (uint64_t)settings->max_files;
    for (size_t i = 0; i < groups->count && files_left > 0; i++) {
        rewrite_group group = groups->items[i];
        if (!is_worth_rewriting(settings, &group))
            continue;
        while (group.inputs.count > files_left)
            group.size -= group.inputs.items[--group.inputs.count].entry->file.file_size_in_bytes;
        files_left -= group.inputs.count;
        groups->items[kept++] = group;
    }
    groups->count = kept;
}

static int compare_sizes(const void *left, const void *right)
{
    const rewrite_group *a = left;
    const rewrite_group *b = right;
    return (a->size > b->size) - (a->size < b->size);
}

static int compare_counts(const void *left, const void *right)
{
    const rewrite_group *a = left;
    const rewrite_group *b = right;
    return (a->inputs.count > b->inputs.count) - (a->inputs.count < b->inputs.count);
}

static void sort_groups(job_order order, rewrite_group_list *groups)
{
    if (order == ORDER_NONE || groups->count < 2)
        return;
    bool by_size = order == ORDER_BYTES_ASCENDING || order == ORDER_BYTES_DESCENDING;
    qsort(groups->items, groups->count, sizeof(rewrite_group), by_size ? compare_sizes : compare_counts);
    bool descending = order == ORDER_BYTES_DESCENDING || order == ORDER_FILES_DESCENDING;
    for (size_t low = 0, high = groups->count - 1; descending && low < high; low++, high--) {
        rewrite_group moved = groups->items[low];
        groups->items[low] = groups->items[high];
        groups->items[high] = moved;
    }
}

serac_status rewrite_groups_plan(arena *arena, const table_metadata *table, const rewrite_settings *settings,
                                 const rewrite_input_list *inputs, rewrite_group_list *groups, serac_error *error)
{
    packer state = {{arena, table}, settings, groups};
    serac_status status = SERAC_OK;
    for (size_t i = 0; status == SERAC_OK && i < inputs->count; i++)
        status = pack_input(&state, &inputs->items[i], error);
    hash_map_free(&state.open_groups);
    buffer_free(&state.key);
    TRY(status);
    keep_worthwhile(settings, groups);
    sort_groups(settings->order, groups);
    return SERAC_OK;
}

/* ---- Running. */

static void estimate(const rewrite_settings *settings, const rewrite_group_list *groups, compact_result *result)
{
    for (size_t i = 0; i < groups->count; i++) {
        const rewrite_group *group = &groups->items[i];
        result->rewritten_files += (int64_t)group->inputs.count;
        result->rewritten_bytes += group->size;
        result->added_files += (group->size - 1) / settings->target_size + 1;
        result->added_bytes += group->size;
    }
}

serac_status rewrite_groups_run(const rewrite_settings *settings, const rewrite_group_list *groups, bool dry_run,
                                groups_rewriter *rewriter, void *argument, compact_result *result, serac_error *error)
{
    if (dry_run) {
        estimate(settings, groups, result);
        return SERAC_OK;
    }
    size_t commit_count = settings->partial_progress ? (size_t)settings->max_commits : 1;
    int64_t failed_commits = 0;
    for (size_t start = 0; start < groups->count;) {
        size_t count = MIN((groups->count - 1) / commit_count + 1, groups->count - start);
        serac_status status = rewriter(argument, groups->items + start, count, error);
        if (status != SERAC_CONFLICT || !settings->partial_progress || ++failed_commits > settings->max_failed_commits)
            TRY(status);
        for (size_t i = 0; status != SERAC_OK && i < count; i++)
            result->failed_files += (int64_t)groups->items[start + i].inputs.count;
        start += count;
    }
    return SERAC_OK;
}

serac_status rewrite_commit(const rewrite *run, const snapshot *head, file_content content, snapshot_change *change,
                            serac_error *error)
{
    serac_table *table = run->table;
    compact_result *result = run->result;
    if (run->io != table->io)
        TRY(io_sync(run->io, error));
    change->kind = CHANGE_REWRITE_FILES;
    change->branch = run->options->branch;
    change->read_snapshot = head;
    int64_t snapshot_id;
    TRY(table_commit_snapshot(table, change, &snapshot_id, error));
    for (size_t i = 0; i < change->removed.count; i++) {
        const data_file *file = &change->removed.items[i];
        result->rewritten_files += file->content == content;
        result->rewritten_bytes += file->content == content ? file->file_size_in_bytes : 0;
    }
    for (size_t i = 0; i < change->added.count; i++) {
        const data_file *file = &change->added.items[i];
        result->added_files++;
        result->added_bytes +=
            data_file_is_deletion_vector(file) ? file->content_size_in_bytes : file->file_size_in_bytes;
    }
    const snapshot *made = table_metadata_snapshot(table->metadata, snapshot_id);
    int64_t removed = 0;
    if (made && content == CONTENT_DATA)
        (void)properties_get_integer(&made->summary, "removed-delete-files", 0, &removed, NULL);
    result->removed_delete_files += removed;
    return SERAC_OK;
}

rewrite rewrite_start(serac_table *table, const compact_options *options, compact_result *result)
{
    *result = (compact_result){0};
    return (rewrite){table, options, result, table_metadata_retain(table->metadata), io_retain(table->io)};
}

void rewrite_free(rewrite *run)
{
    data_reader_free(run->reader);
    scan_plan_free(&run->plan);
    io_release(run->io);
    table_metadata_release(run->metadata);
    arena_free(&run->arena);
}
