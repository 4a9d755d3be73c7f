/* Compares the plans of a snapshot and of its parent. A file that one alone has gives its live rows. A file that both
 * have, with other deletes, gives the rows that are live in one and deleted in the other. */
#include "table/read/snapshot_diff.h"

#include <inttypes.h>

#include "arrow/parallel_stream.h"
#include "base/hash_map.h"
#include "base/memory.h"

typedef struct changed_file {
    const scan_task *task;
    const scan_task *opposite; /* the same file on the other side, or NULL */
} changed_file;

typedef struct side_state {
    scan_plan plan;
    data_reader *reader;
    LIST(changed_file) files;
    const struct side_state *opposite;
} side_state;

struct snapshot_diff {
    serac_context *context;
    const data_type *row_type;
    side_state sides[2];
};

static bool is_same_delete_file(const data_file *a, const data_file *b)
{
    return a->content_offset == b->content_offset && strcmp(a->file_path, b->file_path) == 0;
}

/* Whether the opposite task may delete a row that this one does not. Both list their deletes in the same order. */
static bool opposite_deletes_more(const side_state *side, const scan_task *task, const scan_task *opposite)
{
    size_t own = 0;
    for (size_t i = 0; i < opposite->delete_count; i++) {
        const data_file *file = &side->opposite->plan.deletes[opposite->deletes[i]].file;
        while (own < task->delete_count && !is_same_delete_file(&side->plan.deletes[task->deletes[own]].file, file))
            own++;
        if (own == task->delete_count)
            return true;
    }
    return false;
}

static serac_status find_changed_files(side_state *side, hash_map *by_path, serac_error *error)
{
    const scan_plan *other = &side->opposite->plan;
    for (size_t i = 0; i < other->task_count; i++) {
        hash_entry *entry = hash_map_insert(by_path, slice_from_string(other->tasks[i].entry.file.file_path), NULL);
        TRY_ALLOC(entry, error);
        entry->pointer = &other->tasks[i];
    }
    for (size_t i = 0; i < side->plan.task_count; i++) {
        const scan_task *task = &side->plan.tasks[i];
        const hash_entry *entry = hash_map_find(by_path, slice_from_string(task->entry.file.file_path));
        changed_file file = {task, entry ? entry->pointer : NULL};
        if (!file.opposite || opposite_deletes_more(side, task, file.opposite))
            TRY_ALLOC(list_push(NULL, &side->files, file), error);
    }
    return SERAC_OK;
}

/* An append removes nothing, so its own manifests tell all. */
static serac_status plan_sides(snapshot_diff *diff, file_io *io, const table_metadata *metadata, const snapshot *child,
                               serac_error *error)
{
    bool is_append = child->operation == OPERATION_APPEND;
    plan_options after = {.snapshot = child, .appends_only = is_append, .appended_after = child->parent_id};
    plan_options before = {.snapshot = is_append ? NULL : table_metadata_parent(metadata, child)};
    if (!is_append && !before.snapshot && child->parent_id != SNAPSHOT_NONE)
        return fail(error, SERAC_NOT_FOUND,
                    "the changes of snapshot %" PRId64 " are lost, since its parent has expired: start after it",
                    child->id);
    TRY(scan_plan_build(io, metadata, &before, &diff->sides[SIDE_REMOVED].plan, error));
    return scan_plan_build(io, metadata, &after, &diff->sides[SIDE_ADDED].plan, error);
}

serac_status snapshot_diff_new(file_io *io, const table_metadata *metadata, const snapshot *snapshot,
                               const data_type *row_type, snapshot_diff **diff, serac_error *error)
{
    snapshot_diff *made = memory_new(snapshot_diff, 1);
    TRY_ALLOC(made, error);
    *made = (snapshot_diff){io_context(io), row_type};
    serac_status status = plan_sides(made, io, metadata, snapshot, error);
    for (size_t i = 0; i < COUNT_OF(made->sides) && status == SERAC_OK; i++) {
        side_state *side = &made->sides[i];
        hash_map by_path = {0};
        side->opposite = &made->sides[1 - i];
        status = find_changed_files(side, &by_path, error);
        hash_map_free(&by_path);
        if (status == SERAC_OK)
            status = data_reader_new(io, metadata, &side->plan, &(read_options){row_type}, &side->reader, error);
    }
    if (status == SERAC_OK)
        *diff = made;
    else
        snapshot_diff_free(made);
    return status;
}

void snapshot_diff_free(snapshot_diff *diff)
{
    for (size_t i = 0; diff && i < COUNT_OF(diff->sides); i++) {
        data_reader_free(diff->sides[i].reader);
        scan_plan_free(&diff->sides[i].plan);
        memory_free(diff->sides[i].files.items);
    }
    memory_free(diff);
}

bool snapshot_diff_may_have_rows(const snapshot_diff *diff, diff_side side)
{
    return diff->sides[side].files.count > 0;
}

typedef struct file_rows {
    batch_stream base;
    batch_stream *rows;
    deletion_vector *only;
} file_rows;

static serac_status next_rows(batch_stream *base, vector **batch, serac_error *error)
{
    return stream_next(((file_rows *)base)->rows, batch, error);
}

static void close_rows(batch_stream *base)
{
    file_rows *stream = (file_rows *)base;
    stream_close(stream->rows);
    deletion_vector_free(stream->only);
    memory_free(stream);
}

static serac_status open_file(void *argument, size_t index, batch_stream **part, serac_error *error)
{
    const side_state *side = argument;
    changed_file file = side->files.items[index];
    file_rows *stream = memory_new(file_rows, 1);
    TRY_ALLOC(stream, error);
    serac_status status = SERAC_OK;
    if (file.opposite)
        status = data_reader_deleted_rows(side->opposite->reader, file.opposite, &stream->only, error);
    if (status == SERAC_OK)
        status = data_reader_open_positions(side->reader, file.task, stream->only, &stream->rows, error);
    if (status != SERAC_OK) {
        close_rows(&stream->base);
        return status;
    }
    stream->base = (batch_stream){stream->rows->type, next_rows, close_rows};
    *part = &stream->base;
    return SERAC_OK;
}

serac_status snapshot_diff_rows(snapshot_diff *diff, diff_side side, batch_stream **stream, serac_error *error)
{
    stream_parts parts = {.type = diff->row_type,
                          .count = diff->sides[side].files.count,
                          .open = open_file,
                          .argument = &diff->sides[side]};
    return parallel_stream_new(diff->context, &parts, stream, error);
}
