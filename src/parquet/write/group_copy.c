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

static bool column_suits(const parquet_write_plan *plan, size_t leaf, const parquet_file *file, size_t index)
{
    const parquet_column *column = &file->schema.columns[index];
    if (!stored_alike(&plan->leaves.items[leaf], column))
        return false;
    for (size_t group = 0; group < file->footer.row_group_count; group++)
        if (!chunk_suits(plan, leaf, column, &file->footer.row_groups[group].columns[index]))
            return false;
    return true;
}

bool parquet_can_copy(const parquet_write_plan *plan, const parquet_file *file)
{
    if (file->schema.column_count != plan->leaves.count || !type_equal(file->schema.root.field.type, plan->type))
        return false;
    for (size_t i = 0; i < plan->leaves.count; i++)
        if (!column_suits(plan, i, file, i))
            return false;
    return true;
}

/* The file's first column of the top-level field whose leaves are those from `first` to `end`, if all of them suit. */
static size_t find_copy(const parquet_write_plan *plan, size_t first, size_t end, const parquet_file *file)
{
    const field *wanted = &plan->type->fields[plan->leaves.items[first].steps[0].child];
    ptrdiff_t position = type_find_id(file->schema.root.field.type, wanted->id);
    const parquet_node *node = position < 0 ? NULL : &file->schema.root.children[position];
    if (!node || node->column_count != end - first || !type_equal(node->field.type, wanted->type))
        return PARQUET_NOT_COPIED;
    for (size_t i = 0; i < node->column_count; i++)
        if (!column_suits(plan, first + i, file, node->first_column + i))
            return PARQUET_NOT_COPIED;
    return node->first_column;
}

bool parquet_choose_copies(const parquet_write_plan *plan, const parquet_file *file, bool *encoded, size_t *columns)
{
    bool copies_any = false;
    for (size_t first = 0, end = 0; first < plan->leaves.count; first = end) {
        size_t position = plan->leaves.items[first].steps[0].child;
        while (end < plan->leaves.count && plan->leaves.items[end].steps[0].child == position)
            end++;
        size_t column = encoded[position] ? PARQUET_NOT_COPIED : find_copy(plan, first, end, file);
        encoded[position] = column == PARQUET_NOT_COPIED;
        copies_any |= !encoded[position];
        for (size_t i = first; i < end; i++)
            columns[i] = encoded[position] ? PARQUET_NOT_COPIED : column + i - first;
    }
    return copies_any;
}

static serac_status check_extent(const parquet_file *file, parquet_extent extent, serac_error *error)
{
    if (extent.offset < 0 || extent.size < 0 || extent.size > file->size - extent.offset)
        return fail(error, SERAC_CORRUPT, "%s: an index lies outside the file", input_location(file->input));
    return SERAC_OK;
}

/* The reads of one row group, which are made together. */
typedef struct copier {
    const parquet_file *file;
    const parquet_row_group *source;
    const parquet_splice *splice; /* or NULL */
    size_t leaf_count;
    parquet_encoded_group *group;
    LIST(read_range) reads;
    slice *offset_indexes;
} copier;

static bool is_copied(const copier *state, size_t leaf)
{
    return !state->splice || state->splice->columns[leaf] != PARQUET_NOT_COPIED;
}

static const parquet_column_chunk *source_chunk(const copier *state, size_t leaf)
{
    if (!is_copied(state, leaf))
        return &state->splice->encoded->chunks[leaf].metadata;
    return &state->source->columns[state->splice ? state->splice->columns[leaf] : leaf];
}

/* Moves an extent of a leaf to the end of the group's bytes, which were reserved, or plans to read it there. Gives how
 * far it moves. */
static int64_t plan_move(copier *state, size_t leaf, parquet_extent extent)
{
    int64_t shift = encoded_group_offset(state->group) - extent.offset;
    size_t size = (size_t)extent.size;
    void *into = buffer_extend(&state->group->bytes, size);
    if (is_copied(state, leaf))
        state->reads.items[state->reads.count++] = (read_range){extent.offset, size, into};
    else
        memcpy(into, state->splice->encoded->bytes.data + extent.offset - PARQUET_MAGIC_SIZE, size);
    return shift;
}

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

static serac_status reserve(copier *state, serac_error *error)
{
    parquet_encoded_group *group = state->group;
    size_t size = 0;
    for (size_t i = 0; i < state->leaf_count; i++) {
        const parquet_column_chunk *chunk = source_chunk(state, i);
        if (!is_copied(state, i))
            continue;
        TRY(check_extent(state->file, chunk->bloom_filter, error));
        size += (size_t)(chunk->compressed_size + chunk->bloom_filter.size);
    }
    if (size > (size_t)state->file->size)
        return fail(error, SERAC_CORRUPT, "%s: column chunks overlap", input_location(state->file->input));
    state->offset_indexes = arena_new(&group->arena, slice, state->leaf_count);
    TRY_ALLOC(state->offset_indexes && list_reserve(&group->arena, &state->reads, 4 * state->leaf_count) &&
                  buffer_reserve(&group->bytes, size + (state->splice ? state->splice->encoded->bytes.size : 0)),
              error);
    return SERAC_OK;
}

/* The chunks go in the order of the schema, since readers take the first one's offset for the row group's. */
static serac_status plan_reads(copier *state, serac_error *error)
{
    encoded_chunk *chunks = state->group->chunks;
    TRY(reserve(state, error));
    for (size_t i = 0; i < state->leaf_count; i++) {
        const parquet_column_chunk *source = source_chunk(state, i);
        if (is_copied(state, i)) {
            TRY(plan_index_read(state, source->offset_index, &state->offset_indexes[i], error));
            TRY(plan_index_read(state, source->column_index, &chunks[i].column_index, error));
        } else {
            chunks[i] = state->splice->encoded->chunks[i];
        }
        parquet_column_chunk *moved = &chunks[i].metadata;
        parquet_extent pages = {parquet_chunk_offset(source), source->compressed_size};
        int64_t shift = plan_move(state, i, pages);
        *moved = *source;
        moved->data_page_offset = MAX(source->data_page_offset, pages.offset) + shift;
        moved->dictionary_page_offset = source->dictionary_page_offset == pages.offset ? pages.offset + shift : 0;
    }
    for (size_t i = 0; i < state->leaf_count; i++) {
        parquet_extent *filter = &chunks[i].metadata.bloom_filter;
        if (filter->offset > 0 && filter->size > 0)
            filter->offset += plan_move(state, i, *filter);
        else
            *filter = (parquet_extent){0};
    }
    return SERAC_OK;
}

static serac_status move_pages(copier *state, size_t index, serac_error *error)
{
    const parquet_column_chunk *source = source_chunk(state, index);
    encoded_chunk *chunk = &state->group->chunks[index];
    arena *arena = &state->group->arena;
    if (state->offset_indexes[index].size > 0) {
        TRY(parquet_offset_index_parse(arena, state->offset_indexes[index], source, state->source->row_count,
                                       &chunk->pages, error));
        if (source->all_dictionary && (source->encodings & 1U << PARQUET_RLE_DICTIONARY))
            chunk->dictionary_page_count = (int32_t)chunk->pages.count;
    } else if (chunk->pages.count > 0) {
        size_t size = chunk->pages.count * sizeof(parquet_page);
        TRY_ALLOC(chunk->pages.pages = arena_copy(arena, chunk->pages.pages, size), error);
    }
    for (size_t i = 0; i < chunk->pages.count; i++)
        chunk->pages.pages[i].offset += parquet_chunk_offset(&chunk->metadata) - parquet_chunk_offset(source);
    return SERAC_OK;
}

static serac_status copy(copier *state, serac_error *error)
{
    read_batch *batch;
    TRY(plan_reads(state, error));
    TRY(input_submit(state->file->input, state->reads.items, state->reads.count, &batch, error));
    TRY(input_wait(batch, error));
    for (size_t i = 0; i < state->leaf_count; i++)
        TRY(error_prefix(error, move_pages(state, i, error), "%s", input_location(state->file->input)));
    state->group->row_count = state->source->row_count;
    return SERAC_OK;
}

serac_status parquet_copy_group(const parquet_file *file, size_t row_group, const parquet_splice *splice,
                                parquet_encoded_group **group, serac_error *error)
{
    copier state = {file, &file->footer.row_groups[row_group], splice};
    state.leaf_count = splice ? splice->leaf_count : state.source->column_count;
    TRY_ALLOC(state.group = parquet_encoded_group_new(state.leaf_count), error);
    serac_status status = copy(&state, error);
    if (status == SERAC_OK)
        *group = state.group;
    else
        parquet_encoded_group_free(state.group);
    return status;
}
