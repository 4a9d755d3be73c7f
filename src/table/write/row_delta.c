#include "table/write/row_delta.h"

#include "arrow/value_text.h"
#include "base/api.h"
#include "io/canonical.h"
#include "metadata/table_properties.h"
#include "table/write/row_change.h"

typedef struct delta_builder {
    serac_table *table;
    arena arena;
    snapshot_change change;
    bool planned;
    scan_plan plan;
    hash_map live;    /* from a data file's path to its scan_task */
    hash_map vectors; /* the paths of data files that get a deletion vector */
    hash_map removed; /* the paths of data files */
    hash_map files;   /* the table's and the added ones, by note_file() */
    location_resolver resolver;
} delta_builder;

static serac_status plan_table(delta_builder *state, serac_error *error)
{
    if (state->planned)
        return SERAC_OK;
    plan_options everything = {.snapshot = state->change.read_snapshot};
    TRY(scan_plan_build(state->table->io, state->table->metadata, &everything, &state->plan, error));
    state->planned = true;
    for (size_t i = 0; i < state->plan.task_count; i++) {
        slice key = slice_from_string(state->plan.tasks[i].entry.file.file_path);
        hash_entry *entry;
        TRY_ALLOC(entry = hash_map_insert(&state->live, key, NULL), error);
        entry->pointer = &state->plan.tasks[i];
    }
    return SERAC_OK;
}

/* Gives NULL when the handle's version has no such data file. */
static serac_status find_live(delta_builder *state, const char *path, const scan_task **task, serac_error *error)
{
    TRY(plan_table(state, error));
    const hash_entry *entry = hash_map_find(&state->live, slice_from_string(path));
    *task = entry ? entry->pointer : NULL;
    return SERAC_OK;
}

static const partition_spec *choose_spec(const table_metadata *metadata, const serac_file *given)
{
    bool global = given->content == SERAC_FILE_EQUALITY_DELETES && given->partition_count == 0;
    for (size_t i = 0; global && i < metadata->specs.count; i++) {
        if (metadata->specs.items[i]->field_count == 0)
            return metadata->specs.items[i];
    }
    return metadata->spec;
}

static serac_status read_partition(delta_builder *state, const serac_file *given, data_file *file, serac_error *error)
{
    const partition_spec *spec = choose_spec(state->table->metadata, given);
    if (given->partition_count != spec->field_count || (spec->field_count && !given->partition))
        return fail(error, SERAC_INVALID, "the partition spec needs %zu values", spec->field_count);
    const data_type *type;
    value *tuple;
    TRY(table_metadata_partition_type(&state->arena, state->table->metadata, spec, &type, error));
    TRY_ALLOC(tuple = arena_new(&state->arena, value, spec->field_count), error);
    for (size_t i = 0; i < spec->field_count; i++) {
        tuple[i] = value_from_string(given->partition[i]);
        if (!tuple[i].is_null)
            TRY(value_parse(&state->arena, type->fields[i].type, tuple[i].bytes, &tuple[i], error));
    }
    file->spec_id = spec->id;
    file->partition = tuple;
    file->partition_count = spec->field_count;
    return SERAC_OK;
}

static serac_status read_equality_ids(delta_builder *state, const serac_file *given, data_file *file,
                                      serac_error *error)
{
    field_id_list ids = {0};
    for (const char *const *name = given->equality_columns; name && *name; name++) {
        const schema_column *column;
        TRY(schema_resolve(state->table->metadata->schema, *name, &column, error));
        TRY_ALLOC(list_push(&state->arena, &ids, column->field->id), error);
    }
    file->equality_ids = ids.items;
    file->equality_id_count = ids.count;
    return ids.count ? SERAC_OK : fail(error, SERAC_INVALID, "equality deletes need key columns");
}

static serac_status replace_earlier_deletes(delta_builder *state, const scan_task *task, const char *target,
                                            serac_error *error)
{
    bool first;
    TRY_ALLOC(hash_map_insert(&state->vectors, slice_from_string(target), &first), error);
    if (!first)
        return fail(error, SERAC_INVALID, "%s cannot have two deletion vectors", target);
    for (size_t i = 0; task && i < task->delete_count; i++) {
        const data_file *earlier = &state->plan.deletes[task->deletes[i]].file;
        if (earlier->content == CONTENT_POSITION_DELETES && data_file_delete_target(earlier).data)
            TRY_ALLOC(list_push(&state->arena, &state->change.removed, *earlier), error);
    }
    return SERAC_OK;
}

/* Position deletes take the spec and the partition of their data file. */
static serac_status read_position_deletes(delta_builder *state, const serac_file *given, data_file *file,
                                          serac_error *error)
{
    const char *path = file->referenced_data_file = given->referenced_data_file;
    REQUIRE_GIVEN(path, "referenced_data_file", error);
    const scan_task *task;
    TRY(find_live(state, path, &task, error));
    const data_file *target = task ? &task->entry.file : NULL;
    for (size_t i = 0; !target && i < state->change.added.count; i++) {
        if (strcmp(state->change.added.items[i].file_path, path) == 0)
            target = &state->change.added.items[i];
    }
    if (!target)
        return fail(error, SERAC_NOT_FOUND, "%s is not a data file of the table", path);
    file->spec_id = target->spec_id;
    file->partition = target->partition;
    file->partition_count = target->partition_count;
    if (!data_file_is_deletion_vector(file))
        return SERAC_OK;
    file->content_offset = given->content_offset;
    file->content_size_in_bytes = given->content_size;
    if (given->content_offset <= 0 || given->content_size <= 0 ||
        given->content_size > file->file_size_in_bytes - given->content_offset)
        return fail(error, SERAC_INVALID, "the deletion vector's offset and size lie outside the file");
    return replace_earlier_deletes(state, task, path, error);
}

static serac_status add_file(delta_builder *state, const serac_file *given, serac_error *error)
{
    data_file file = DATA_FILE_EMPTY;
    file.content = (file_content)given->content;
    file.file_path = given->location;
    file.record_count = given->record_count;
    if ((unsigned)given->content > SERAC_FILE_EQUALITY_DELETES || given->record_count <= 0)
        return fail(error, SERAC_INVALID, "a file needs a known content and a record count above 0");
    if (given->format && (!file_format_parse(slice_from_string(given->format), &file.file_format) ||
                          (file.file_format == FORMAT_PUFFIN && file.content != CONTENT_POSITION_DELETES)))
        return fail(error, SERAC_INVALID, "it cannot have the format %s", given->format);
    file_info info;
    TRY(io_stat(state->table->io, given->location, &info, error));
    file.file_size_in_bytes = info.size;
    if (file.content == CONTENT_POSITION_DELETES)
        TRY(read_position_deletes(state, given, &file, error));
    else
        TRY(read_partition(state, given, &file, error));
    if (file.content == CONTENT_EQUALITY_DELETES)
        TRY(read_equality_ids(state, given, &file, error));
    TRY_ALLOC(list_push(&state->arena, &state->change.added, file), error);
    return SERAC_OK;
}

/* Data files come first, so that deletes can refer to them. */
static serac_status add_files(delta_builder *state, const serac_file *const *files, bool data, serac_error *error)
{
    for (; files && *files; files++) {
        serac_file given;
        TRY(options_read(&given, sizeof given, *files, error));
        REQUIRE_GIVEN(given.location, "a file's location", error);
        if ((given.content == SERAC_FILE_DATA) == data)
            TRY(error_prefix(error, add_file(state, &given, error), "cannot add %s", given.location));
    }
    return SERAC_OK;
}

/* `*is_new` is false if the file was noted already, however it is spelled. Deletion vectors share their files, so one
 * is known by its offset too. */
static serac_status note_file(delta_builder *state, const data_file *file, bool *is_new, serac_error *error)
{
    location_parts parts;
    TRY(location_canonical(&state->resolver, file->file_path, &parts, error));
    buffer key = {0};
    buffer_printf(&key, "%" PRId64 " %.*s%s", data_file_is_deletion_vector(file) ? file->content_offset : 0,
                  SLICE_ARGS(parts.authority), parts.path);
    bool noted = !key.failed && hash_map_insert(&state->files, buffer_slice(&key), is_new);
    buffer_free(&key);
    TRY_ALLOC(noted, error);
    return SERAC_OK;
}

/* A data file that stood in the table twice would give its rows twice, and equality deletes would remove newer rows. */
static serac_status check_added_once(delta_builder *state, serac_error *error)
{
    const data_file_list *added = &state->change.added;
    bool is_new;
    if (added->count > 0)
        TRY(plan_table(state, error));
    for (size_t i = 0; i < state->plan.task_count; i++)
        TRY(note_file(state, &state->plan.tasks[i].entry.file, &is_new, error));
    for (size_t i = 0; i < state->plan.delete_count; i++)
        TRY(note_file(state, &state->plan.deletes[i].file, &is_new, error));
    for (size_t i = 0; i < added->count; i++) {
        TRY(note_file(state, &added->items[i], &is_new, error));
        if (!is_new)
            return fail(error, SERAC_INVALID, "cannot add %s: the table or the delta has that file already",
                        added->items[i].file_path);
    }
    return SERAC_OK;
}

static serac_status remove_file(delta_builder *state, const char *path, serac_error *error)
{
    const scan_task *task;
    bool is_first;
    TRY(find_live(state, path, &task, error));
    if (!task)
        return fail(error, SERAC_NOT_FOUND, "%s is not a data file of the table", path);
    TRY_ALLOC(hash_map_insert(&state->removed, slice_from_string(path), &is_first), error);
    if (!is_first)
        return fail(error, SERAC_INVALID, "cannot remove %s twice", path);
    TRY_ALLOC(list_push(&state->arena, &state->change.removed, task->entry.file), error);
    return SERAC_OK;
}

static serac_status build_and_commit(delta_builder *state, const serac_row_delta *delta, const write_target *target,
                                     serac_error *error)
{
    snapshot_change *change = &state->change;
    TRY(write_target_apply(state->table, target, change, error));
    change->owns_added = false;
    int level;
    TRY(table_property_choice(&state->table->metadata->properties, PROPERTY_MERGE_ISOLATION_LEVEL, &level, error));
    if (change->read_filter)
        change->isolation = level == 0 ? ISOLATION_SERIALIZABLE : ISOLATION_SNAPSHOT;
    TRY(add_files(state, delta->added, true, error));
    TRY(add_files(state, delta->added, false, error));
    TRY(check_added_once(state, error));
    for (const char *const *path = delta->removed; path && *path; path++)
        TRY(remove_file(state, *path, error));
    return commit_written(state->table, change, NULL, &(write_result){0}, error);
}

serac_status table_commit_row_delta(serac_table *table, const serac_row_delta *delta, const expression *read_filter,
                                    const write_target *target, serac_error *error)
{
    delta_builder state = {table, .change = {CHANGE_ROW_DELTA, .read_filter = read_filter}};
    serac_status status = build_and_commit(&state, delta, target, error);
    hash_map_free(&state.live);
    hash_map_free(&state.vectors);
    hash_map_free(&state.removed);
    hash_map_free(&state.files);
    location_resolver_free(&state.resolver);
    scan_plan_free(&state.plan);
    arena_free(&state.arena);
    return status;
}
