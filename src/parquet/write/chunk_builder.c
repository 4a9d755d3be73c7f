#include "parquet/write/chunk_builder.h"

#include "base/limits.h"
#include "base/memory.h"
#include "parquet/thrift_writer.h"

/* The lengths that bounds of strings and binaries are cut to. A chunk's must hold the path of a data file. */
#define PAGE_BOUND_LENGTH 64
#define CHUNK_BOUND_LENGTH 4096

/* Leaves the page's stored bytes in the compressor. The first `kept` bytes are not compressed. */
static serac_status compress_page(chunk_builder *builder, slice body, size_t kept, serac_error *error)
{
    page_compressor *compressor = builder->compressor;
    compressor->compressed.size = 0;
    buffer_append(&compressor->compressed, body.data, kept);
    if (body.size <= LIMIT_BLOCK_BYTES)
        TRY(codec_compress(&compressor->codec, builder->file->codec, builder->file->options.level,
                           slice_of(body.data + kept, body.size - kept), &compressor->compressed, error));
    if (MAX(body.size, compressor->compressed.size) > LIMIT_BLOCK_BYTES)
        return fail(error, SERAC_LIMIT, "a row of column %s is too large for a Parquet page", builder->plan->name);
    return buffer_check(&compressor->compressed, error);
}

static thrift_writer begin_header(chunk_builder *builder, buffer *out, parquet_page_type type, size_t body_size)
{
    slice stored = buffer_slice(&builder->compressor->compressed);
    thrift_writer header = thrift_begin(out);
    thrift_put_i32(&header, 1, type);
    thrift_put_i32(&header, 2, (int32_t)body_size);
    thrift_put_i32(&header, 3, (int32_t)stored.size);
    thrift_put_i32(&header, 4, (int32_t)codec_crc32(0, stored));
    builder->uncompressed_size += (int64_t)body_size;
    return header;
}

/* Ends the header that began at `start`, and appends the page's bytes. */
static void end_page(chunk_builder *builder, thrift_writer *header, size_t start)
{
    const buffer *stored = &builder->compressor->compressed;
    thrift_end(header);
    builder->uncompressed_size += (int64_t)(header->out->size - start);
    buffer_append(header->out, stored->data, stored->size);
}

static void put_version_1(thrift_writer *header, const data_page *page)
{
    thrift_writer details = thrift_put_struct(header, 5);
    thrift_put_i32(&details, 1, (int32_t)page->level_count);
    thrift_put_i32(&details, 2, page->encoding);
    thrift_put_i32(&details, 3, PARQUET_RLE);
    thrift_put_i32(&details, 4, PARQUET_RLE);
    thrift_end(&details);
}

static void put_version_2(thrift_writer *header, const data_page *page)
{
    thrift_writer details = thrift_put_struct(header, 8);
    thrift_put_i32(&details, 1, (int32_t)page->level_count);
    thrift_put_i32(&details, 2, (int32_t)page->summary->null_count);
    thrift_put_i32(&details, 3, (int32_t)page->row_count);
    thrift_put_i32(&details, 4, page->encoding);
    thrift_put_i32(&details, 5, (int32_t)page->definition_size);
    thrift_put_i32(&details, 6, (int32_t)page->repetition_size);
    thrift_end(&details);
}

static void index_page(chunk_builder *builder, const value_summary *summary)
{
    buffer *bound = &builder->compressor->compressed;
    bound->size = 0;
    if (summary->has_bounds)
        value_summary_append_lower(bound, summary, builder->plan, PAGE_BOUND_LENGTH);
    thrift_append_binary(&builder->lower_bounds, buffer_slice(bound));
    bound->size = 0;
    if (summary->has_bounds)
        value_summary_append_upper(bound, summary, builder->plan, PAGE_BOUND_LENGTH);
    thrift_append_binary(&builder->upper_bounds, buffer_slice(bound));
    buffer_append_byte(&builder->null_pages, summary->has_bounds ? THRIFT_FALSE : THRIFT_TRUE);
    buffer_append_zigzag(&builder->null_counts, summary->null_count);
}

serac_status chunk_builder_add_page(chunk_builder *builder, const data_page *page, serac_error *error)
{
    bool version_2 = builder->file->options.version_2_pages;
    TRY(value_summary_check(page->summary, error));
    TRY(compress_page(builder, page->body, version_2 ? page->repetition_size + page->definition_size : 0, error));
    size_t start = builder->pages.size;
    thrift_writer header =
        begin_header(builder, &builder->pages, version_2 ? PARQUET_DATA_PAGE_V2 : PARQUET_DATA_PAGE, page->body.size);
    if (version_2)
        put_version_2(&header, page);
    else
        put_version_1(&header, page);
    end_page(builder, &header, start);

    parquet_page location = {(int64_t)start, (int32_t)(builder->pages.size - start), .first_row = builder->row_count};
    TRY_ALLOC(list_push(NULL, &builder->locations, location), error);
    builder->row_count += (int64_t)page->row_count;
    builder->level_count += (int64_t)page->level_count;
    builder->dictionary_page_count += page->encoding == PARQUET_RLE_DICTIONARY;
    value_summary_merge(&builder->summary, builder->plan, page->summary);
    index_page(builder, page->summary);
    TRY(buffer_check(&builder->compressor->compressed, error));
    return buffer_check(&builder->pages, error);
}

static serac_status append_dictionary(chunk_builder *builder, slice body, size_t count, buffer *out, serac_error *error)
{
    TRY(compress_page(builder, body, 0, error));
    size_t start = out->size;
    thrift_writer header = begin_header(builder, out, PARQUET_DICTIONARY_PAGE, body.size);
    thrift_writer details = thrift_put_struct(&header, 7);
    thrift_put_i32(&details, 1, (int32_t)count);
    thrift_put_i32(&details, 2, PARQUET_PLAIN);
    thrift_end(&details);
    end_page(builder, &header, start);
    return SERAC_OK;
}

/* Moves what was encoded in `scratch` to the arena. */
static serac_status keep_bytes(arena *arena, buffer *scratch, slice *kept, serac_error *error)
{
    TRY(buffer_check(scratch, error));
    kept->size = scratch->size;
    TRY_ALLOC(kept->data = arena_copy(arena, scratch->data, scratch->size), error);
    scratch->size = 0;
    return SERAC_OK;
}

static serac_status describe_values(chunk_builder *builder, arena *arena, encoded_chunk *chunk, serac_error *error)
{
    const value_summary *summary = &builder->summary;
    const leaf_plan *plan = builder->plan;
    parquet_statistics *statistics = &chunk->metadata.statistics;
    statistics->null_count = statistics->nan_count = PARQUET_UNKNOWN_COUNT;
    if (!plan->options.statistics)
        return SERAC_OK;
    TRY(value_summary_check(summary, error));
    statistics->null_count = summary->null_count;
    if (plan->physical_type == PARQUET_FLOAT || plan->physical_type == PARQUET_DOUBLE)
        statistics->nan_count = summary->nan_count;
    statistics->has_bounds = summary->has_bounds;
    if (!summary->has_bounds)
        return SERAC_OK;
    chunk->bounds_exact = MAX(summary->lower_bytes.size, summary->upper_bytes.size) <= CHUNK_BOUND_LENGTH;
    buffer *scratch = &builder->compressor->compressed;
    scratch->size = 0;
    value_summary_append_lower(scratch, summary, plan, CHUNK_BOUND_LENGTH);
    TRY(keep_bytes(arena, scratch, &statistics->min, error));
    value_summary_append_upper(scratch, summary, plan, CHUNK_BOUND_LENGTH);
    return keep_bytes(arena, scratch, &statistics->max, error);
}

/* A column with a NaN gets no column index, since most readers would take a page's bounds to hold all its values. */
static serac_status encode_column_index(chunk_builder *builder, arena *arena, slice *encoded, serac_error *error)
{
    const value_summary *summary = &builder->summary;
    bool bounded = summary->has_bounds || summary->null_count == builder->level_count;
    if (!builder->plan->options.statistics || !bounded || summary->nan_count > 0)
        return SERAC_OK;
    TRY_ALLOC(!builder->null_pages.failed && !builder->lower_bounds.failed && !builder->upper_bounds.failed &&
                  !builder->null_counts.failed,
              error);
    size_t count = builder->locations.count;
    buffer *scratch = &builder->compressor->compressed;
    scratch->size = 0;
    thrift_writer index = thrift_begin(scratch);
    thrift_put_encoded_list(&index, 1, THRIFT_TRUE, count, buffer_slice(&builder->null_pages));
    thrift_put_encoded_list(&index, 2, THRIFT_BINARY, count, buffer_slice(&builder->lower_bounds));
    thrift_put_encoded_list(&index, 3, THRIFT_BINARY, count, buffer_slice(&builder->upper_bounds));
    thrift_put_i32(&index, 4, PARQUET_UNORDERED);
    thrift_put_encoded_list(&index, 5, THRIFT_I64, count, buffer_slice(&builder->null_counts));
    thrift_end(&index);
    return keep_bytes(arena, scratch, encoded, error);
}

static serac_status describe_pages(const chunk_builder *builder, arena *arena, encoded_chunk *chunk, serac_error *error)
{
    size_t count = builder->locations.count;
    chunk->pages.count = count;
    TRY_ALLOC(chunk->pages.pages = arena_copy(arena, builder->locations.items, count * sizeof(parquet_page)), error);
    for (size_t i = 0; i < count; i++)
        chunk->pages.pages[i].offset += chunk->metadata.data_page_offset;
    chunk->dictionary_page_count = builder->dictionary_page_count;
    chunk->plain_page_count = (int32_t)count - builder->dictionary_page_count;
    chunk->metadata.encodings = 1U << PARQUET_PLAIN | 1U << PARQUET_RLE;
    if (chunk->dictionary_page_count > 0)
        chunk->metadata.encodings |= 1U << PARQUET_RLE_DICTIONARY;
    return SERAC_OK;
}

static void reset(chunk_builder *builder)
{
    builder->pages.size = builder->locations.count = 0;
    builder->row_count = builder->level_count = builder->uncompressed_size = 0;
    builder->dictionary_page_count = 0;
    builder->null_pages.size = builder->lower_bounds.size = builder->upper_bounds.size = builder->null_counts.size = 0;
    value_summary_reset(&builder->summary);
}

serac_status chunk_builder_finish(chunk_builder *builder, slice dictionary, size_t dictionary_count,
                                  parquet_encoded_group *group, encoded_chunk *chunk, serac_error *error)
{
    parquet_column_chunk *metadata = &chunk->metadata;
    int64_t start = encoded_group_offset(group);
    if (builder->dictionary_page_count > 0) {
        metadata->dictionary_page_offset = start;
        TRY(append_dictionary(builder, dictionary, dictionary_count, &group->bytes, error));
    }
    metadata->data_page_offset = encoded_group_offset(group);
    buffer_append(&group->bytes, builder->pages.data, builder->pages.size);
    TRY(buffer_check(&group->bytes, error));
    metadata->codec = builder->file->options.codec;
    metadata->value_count = builder->level_count;
    metadata->uncompressed_size = builder->uncompressed_size;
    metadata->compressed_size = encoded_group_offset(group) - start;
    TRY(describe_pages(builder, &group->arena, chunk, error));
    TRY(describe_values(builder, &group->arena, chunk, error));
    TRY(encode_column_index(builder, &group->arena, &chunk->column_index, error));
    reset(builder);
    return SERAC_OK;
}

void chunk_builder_free(chunk_builder *builder)
{
    buffer_free(&builder->pages);
    memory_free(builder->locations.items);
    value_summary_free(&builder->summary);
    buffer_free(&builder->null_pages);
    buffer_free(&builder->lower_bounds);
    buffer_free(&builder->upper_bounds);
    buffer_free(&builder->null_counts);
}
