#include "commit/scope.h"

#include "manifest/statistics.h"

typedef struct spec_filter {
    const partition_spec *spec;
    const partition_filter *on_files;
    const expression *on_summaries;
} spec_filter;

row_scope scope_of_filter(arena *arena, const table_metadata *metadata, const expression *filter)
{
    return (row_scope){.types = {arena, metadata}, .filter = filter};
}

void scope_free(row_scope *scope)
{
    hash_map_free(&scope->partitions);
    buffer_free(&scope->key);
}

serac_status scope_of_partitions(arena *arena, const table_metadata *metadata, const data_file_list *files,
                                 row_scope *scope, serac_error *error)
{
    *scope = scope_of_filter(arena, metadata, NULL);
    for (size_t i = 0; i < files->count; i++) {
        if (files->items[i].content != CONTENT_DATA)
            continue;
        TRY(partition_types_key(&scope->types, &files->items[i], &scope->key, error));
        TRY_ALLOC(hash_map_insert(&scope->partitions, buffer_slice(&scope->key), NULL), error);
    }
    return SERAC_OK;
}

static bool is_unpartitioned(const row_scope *scope, const data_file *file)
{
    return partition_spec_is_unpartitioned(table_metadata_spec(scope->types.metadata, file->spec_id));
}

serac_status scope_of_overwrite(arena *arena, const table_metadata *metadata, const data_file_list *files,
                                row_scope *scope, serac_error *error)
{
    TRY(scope_of_partitions(arena, metadata, files, scope, error));
    for (size_t i = 0; i < files->count; i++) {
        if (is_unpartitioned(scope, &files->items[i]))
            scope->filter = expression_constant(true);
    }
    return SERAC_OK;
}

static serac_status filter_of_spec(row_scope *scope, int32_t spec_id, spec_filter *found, serac_error *error)
{
    for (size_t i = 0; i < scope->filters.count; i++) {
        *found = scope->filters.items[i];
        if (found->spec->id == spec_id)
            return SERAC_OK;
    }
    arena *arena = scope->types.arena;
    found->spec = table_metadata_spec(scope->types.metadata, spec_id);
    if (!found->spec)
        return fail(error, SERAC_CORRUPT, "the table has no partition spec %" PRId32, spec_id);
    TRY(partition_filter_new(arena, scope->filter, found->spec, &found->on_files, error));
    TRY(expression_project(arena, scope->filter, found->spec, PROJECT_INCLUSIVE, &found->on_summaries, error));
    TRY_ALLOC(list_push(arena, &scope->filters, *found), error);
    return SERAC_OK;
}

/* An equality delete also reaches rows whose other columns differ from its own. */
static field_statistics statistics_of_keys(void *argument, const expression *predicate)
{
    const data_file *file = argument;
    for (size_t i = 0; i < file->equality_id_count; i++) {
        if (file->equality_ids[i] == predicate->field_id)
            return data_file_statistics(file, predicate->field_id, predicate->type);
    }
    return STATISTICS_UNKNOWN;
}

serac_status scope_test_file(row_scope *scope, const data_file *file, verdict *outcome, serac_error *error)
{
    if (!scope->filter) {
        TRY(partition_types_key(&scope->types, file, &scope->key, error));
        bool global = file->content == CONTENT_EQUALITY_DELETES && is_unpartitioned(scope, file);
        bool member = hash_map_find(&scope->partitions, buffer_slice(&scope->key));
        *outcome = member ? MATCHES_ALL : MATCHES_NONE;
        if (global && scope->partitions.entries.count)
            *outcome = MATCHES_SOME;
        return SERAC_OK;
    }
    spec_filter filter;
    TRY(filter_of_spec(scope, file->spec_id, &filter, error));
    if (file->content == CONTENT_DATA) {
        *outcome = partition_filter_test(filter.on_files, file->partition, data_file_statistics_source, (void *)file);
        return SERAC_OK;
    }
    *outcome = partition_filter_test(filter.on_files, file->partition, NULL, NULL);
    if (partition_filter_test(filter.on_files, file->partition, statistics_of_keys, (void *)file) == MATCHES_NONE)
        *outcome = MATCHES_NONE;
    return SERAC_OK;
}

serac_status scope_test_manifest(row_scope *scope, const manifest_file *manifest, bool *may_hold, serac_error *error)
{
    *may_hold = scope->filter || scope->partitions.entries.count;
    if (!scope->filter)
        return SERAC_OK;
    spec_filter filter;
    TRY(filter_of_spec(scope, manifest->partition_spec_id, &filter, error));
    *may_hold = manifest_test(manifest, filter.spec, filter.on_summaries) != MATCHES_NONE;
    return SERAC_OK;
}
