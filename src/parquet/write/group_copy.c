#include "parquet/write/group_copy.h"

#include "base/text.h"
#include "parquet/statistics.h"
#include "parquet/write/encoded_group.h"
#include "parquet/write/write_plan.h"

static bool stored_alike(const leaf_plan *leaf, const parquet_column *column)
{
    bool same_values = column->conversion == CONVERT_NOTHING || leaf->type->kind == TYPE_DECIMAL;
    return same_values && column->element->type == leaf->physical_type && (size_t)column->width == leaf->width &&
           column->node->definition_level == leaf->max_definition &&
           column->node->repetition_level == leaf->max_repetition && text_ends_with(leaf->name, column->element->name);
}

/* Without these, the new file would prune worse than one that was encoded anew. */
static bool has_statistics(const parquet_column *column, const parquet_column_chunk *chunk)
{
    const parquet_statistics *statistics = &chunk->statistics;
    bool is_real = type_is_real(column->type);
    if (statistics->null_count == PARQUET_UNKNOWN_COUNT || (is_real && statistics->nan_count == PARQUET_UNKNOWN_COUNT))
        return false;
    value lower;
    value upper;
    return statistics->null_count == chunk->value_count || parquet_bounds(column, statistics, &lower, &upper);
}

static bool chunk_suits(const parquet_write_plan *plan, size_t index, const parquet_column *column,
                        const parquet_column_chunk *chunk)
{
    const parquet_column_options *options = &plan->leaves.items[index].options;
    return chunk->codec == plan->options.codec && !chunk->statistics.legacy_order &&
           (!options->statistics || has_statistics(column, chunk)) &&
           (!options->bloom_filter || chunk->bloom_filter.size > 0);
}

bool parquet_can_copy(const parquet_write_plan *plan, const parquet_file *file)
{
    if (file->schema.column_count != plan->leaves.count || !type_equal(file->schema.root.field.type, plan->type))
        return false;
    for (size_t i = 0; i < plan->leaves.count; i++) {
        const parquet_column *column = &file->schema.columns[i];
        if (!stored_alike(&plan->leaves.items[i], column))
            return false;
        for (size_t group = 0; group < file->footer.row_group_count; group++)
            if (!chunk_suits(plan, i, column, &file->footer.row_groups[group].columns[i]))
                return false;
    }
    return true;
}

static serac_status check_extent(const parquet_file *file, parquet_extent extent, serac_error *error)
{
    if (extent.offset < 0 || extent.size < 0 || extent.size > file->size - extent.offset)
        return fail(error, SERAC_CORRUPT, "%s: an index lies outside the file", input_location(file->input));
    return SERAC_OK;
}

/* Plans the read of an extent to the end of the group's bytes, which were reserved. Gives how far it moves. */
static int64_t plan_move(parquet_encoded_group *group, parquet_extent extent, read_range *range)
{
    int64_t shift = encoded_group_offset(group) - extent.offset;
    *range = (read_range){extent.offset, (size_t)extent.size, buffer_extend(&group->bytes, (size_t)extent.size)};
    return shift;
}

/* The reads of one row group, which are made together. */
typedef struct copier {
    const parquet_file *file;
    const parquet_row_group *source;
    parquet_encoded_group *group;
    LIST(read_range) reads;
    slice *offset_indexes;
} copier;

static serac_status plan_index_read(copier *state, parquet_extent extent, slice *bytes, serac_error *error)
{
    if (extent.offset == 0 || extent.size == 0)
        return SERAC_OK;
    TRY(check_extent(state->file, extent, error));
    void *into = arena_alloc(&state->group->arena, (size_t)extent.size);
    TRY_ALLOC(into, error);
    *bytes = slice_of(into, (size_t)extent.size);
    state->reads.items[state->reads.count++] = (read_range){extent.offset, bytes->size, into};
    return SERAC_OK;
}

static serac_status plan_reads(copier *state, serac_error *error)
{
    const parquet_column_chunk *chunks = state->source->columns;
    size_t count = state->source->column_count;
    parquet_encoded_group *group = state->group;
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        TRY(check_extent(state->file, chunks[i].bloom_filter, error));
        size += (size_t)(chunks[i].compressed_size + chunks[i].bloom_filter.size);
    }
    if (size > (size_t)state->file->size)
        return fail(error, SERAC_CORRUPT, "%s: column chunks overlap", input_location(state->file->input));
    state->offset_indexes = arena_new(&group->arena, slice, count);
    TRY_ALLOC(state->offset_indexes && list_reserve(&group->arena, &state->reads, 4 * count) &&
                  buffer_reserve(&group->bytes, size),
              error);
    for (size_t i = 0; i < count; i++) {
        parquet_column_chunk *moved = &group->chunks[i].metadata;
        parquet_extent pages = {parquet_chunk_offset(&chunks[i]), chunks[i].compressed_size};
        int64_t shift = plan_move(group, pages, &state->reads.items[state->reads.count++]);
        *moved = chunks[i];
        moved->data_page_offset = MAX(chunks[i].data_page_offset, pages.offset) + shift;
        moved->dictionary_page_offset = chunks[i].dictionary_page_offset == pages.offset ? pages.offset + shift : 0;
        TRY(plan_index_read(state, chunks[i].offset_index, &state->offset_indexes[i], error));
        TRY(plan_index_read(state, chunks[i].column_index, &group->chunks[i].column_index, error));
    }
    for (size_t i = 0; i < count; i++) {
        parquet_extent *filter = &group->chunks[i].metadata.bloom_filter;
        if (filter->offset > 0 && filter->size > 0)
            filter->offset += plan_move(group, *filter, &state->reads.items[state->reads.count++]);
        else
            *filter = (parquet_extent){0};
    }
    return SERAC_OK;
}

static serac_status move_pages(copier *state, size_t index, serac_error *error)
{
    const parquet_column_chunk *source = &state->source->columns[index];
    encoded_chunk *chunk = &state->group->chunks[index];
    if (state->offset_indexes[index].size == 0)
        return SERAC_OK;
    TRY(parquet_offset_index_parse(&state->group->arena, state->offset_indexes[index], source, state->source->row_count,
                                   &chunk->pages, error));
    for (size_t i = 0; i < chunk->pages.count; i++)
        chunk->pages.pages[i].offset += parquet_chunk_offset(&chunk->metadata) - parquet_chunk_offset(source);
    if (source->all_dictionary && (source->encodings & 1U << PARQUET_RLE_DICTIONARY))
        chunk->dictionary_page_count = (int32_t)chunk->pages.count;
    return SERAC_OK;
}

static serac_status copy(copier *state, serac_error *error)
{
    read_batch *batch;
    TRY(plan_reads(state, error));
    TRY(input_submit(state->file->input, state->reads.items, state->reads.count, &batch, error));
    TRY(input_wait(batch, error));
    for (size_t i = 0; i < state->source->column_count; i++)
        TRY(error_prefix(error, move_pages(state, i, error), "%s", input_location(state->file->input)));
    state->group->row_count = state->source->row_count;
    return SERAC_OK;
}

serac_status parquet_copy_group(const parquet_file *file, size_t row_group, parquet_encoded_group **group,
                                serac_error *error)
{
    copier state = {file, &file->footer.row_groups[row_group]};
    TRY_ALLOC(state.group = parquet_encoded_group_new(state.source->column_count), error);
    serac_status status = copy(&state, error);
    if (status == SERAC_OK)
        *group = state.group;
    else
        parquet_encoded_group_free(state.group);
    return status;
}
