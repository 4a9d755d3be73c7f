/* Deletes are grouped by their scope: one data file, one partition, or the whole table. Each group is sorted by
 * sequence number, so those that are new enough for a data file are a suffix of it. */
#include "scan/delete_index.h"

#include <stdlib.h>

#include "base/hash_map.h"
#include "base/memory.h"
#include "manifest/spec_types.h"
#include "manifest/statistics.h"
#include "types/metadata_columns.h"

typedef struct indexed_delete {
    int64_t sequence_number;
    uint32_t position;
} indexed_delete;

typedef LIST(indexed_delete) delete_group;

typedef struct scope {
    delete_group vectors;
    delete_group positions;
    delete_group equalities;
} scope;

struct delete_index {
    const table_metadata *metadata;
    const manifest_entry *deletes;
    spec_types specs;
    hash_map by_path;      /* to a scope */
    hash_map by_partition; /* to a scope */
    scope global;
    arena memory;
};

static serac_status partition_key(const delete_index *index, const data_file *file, buffer *key, serac_error *error)
{
    const typed_spec *spec;
    TRY(spec_types_find(&index->specs, file->spec_id, &spec, error));
    key->size = 0;
    data_file_append_partition_key(key, spec->type, file);
    return buffer_check(key, error);
}

static serac_status open_scope(delete_index *index, hash_map *scopes, slice key, scope **found, serac_error *error)
{
    hash_entry *entry = hash_map_insert(scopes, key, NULL);
    TRY_ALLOC(entry, error);
    if (!entry->pointer)
        TRY_ALLOC(entry->pointer = arena_new(&index->memory, scope, 1), error);
    *found = entry->pointer;
    return SERAC_OK;
}

static serac_status scope_of(delete_index *index, const data_file *file, buffer *key, scope **found, serac_error *error)
{
    slice target = data_file_delete_target(file);
    if (target.data)
        return open_scope(index, &index->by_path, target, found, error);
    TRY(partition_key(index, file, key, error));
    *found = &index->global;
    if (file->content == CONTENT_EQUALITY_DELETES &&
        partition_spec_is_unpartitioned(table_metadata_spec(index->metadata, file->spec_id)))
        return SERAC_OK;
    return open_scope(index, &index->by_partition, buffer_slice(key), found, error);
}

static serac_status add_delete(delete_index *index, uint32_t position, buffer *key, serac_error *error)
{
    const manifest_entry *entry = &index->deletes[position];
    const data_file *file = &entry->file;
    bool is_vector = data_file_is_deletion_vector(file);
    if (is_vector &&
        (!data_file_delete_target(file).data || file->content_offset < 0 || file->content_size_in_bytes < 0))
        return fail(error, SERAC_CORRUPT, "a deletion vector in %s lacks its data file, offset or size",
                    file->file_path);
    if (file->content == CONTENT_EQUALITY_DELETES && file->equality_id_count == 0)
        return fail(error, SERAC_CORRUPT, "the equality delete file %s names no columns", file->file_path);

    scope *within;
    TRY(scope_of(index, file, key, &within, error));
    if (is_vector && within->vectors.count > 0)
        return fail(error, SERAC_CORRUPT, "%.*s has two deletion vectors", SLICE_ARGS(data_file_delete_target(file)));
    delete_group *group = file->content == CONTENT_EQUALITY_DELETES ? &within->equalities : &within->positions;
    group = is_vector ? &within->vectors : group;
    TRY_ALLOC(list_push(&index->memory, group, (indexed_delete){entry->sequence_number, position}), error);
    return SERAC_OK;
}

static int compare_deletes(const void *left, const void *right)
{
    const indexed_delete *a = left;
    const indexed_delete *b = right;
    if (a->sequence_number != b->sequence_number)
        return a->sequence_number < b->sequence_number ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

static void sort_scope(scope *within)
{
    if (within->positions.count > 1)
        qsort(within->positions.items, within->positions.count, sizeof(indexed_delete), compare_deletes);
    if (within->equalities.count > 1)
        qsort(within->equalities.items, within->equalities.count, sizeof(indexed_delete), compare_deletes);
}

static serac_status build(delete_index *index, size_t count, buffer *key, serac_error *error)
{
    if (count > UINT32_MAX)
        return fail(error, SERAC_LIMIT, "a scan cannot hold more than %" PRIu32 " delete files", UINT32_MAX);
    TRY(spec_types_init(&index->memory, index->metadata, &index->specs, error));
    for (uint32_t i = 0; i < count; i++)
        TRY(add_delete(index, i, key, error));
    for (size_t i = 0; i < index->by_path.entries.count; i++)
        sort_scope(index->by_path.entries.items[i].pointer);
    for (size_t i = 0; i < index->by_partition.entries.count; i++)
        sort_scope(index->by_partition.entries.items[i].pointer);
    sort_scope(&index->global);
    return SERAC_OK;
}

serac_status delete_index_new(const table_metadata *metadata, const manifest_entry *deletes, size_t count,
                              delete_index **result, serac_error *error)
{
    delete_index *index = memory_new(delete_index, 1);
    TRY_ALLOC(index, error);
    index->metadata = metadata;
    index->deletes = deletes;
    buffer key = {0};
    serac_status status = build(index, count, &key, error);
    buffer_free(&key);
    if (status == SERAC_OK)
        *result = index;
    else
        delete_index_free(index);
    return status;
}

void delete_index_free(delete_index *index)
{
    if (!index)
        return;
    hash_map_free(&index->by_path);
    hash_map_free(&index->by_partition);
    arena_free(&index->memory);
    memory_free(index);
}

void delete_matches_free(delete_matches *matches)
{
    memory_free(matches->positions.items);
    buffer_free(&matches->key);
    *matches = (delete_matches){0};
}

static bool may_hold_path(const data_file *deletes, const char *file_path)
{
    const column_metrics *paths = data_file_metrics(deletes, FIELD_ID_DELETE_FILE_PATH);
    slice path = slice_from_string(file_path);
    return !paths || ((!paths->lower_bound.data || slice_compare(paths->lower_bound, path) <= 0) &&
                      (!paths->upper_bound.data || slice_compare(path, paths->upper_bound) <= 0));
}

static bool has_usable_bounds(const data_type *type, const field_statistics *statistics)
{
    return !statistics->lower.is_null && !statistics->upper.is_null &&
           value_compare(type, &statistics->lower, &statistics->upper) <= 0;
}

/* Bounds of floating-point and spatial columns do not order all values that can be equal. */
static bool may_share_a_value(const data_type *type, const field_statistics *a, const field_statistics *b)
{
    bool is_ordered = type->kind != TYPE_FLOAT && type->kind != TYPE_DOUBLE && type->kind < TYPE_GEOMETRY;
    if (!is_ordered || (a->may_have_nulls && b->may_have_nulls))
        return true;
    if (!a->may_have_others || !b->may_have_others)
        return false;
    if (!has_usable_bounds(type, a) || !has_usable_bounds(type, b))
        return true;
    return value_compare(type, &a->lower, &b->upper) <= 0 && value_compare(type, &b->lower, &a->upper) <= 0;
}

static bool may_share_a_key(const delete_index *index, const data_file *deletes, const data_file *data)
{
    for (size_t i = 0; i < deletes->equality_id_count && data->metric_count > 0; i++) {
        int32_t id = deletes->equality_ids[i];
        const schema_column *column = table_metadata_find_column(index->metadata, id);
        if (!column)
            continue;
        const data_type *type = column->field->type;
        field_statistics deleted = data_file_statistics(deletes, id, type);
        field_statistics stored = data_file_statistics(data, id, type);
        if (!may_share_a_value(type, &deleted, &stored))
            return false;
    }
    return true;
}

/* Position deletes reach data of their own sequence number; equality deletes reach only older data. */
static bool add_matches(const delete_index *index, const delete_group *group, const manifest_entry *data,
                        delete_matches *matches)
{
    size_t first = group->count;
    while (first > 0 && group->items[first - 1].sequence_number >= data->sequence_number)
        first--;
    for (size_t i = first; i < group->count; i++) {
        const manifest_entry *deletes = &index->deletes[group->items[i].position];
        bool applies = deletes->file.content == CONTENT_EQUALITY_DELETES
                           ? deletes->sequence_number > data->sequence_number &&
                                 may_share_a_key(index, &deletes->file, &data->file)
                           : deletes->file.referenced_data_file || may_hold_path(&deletes->file, data->file.file_path);
        if (applies && !list_push(NULL, &matches->positions, group->items[i].position))
            return false;
    }
    return true;
}

static const scope *find_scope(const hash_map *scopes, slice key)
{
    static const scope empty = {0};
    const hash_entry *entry = scopes->entries.count > 0 ? hash_map_find(scopes, key) : NULL;
    return entry ? entry->pointer : &empty;
}

serac_status delete_index_find(const delete_index *index, const manifest_entry *data, delete_matches *matches,
                               serac_error *error)
{
    matches->positions.count = 0;
    if (index->by_partition.entries.count > 0)
        TRY(partition_key(index, &data->file, &matches->key, error));
    const scope *file = find_scope(&index->by_path, slice_from_string(data->file.file_path));
    const scope *partition = find_scope(&index->by_partition, buffer_slice(&matches->key));

    TRY_ALLOC(add_matches(index, &file->vectors, data, matches), error);
    if (matches->positions.count == 0) {
        TRY_ALLOC(add_matches(index, &file->positions, data, matches), error);
        TRY_ALLOC(add_matches(index, &partition->positions, data, matches), error);
    }
    TRY_ALLOC(add_matches(index, &partition->equalities, data, matches), error);
    TRY_ALLOC(add_matches(index, &index->global.equalities, data, matches), error);
    return SERAC_OK;
}
