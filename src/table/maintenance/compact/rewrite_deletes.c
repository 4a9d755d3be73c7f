/* rewrite_position_delete_files and convert_equality_deletes. Both find the deleted positions of each live data file
 * that the old delete files reach, and write those anew; positions of files that are gone are thereby dropped. */
#include "base/pool.h"
#include "commit/scope.h"
#include "data/deletes/position_writer.h"
#include "data/read/reader.h"
#include "table/maintenance/compact/rewrite_groups.h"
#include "types/metadata_columns.h"

typedef struct delete_rewrite {
    rewrite run; /* its plan is of the whole table, and its reader of _pos and _deleted */
    field columns[2];
    data_type row_type;
    /* Of one commit. */
    file_content content;  /* that it replaces */
    LIST(scan_task) tasks; /* each with the deletes that its new ones must repeat */
    position_writer *writer;
} delete_rewrite;

/* ---- One commit. */

typedef struct position_sink {
    position_writer *writer;
    const data_file *target;
} position_sink;

static serac_status add_deleted_rows(void *argument, vector *batch, serac_error *error)
{
    const position_sink *sink = argument;
    const int64_t *all = batch->children[0]->data;
    const uint8_t *deleted = batch->children[1]->data;
    int64_t positions[1024];
    for (size_t row = 0; row < batch->length;) {
        size_t count = 0;
        for (; row < batch->length && count < COUNT_OF(positions); row++) {
            positions[count] = all[row];
            count += bitmap_get(deleted, row);
        }
        TRY(position_writer_add(sink->writer, sink->target, positions, count, error));
    }
    return SERAC_OK;
}

static serac_status find_positions(void *argument, size_t index, size_t worker, serac_error *error)
{
    (void)worker;
    const delete_rewrite *state = argument;
    const scan_task *task = &state->tasks.items[index];
    if (state->content == CONTENT_EQUALITY_DELETES) {
        batch_stream *rows;
        TRY(data_reader_open_task(state->run.reader, task, &rows, error));
        return stream_consume(rows, add_deleted_rows, &(position_sink){state->writer, &task->entry.file}, error);
    }
    deletion_vector *deleted;
    TRY(data_reader_deleted_positions(state->run.reader, task, &deleted, error));
    serac_status status = deleted ? position_writer_merge(state->writer, &task->entry.file, deleted, error) : SERAC_OK;
    deletion_vector_free(deleted);
    return status;
}

/* A data file has one deletion vector, which hides all other position deletes. So in version 3 the new one repeats
 * those, and the old one goes. */
static serac_status add_task(delete_rewrite *state, const scan_task *task, const bool *replaced,
                             snapshot_change *change, serac_error *error)
{
    bool reached = false;
    for (size_t i = 0; i < task->delete_count; i++)
        reached |= replaced[task->deletes[i]];
    if (!reached)
        return SERAC_OK;
    LIST(uint32_t) repeated = {0};
    for (size_t i = 0; i < task->delete_count; i++) {
        const data_file *file = &state->run.plan.deletes[task->deletes[i]].file;
        bool hidden = state->run.metadata->format_version >= 3 && file->content == CONTENT_POSITION_DELETES;
        if (replaced[task->deletes[i]] || hidden)
            TRY_ALLOC(list_push(&state->run.arena, &repeated, task->deletes[i]), error);
        if (hidden && !replaced[task->deletes[i]] && data_file_delete_target(file).data)
            TRY_ALLOC(list_push(&state->run.arena, &change->removed, *file), error);
    }
    scan_task narrowed = {task->entry, task->residual, repeated.items, repeated.count};
    TRY_ALLOC(list_push(&state->run.arena, &state->tasks, narrowed), error);
    TRY_ALLOC(list_push(&state->run.arena, &change->referenced_files, task->entry.file.file_path), error);
    return SERAC_OK;
}

/* Positions that were equality deletes get a new sequence number, so that a compaction that began before those
 * deletes sees a conflict. Moved position deletes keep the newest number that they had. */
static serac_status write_and_commit(delete_rewrite *state, const bool *replaced, serac_error *error)
{
    snapshot_change change = {0};
    int64_t newest = 0;
    for (size_t i = 0; i < state->run.plan.delete_count; i++) {
        if (!replaced[i])
            continue;
        TRY_ALLOC(list_push(&state->run.arena, &change.removed, state->run.plan.deletes[i].file), error);
        newest = MAX(newest, state->run.plan.deletes[i].sequence_number);
    }
    state->tasks.count = 0;
    for (size_t i = 0; i < state->run.plan.task_count; i++)
        TRY(add_task(state, &state->run.plan.tasks[i], replaced, &change, error));
    TRY(position_writer_new(state->run.io, state->run.metadata, GRANULARITY_OF_TABLE, &state->writer, error));
    position_writer_set_target_size(state->writer, state->run.settings.target_size);
    TRY(pool_for(state->run.table->context, state->tasks.count, find_positions, state, error));
    TRY(position_writer_finish(state->writer, &change.added, error));
    if (state->content == CONTENT_POSITION_DELETES) {
        int64_t *numbers = arena_new(&state->run.arena, int64_t, change.added.count);
        TRY_ALLOC(change.added_sequence_numbers = numbers, error);
        for (size_t i = 0; i < change.added.count; i++)
            numbers[i] = newest;
    }
    return rewrite_commit(&state->run, state->run.head, state->content, &change, error);
}

static serac_status rewrite_groups(void *argument, const rewrite_group *groups, size_t count, serac_error *error)
{
    delete_rewrite *state = argument;
    bool *replaced = arena_new(&state->run.arena, bool, state->run.plan.delete_count);
    TRY_ALLOC(replaced, error);
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < groups[i].inputs.count; k++)
            replaced[groups[i].inputs.items[k].index] = true;
    serac_status status = write_and_commit(state, replaced, error);
    if (may_be_committed(status))
        position_writer_free(state->writer);
    else
        position_writer_abort(state->writer);
    state->writer = NULL;
    return status;
}

/* ---- Choosing the delete files. */

/* The filter only chooses among delete files: the plan must hold every data file that they reach. */
static serac_status list_inputs(delete_rewrite *state, rewrite_input_list *inputs, serac_error *error)
{
    const expression *filter = expression_constant(true);
    if (state->run.options->filter)
        TRY(expression_bind(&state->run.arena, state->run.options->filter, state->run.metadata->schema->type, &filter,
                            error));
    row_scope scope = scope_of_filter(&state->run.arena, state->run.metadata, filter);
    serac_status status = SERAC_OK;
    for (size_t i = 0; status == SERAC_OK && i < state->run.plan.delete_count; i++) {
        const manifest_entry *entry = &state->run.plan.deletes[i];
        if (state->run.options->leaves && state->run.options->leaves(state->run.options->argument, &entry->file))
            continue;
        verdict outcome = MATCHES_NONE;
        if (entry->file.content == state->content && !data_file_is_deletion_vector(&entry->file))
            status = scope_test_file(&scope, &entry->file, &outcome, error);
        if (outcome != MATCHES_NONE && !list_push(&state->run.arena, inputs, (rewrite_input){entry, i}))
            status = fail_no_memory(error);
    }
    scope_free(&scope);
    return status;
}

static serac_status read_settings(delete_rewrite *state, serac_error *error)
{
    rewrite_settings *settings = &state->run.settings;
    TRY(rewrite_settings_read(&state->run.options->settings, NULL, 0, state->run.metadata,
                              PROPERTY_DELETE_TARGET_FILE_SIZE_BYTES, settings, error));
    settings->rewrite_all |= state->content == CONTENT_EQUALITY_DELETES;
    /* Two commits must not each write a vector for one data file, so a partition stays one group. */
    if (state->run.metadata->format_version >= 3)
        settings->max_group_size = settings->max_group_files = INT64_MAX;
    return SERAC_OK;
}

static serac_status plan_and_rewrite(delete_rewrite *state, serac_error *error)
{
    TRY(read_settings(state, error));
    TRY(table_write_head(state->run.table, state->run.options->branch, &state->run.head, error));
    TRY(scan_plan_build(state->run.io, state->run.metadata, &(plan_options){.snapshot = state->run.head},
                        &state->run.plan, error));
    rewrite_input_list inputs = {0};
    rewrite_group_list groups = {0};
    TRY(list_inputs(state, &inputs, error));
    TRY(rewrite_groups_plan(&state->run.arena, state->run.metadata, &state->run.settings, &inputs, &groups, error));

    metadata_column_by_id(FIELD_ID_POS, &state->columns[0]);
    metadata_column_by_id(FIELD_ID_DELETED, &state->columns[1]);
    state->row_type = (data_type){TYPE_STRUCT, .fields = state->columns, .field_count = COUNT_OF(state->columns)};
    TRY(data_reader_new(state->run.io, state->run.metadata, &state->run.plan,
                        &(read_options){.row_type = &state->row_type}, &state->run.reader, error));
    return rewrite_groups_run(&state->run.settings, &groups, state->run.options->dry_run, rewrite_groups, state,
                              state->run.result, error);
}

static serac_status rewrite_deletes(serac_table *table, file_content content, const compact_options *options,
                                    compact_result *result, serac_error *error)
{
    delete_rewrite state = {rewrite_start(table, options, result), .content = content};
    serac_status status = plan_and_rewrite(&state, error);
    rewrite_free(&state.run);
    return status;
}

serac_status table_rewrite_position_deletes(serac_table *table, const compact_options *options, compact_result *result,
                                            serac_error *error)
{
    return rewrite_deletes(table, CONTENT_POSITION_DELETES, options, result, error);
}

serac_status table_convert_equality_deletes(serac_table *table, const compact_options *options, compact_result *result,
                                            serac_error *error)
{
    compact_options whole = {.branch = options->branch, .dry_run = options->dry_run};
    return rewrite_deletes(table, CONTENT_EQUALITY_DELETES, &whole, result, error);
}
