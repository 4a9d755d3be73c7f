#include "table/migration/import_files.h"

#include <pthread.h>

#include "base/hash_map.h"
#include "base/pool.h"
#include "data/formats/format_reader.h"
#include "data/formats/metrics_config.h"
#include "data/formats/orc_metrics.h"
#include "data/formats/parquet_metrics.h"
#include "io/location.h"
#include "metadata/evolve.h"
#include "metadata/file_mark.h"
#include "metadata/table_properties.h"
#include "parquet/file.h"
#include "scan/plan.h"
#include "table/migration/foreign_files.h"
#include "table/migration/schema_fit.h"

/* A row type that some of the files have. */
typedef struct known_shape {
    const data_type *stored;
    const data_type *identified;
} known_shape;

typedef struct import_worker {
    arena kept;
    arena scratch;
    known_shape last;
} import_worker;

typedef struct import {
    serac_table *table;
    const table_metadata *metadata; /* retained */
    const inventory *listed;
    const migration_options *options;
    const data_type *partition_type;
    ptrdiff_t *key_of_field; /* for each field of the spec, its position among the keys; -1 for a void one */
    metrics_config metrics;
    data_file *files; /* one for each listed file; a missing one has no path */
    foreign_files foreign;
    atomic_bool copies;  /* one file is foreign, and so all are copied */
    const char **copied; /* for each listed file, until the commit takes them over */
    import_worker *workers;
    hash_map paths;
    hash_map partitions;
    buffer text;
    pthread_mutex_t lock; /* over what follows, while the footers are read */
    arena arena;
    schema_fit fit;
    LIST(known_shape) shapes;
} import;

/* ---- The spec. */

/* Whether the spec partitions by exactly the source's keys, and if so fills `key_of_field`. */
static bool spec_fits(const import *state, const partition_spec *spec, ptrdiff_t *key_of_field)
{
    size_t used = 0;
    for (size_t i = 0; i < spec->field_count; i++) {
        const schema_column *source = schema_find_id(state->metadata->schema, spec->fields[i].source_id);
        key_of_field[i] = -1;
        if (spec->fields[i].transform.kind == TRANSFORM_VOID)
            continue;
        if (spec->fields[i].transform.kind != TRANSFORM_IDENTITY || !source)
            return false;
        key_of_field[i] = type_find_name(state->listed->keys, source->path);
        if (key_of_field[i] < 0)
            return false;
        used++;
    }
    return used == state->listed->keys->field_count;
}

static serac_status choose_spec(import *state, serac_error *error)
{
    const table_metadata *metadata = state->metadata;
    for (size_t i = 0; i <= metadata->specs.count; i++) {
        const partition_spec *spec = i == 0 ? metadata->spec : metadata->specs.items[i - 1];
        TRY_ALLOC(state->key_of_field = arena_new(&state->arena, ptrdiff_t, spec->field_count), error);
        state->fit.spec = spec;
        if (spec_fits(state, spec, state->key_of_field))
            return table_metadata_partition_type(&state->arena, metadata, spec, &state->partition_type, error);
    }
    buffer *text = &state->text;
    buffer_append_string(text, "the source is partitioned by (");
    for (size_t i = 0; i < state->listed->keys->field_count; i++)
        buffer_printf(text, "%s%s", i ? ", " : "", state->listed->keys->fields[i].name);
    buffer_append_string(text, "), but the table by (");
    partition_spec_append_text(text, metadata->spec, metadata->schema);
    TRY_ALLOC(buffer_string(text), error);
    return fail(error, SERAC_INVALID, "%s)", buffer_string(text));
}

/* ---- One file. */

static serac_status find_shape(import *state, file_format format, const data_type *stored, known_shape *shape,
                               serac_error *error)
{
    for (size_t i = 0; i < state->shapes.count; i++) {
        *shape = state->shapes.items[i];
        if (type_equal(shape->stored, stored))
            return SERAC_OK;
    }
    known_shape added;
    TRY_ALLOC(added.stored = type_copy(&state->arena, stored), error);
    TRY(schema_fit_file(&state->fit, format, added.stored, &added.identified, error));
    TRY_ALLOC(list_push(&state->arena, &state->shapes, added), error);
    *shape = added;
    return SERAC_OK;
}

/* Leaves the file's shape in `self->last`. */
static serac_status identify(import *state, import_worker *self, const data_file *file, const data_type *stored,
                             serac_error *error)
{
    if (self->last.stored && type_equal(self->last.stored, stored))
        return SERAC_OK;
    pthread_mutex_lock(&state->lock);
    serac_status status = find_shape(state, file->file_format, stored, &self->last, error);
    pthread_mutex_unlock(&state->lock);
    return error_prefix(error, status, "%s does not fit the table", file->file_path);
}

/* A column of a type that Iceberg lacks may stay in the file, as long as the table does not read it. */
static serac_status check_parquet_types(const parquet_file *source, const data_type *identified, serac_error *error)
{
    for (size_t i = 0; i < identified->field_count; i++)
        if (identified->fields[i].id != FIELD_NO_ID)
            TRY(error_prefix(error, parquet_schema_check(&source->schema, &source->schema.root.children[i], error),
                             "%s", input_location(source->input)));
    return SERAC_OK;
}

static serac_status describe_parquet(import *state, import_worker *self, data_file *file, serac_error *error)
{
    parquet_file *source;
    TRY(parquet_open(state->table->io, file->file_path, file->file_size_in_bytes, &source, error));
    file->file_size_in_bytes = source->size;
    serac_status status = identify(state, self, file, source->schema.root.field.type, error);
    if (status == SERAC_OK)
        status = check_parquet_types(source, self->last.identified, error);
    if (status == SERAC_OK)
        status = parquet_describe(&self->scratch, &source->footer, &source->schema, self->last.identified, file, error);
    parquet_close(source);
    return status;
}

static serac_status describe_orc(import *state, import_worker *self, data_file *file, serac_error *error)
{
    orc_file source;
    serac_status status = orc_file_open(&source, state->table->io, file->file_path, file->file_size_in_bytes, error);
    if (status == SERAC_OK)
        status = identify(state, self, file, source.columns.items[0].field->type, error);
    if (status == SERAC_OK)
        status = orc_describe(&self->scratch, &source, self->last.identified, file, error);
    orc_file_close(&source);
    return status;
}

static serac_status count_rows(format_reader *source, arena *scratch, int64_t *count, serac_error *error)
{
    read_counters counters = {0};
    group_request request = {arena_new(scratch, bool, type_leaf_count(source->type)), .counters = &counters};
    TRY_ALLOC(request.leaves, error);
    for (size_t i = 0; i < source->group_count; i++) {
        group_reader *group;
        TRY(source->open_group(source, i, &request, &group, error));
        if (!group)
            continue;
        row_range rows;
        serac_status status;
        while ((status = group->next(group, &rows, error)) == SERAC_OK && rows.count > 0)
            *count += rows.count;
        group->close(group);
        TRY(status);
    }
    return SERAC_OK;
}

/* Avro has no statistics, so its files get a record count alone. */
static serac_status describe_avro(import *state, import_worker *self, data_file *file, serac_error *error)
{
    format_reader *source;
    TRY(format_open(state->table->io, file->file_format, file->file_path, file->file_size_in_bytes, &source, error));
    serac_status status = identify(state, self, file, source->type, error);
    if (status == SERAC_OK)
        status =
            error_prefix(error, count_rows(source, &self->scratch, &file->record_count, error), "%s", file->file_path);
    source->close(source);
    return status;
}

static serac_status check_nulls(const import *state, const data_file *file, serac_error *error)
{
    for (size_t i = 0; i < file->metric_count; i++) {
        const schema_column *column = schema_find_id(state->metadata->schema, file->metrics[i].field_id);
        if (column && !column->nullable && file->metrics[i].null_count > 0)
            return fail(error, SERAC_INVALID, "%s has nulls in the required column %s", file->file_path, column->path);
    }
    return SERAC_OK;
}

static serac_status read_partition(const import *state, arena *scratch, const source_file *source, data_file *file,
                                   serac_error *error)
{
    file->spec_id = state->fit.spec->id;
    file->partition_count = state->partition_type->field_count;
    value *tuple = arena_new(scratch, value, file->partition_count);
    TRY_ALLOC(file->partition = tuple, error);
    for (size_t i = 0; i < file->partition_count; i++) {
        tuple[i] = VALUE_NULL;
        if (state->key_of_field[i] < 0)
            continue;
        const property *pair = &source->folder_values.items[state->key_of_field[i]];
        TRY(error_prefix(
            error, folder_value_parse(scratch, state->partition_type->fields[i].type, pair->value, &tuple[i], error),
            "%s: partition column %s", source->location, pair->key));
        if (tuple[i].is_null &&
            !schema_find_id(state->metadata->schema, state->fit.spec->fields[i].source_id)->nullable)
            return fail(error, SERAC_INVALID, "%s has a null for the required column %s", source->location, pair->key);
    }
    return SERAC_OK;
}

static serac_status describe_file(void *argument, size_t index, size_t worker, serac_error *error)
{
    import *state = argument;
    import_worker *self = &state->workers[worker];
    const listed_file *source = &state->listed->files.items[index];
    data_file file = DATA_FILE_EMPTY;
    file.file_path = source->file.location;
    file.file_format = source->format;
    file.file_size_in_bytes = source->file.size;
    arena_reset(&self->scratch);
    serac_status status = (source->format == FORMAT_PARQUET ? describe_parquet
                           : source->format == FORMAT_ORC   ? describe_orc
                                                            : describe_avro)(state, self, &file, error);
    if (status == SERAC_NOT_FOUND && state->options->ignore_missing_files)
        return SERAC_OK;
    TRY(status);
    TRY(check_nulls(state, &file, error));
    TRY(metrics_config_apply(&state->metrics, &self->scratch, &file, error));
    TRY(read_partition(state, &self->scratch, &source->file, &file, error));
    TRY_ALLOC(data_file_copy(&self->kept, state->partition_type, &file, &state->files[index]), error);
    if (file_is_foreign(&state->foreign, file.file_path, self->last.stored))
        atomic_store(&state->copies, true);
    if (index % 64 == 0)
        context_progress(state->table->context, "Reading footers", index, state->listed->files.count);
    return SERAC_OK;
}

static serac_status copy_file(void *argument, size_t index, size_t worker, serac_error *error)
{
    import *state = argument;
    data_file *file = &state->files[index];
    if (!file->file_path)
        return SERAC_OK;
    TRY(foreign_file_copy(&state->foreign, &state->workers[worker].kept, file->file_path, file->file_size_in_bytes,
                          &state->copied[index], error));
    file->file_path = state->copied[index];
    return SERAC_OK;
}

/* ---- All files. */

static serac_status check_duplicates(import *state, serac_error *error)
{
    for (size_t i = 0; i < state->listed->files.count; i++) {
        const source_file *file = &state->listed->files.items[i].file;
        char stem[COPY_STEM_SIZE];
        foreign_file_stem(&state->foreign, file->location, stem);
        slice keys[] = {location_key(file->location), imported_file_key(stem)};
        for (size_t j = 0; j < COUNT_OF(keys); j++) {
            bool added;
            hash_entry *entry = hash_map_insert(&state->paths, keys[j], &added);
            TRY_ALLOC(entry, error);
            if (!added)
                return fail(error, SERAC_EXISTS, "%s lies in two partitions of the source", file->location);
            entry->pointer = (void *)file->location;
        }
    }
    scan_plan plan;
    plan_options planning = {.snapshot = state->metadata->current_snapshot};
    TRY(scan_plan_build(state->table->io, state->metadata, &planning, &plan, error));
    serac_status status = SERAC_OK;
    for (size_t i = 0; status == SERAC_OK && i < plan.task_count; i++) {
        const char *location = plan.tasks[i].entry.file.file_path;
        const hash_entry *known = hash_map_find(&state->paths, location_key(location));
        known = known ? known : hash_map_find(&state->paths, imported_file_key(location));
        if (known)
            status = fail(error, SERAC_EXISTS,
                          "%s is in the table already; check_duplicate_files => false would add its rows again",
                          (const char *)known->pointer);
    }
    scan_plan_free(&plan);
    return status;
}

static serac_status set_properties(void *settings, arena *arena, const table_metadata *base, metadata_changes *changes,
                                   serac_error *error)
{
    return evolve_properties(arena, base, settings, NULL, changes, error);
}

static serac_status store_mapping(import *state, serac_error *error)
{
    state->text.size = 0;
    name_mapping_append_json(&state->text, state->fit.mapping);
    property mapping = {table_property_name(PROPERTY_NAME_MAPPING), buffer_string(&state->text)};
    TRY_ALLOC(mapping.value, error);
    if (strcmp(mapping.value, properties_get(&state->metadata->properties, mapping.key, "")) == 0)
        return SERAC_OK;
    return table_commit_action(state->table, set_properties, &(properties){&mapping, 1, 1}, error);
}

static serac_status append_files(import *state, migration_result *result, serac_error *error)
{
    snapshot_change change = {CHANGE_APPEND, .added = {state->files, 0, state->listed->files.count}};
    change.adds_new_paths = !state->options->allow_duplicates;
    change.read_snapshot = state->metadata->current_snapshot;
    for (size_t i = 0; i < state->listed->files.count; i++) {
        if (!state->files[i].file_path)
            continue;
        state->text.size = 0;
        data_file_append_partition_key(&state->text, state->partition_type, &state->files[i]);
        TRY_ALLOC(!state->text.failed && hash_map_insert(&state->partitions, buffer_slice(&state->text), NULL), error);
        change.added.items[change.added.count++] = state->files[i];
    }
    *result = (migration_result){(int64_t)change.added.count, (int64_t)state->partitions.entries.count};
    change.owns_added = state->copies;
    state->copied = NULL;
    return table_commit_snapshot(state->table, &change, NULL, error);
}

static serac_status run(import *state, migration_result *result, serac_error *error)
{
    const name_mapping *mapping;
    TRY(choose_spec(state, error));
    TRY(metrics_config_of_table(&state->arena, state->metadata, &state->metrics, error));
    TRY(table_metadata_name_mapping(&state->arena, state->metadata, &mapping, error));
    TRY(name_mapping_update(&state->arena, mapping, state->metadata->schema->type, &mapping, error));
    state->fit.mapping = (name_mapping *)mapping; /* it is in our arena */
    TRY(foreign_files_init(&state->foreign, &state->arena, state->table, state->listed->location, error));
    if (!state->options->allow_duplicates)
        TRY(check_duplicates(state, error));

    serac_context *context = state->table->context;
    TRY_ALLOC(state->files = arena_new(&state->arena, data_file, state->listed->files.count), error);
    TRY_ALLOC(state->workers = arena_new(&state->arena, import_worker, pool_workers(context)), error);
    TRY(io_for(state->table->io, state->listed->location, state->listed->files.count, describe_file, state, error));
    if (state->copies) {
        TRY_ALLOC(state->copied = arena_new(&state->arena, const char *, state->listed->files.count), error);
        TRY(io_for(state->table->io, state->listed->location, state->listed->files.count, copy_file, state, error));
    }
    TRY(store_mapping(state, error));
    return append_files(state, result, error);
}

serac_status import_files(serac_table *table, const inventory *listed, const migration_options *options,
                          bool refuse_extra_columns, migration_result *result, serac_error *error)
{
import state = {table, table_metadata_retain(table->metadata), listed, options, .lock = PTHREAD_MUTEX_INITIALIZER };
    state.fit = (schema_fit){&state.arena, state.metadata, .refuse_extra_columns = refuse_extra_columns};
    serac_status status = run(&state, result, error);
    for (size_t i = 0; state.copied && i < listed->files.count; i++) {
        if (state.copied[i])
            (void)io_delete(table->io, &state.copied[i], 1, NULL);
    }
    for (size_t i = 0; state.workers && i < pool_workers(table->context); i++) {
        arena_free(&state.workers[i].kept);
        arena_free(&state.workers[i].scratch);
    }
    hash_map_free(&state.paths);
    hash_map_free(&state.partitions);
    buffer_free(&state.text);
    table_metadata_release(state.metadata);
    arena_free(&state.arena);
    pthread_mutex_destroy(&state.lock);
    return status;
}
