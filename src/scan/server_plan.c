#include "scan/server_plan.h"

#include "base/hash_map.h"
#include "catalog/rest/planning.h"
#include "expr/json.h"
#include "expr/projection.h"
#include "manifest/content_json.h"

typedef struct plan_reader {
    const plan_options *options;
    const data_type *row_type; /* of the snapshot, by whose names the server is spoken to */
    const data_type *read_type;
    scan_plan *plan;
    spec_types specs;
    const partition_filter **filters; /* one for each spec, made on first need */
    LIST(scan_task) tasks;
    manifest_entry_list deletes;
    hash_map places; /* from a delete file's identity to its position in `deletes`, plus one */
    buffer key;
    arena scratch;
} plan_reader;

/* ---- The request. */

/* The conjuncts that the snapshot's schema can express. The others, on newer columns or on metadata columns, are left
 * to the residuals. */
static serac_status filter_for_server(plan_reader *state, const expression **sent, serac_error *error)
{
    const expression *filter = state->options->filter;
    bool is_conjunction = filter && filter->kind == EXPRESSION_AND;
    *sent = expression_constant(true);
    for (size_t i = 0; i < (is_conjunction ? filter->child_count : 1); i++) {
        const expression *bound;
        serac_status status = expression_bind(&state->scratch, is_conjunction ? filter->children[i] : filter,
                                              state->row_type, &bound, NULL);
        TRY_ALLOC(status != SERAC_NO_MEMORY, error);
        if (status == SERAC_OK)
            TRY_ALLOC(*sent = expression_and(&state->scratch, *sent, bound), error);
    }
    return SERAC_OK;
}

static json_t *request_json(const plan_options *options, const expression *filter)
{
    json_int_t id = options->snapshot->id;
    /* Servers differ on the schema of an incremental scan, so it names no column. */
    if (options->appends_only)
        return json_pack("{sI sI}", "start-snapshot-id", (json_int_t)options->appended_after, "end-snapshot-id", id);
    json_t *json = json_pack("{sI sb}", "snapshot-id", id, "use-snapshot-schema", true);
    if (!expression_is_true(filter))
        json_put(&json, "filter", expression_to_json(filter));
    return json;
}

/* ---- The replies. */

static serac_status read_entry(plan_reader *state, const json_t *json, bool is_data, manifest_entry *entry,
                               serac_error *error)
{
    *entry = (manifest_entry){ENTRY_EXISTING, MANIFEST_NULL, is_data ? MANIFEST_NULL : 0, MANIFEST_NULL};
    TRY(content_file_from_json(&state->plan->memory, &state->specs, json, &entry->file, error));
    if (is_data != (entry->file.content == CONTENT_DATA))
        return fail(error, SERAC_CORRUPT, "%s is not a %s file", entry->file.file_path, is_data ? "data" : "delete");
    return SERAC_OK;
}

/* A delete file may come in several replies, and has one place in the plan. */
static serac_status place_delete(plan_reader *state, const json_t *json, uint32_t *place, serac_error *error)
{
    manifest_entry entry;
    TRY(read_entry(state, json, false, &entry, error));
    state->key.size = 0;
    data_file_append_identity_key(&state->key, &entry.file);
    TRY(buffer_check(&state->key, error));
    hash_entry *known = hash_map_insert(&state->places, buffer_slice(&state->key), NULL);
    TRY_ALLOC(known, error);
    if (!known->number) {
        TRY_ALLOC(list_push(&state->plan->memory, &state->deletes, entry), error);
        known->number = (int64_t)state->deletes.count;
    }
    *place = (uint32_t)(known->number - 1);
    return SERAC_OK;
}

static serac_status attach_deletes(plan_reader *state, const json_t *json, const uint32_t *places, size_t place_count,
                                   scan_task *task, serac_error *error)
{
    json_t *references = NULL;
    TRY(json_get_array(json, "delete-file-references", JSON_OPTIONAL, &references, error));
    task->delete_count = json_array_size(references);
    uint32_t *deletes = arena_new(&state->plan->memory, uint32_t, task->delete_count);
    TRY_ALLOC(task->deletes = deletes, error);
    size_t first = 0;
    size_t last = task->delete_count;
    for (size_t i = 0; i < task->delete_count; i++) {
        const json_t *reference = json_array_get(references, i);
        if (!json_is_integer(reference) || (uint64_t)json_integer_value(reference) >= place_count)
            return fail(error, SERAC_CORRUPT, "%s refers to a delete file that is not listed",
                        task->entry.file.file_path);
        uint32_t place = places[json_integer_value(reference)];
        data_file *file = &state->deletes.items[place].file;
        deletes[file->content == CONTENT_EQUALITY_DELETES ? --last : first++] = place;
        if (data_file_is_deletion_vector(file) && !file->referenced_data_file)
            file->referenced_data_file = task->entry.file.file_path;
    }
    return SERAC_OK;
}

/* The server may not have seen all of the filter, and may add conditions of its own, so both residuals apply. */
static serac_status find_residual(plan_reader *state, const json_t *json, scan_task *task, serac_error *error)
{
    arena *memory = &state->plan->memory;
    const typed_spec *spec;
    TRY(spec_types_find(&state->specs, task->entry.file.spec_id, &spec, error));
    const partition_filter **filter = &state->filters[spec - state->specs.items];
    if (!*filter)
        TRY(partition_filter_new(&state->scratch, state->options->filter, spec->spec, filter, error));
    TRY_ALLOC(task->residual = partition_filter_residual(memory, *filter, task->entry.file.partition, NULL, NULL),
              error);

    const json_t *given = json_object_get(json, "residual-filter");
    if (!given || json_is_null(given) || json_is_true(given))
        return SERAC_OK;
    json_t *own = expression_to_json(task->residual);
    bool same = json_equal(own, given);
    json_decref(own);
    if (same)
        return SERAC_OK;
    const expression *added;
    TRY(expression_from_json(memory, given, state->row_type, &added, error));
    TRY(expression_bind(memory, added, state->read_type, &added, error));
    TRY_ALLOC(task->residual = expression_and(memory, task->residual, added), error);
    return SERAC_OK;
}

static serac_status read_tasks(void *argument, const json_t *reply, serac_error *error)
{
    plan_reader *state = argument;
    json_t *deletes = NULL;
    json_t *tasks = NULL;
    TRY(json_get_array(reply, "delete-files", JSON_OPTIONAL, &deletes, error));
    TRY(json_get_array(reply, "file-scan-tasks", JSON_OPTIONAL, &tasks, error));
    uint32_t *places = arena_new(&state->scratch, uint32_t, json_array_size(deletes));
    TRY_ALLOC(places, error);
    for (size_t i = 0; i < json_array_size(deletes); i++)
        TRY(place_delete(state, json_array_get(deletes, i), &places[i], error));
    for (size_t i = 0; i < json_array_size(tasks); i++) {
        const json_t *json = json_array_get(tasks, i);
        json_t *file;
        scan_task task = {0};
        TRY(json_get_object(json, "data-file", JSON_REQUIRED, &file, error));
        TRY(read_entry(state, file, true, &task.entry, error));
        TRY(attach_deletes(state, json, places, json_array_size(deletes), &task, error));
        TRY(find_residual(state, json, &task, error));
        TRY_ALLOC(list_push(&state->plan->memory, &state->tasks, task), error);
        count_add(&state->plan->counters.records, task.entry.file.record_count);
        count_add(&state->plan->counters.bytes, task.entry.file.file_size_in_bytes);
    }
    return SERAC_OK;
}

static serac_status ask_server(plan_reader *state, const planned_table *table, file_io **io, serac_error *error)
{
    const plan_options *options = state->options;
    if (options->appends_only && options->appended_after == MANIFEST_NULL)
        return fail(error, SERAC_UNSUPPORTED, "server-side planning of an incremental scan needs a start snapshot");
    state->row_type = table_metadata_snapshot_schema(table->metadata, options->snapshot)->type;
    TRY(spec_types_init(&state->scratch, table->metadata, &state->specs, error));
    TRY_ALLOC(state->filters = arena_new(&state->scratch, const partition_filter *, state->specs.count), error);
    const expression *filter;
    TRY(filter_for_server(state, &filter, error));
    return rest_plan_scan(table->catalog, table->name, request_json(options, filter), read_tasks, state, io, error);
}

serac_status server_plan_build(const planned_table *table, const plan_options *options, file_io **io, scan_plan *plan,
                               serac_error *error)
{
    *plan = (scan_plan){0};
    plan_reader state = {.options = options, .read_type = table->schema->type, .plan = plan};
    serac_status status = ask_server(&state, table, io, error);
    plan->tasks = state.tasks.items;
    plan->task_count = state.tasks.count;
    plan->deletes = state.deletes.items;
    plan->delete_count = state.deletes.count;
    plan->counters.files = (int64_t)plan->task_count;
    plan->counters.delete_files = (int64_t)plan->delete_count;
    hash_map_free(&state.places);
    buffer_free(&state.key);
    arena_free(&state.scratch);
    if (status != SERAC_OK)
        scan_plan_free(plan);
    return status;
}
