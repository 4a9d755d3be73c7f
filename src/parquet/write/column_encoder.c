#include "parquet/write/column_encoder.h"

#include <math.h>

#include "parquet/bloom_filter.h"
#include "parquet/encoding/hybrid_encoder.h"
#include "parquet/thrift_writer.h"

/* Rows are encoded this many at a time, which keeps the scratch memory in the cache. */
#define STEP_ROWS 2048
/* The values by which a dictionary is judged. */
#define SAMPLE_VALUES 4096
/* How often a value must recur for a dictionary to beat compressed plain values. */
#define RECURRENCE_OF_NUMBERS 5
#define RECURRENCE_OF_BYTES 2
/* A longer dictionary of numbers saves little, and leaves the cache of the writer and of each reader. */
#define MOST_DISTINCT_NUMBERS 65536

void column_encoder_init(column_encoder *column, const parquet_write_plan *file, const leaf_plan *plan,
                         column_scratch *scratch)
{
    *column = (column_encoder){.plan = plan, .scratch = scratch, .uses_dictionary = plan->options.dictionary};
    column->chunk = (chunk_builder){.file = file, .plan = plan, .compressor = &scratch->compressor};
    column->dictionary.width = plan->width;
}

/* WKB has no order. */
static bool has_ordered_bytes(const leaf_plan *plan)
{
    return plan->type->kind == TYPE_STRING || plan->type->kind == TYPE_BINARY;
}

static const uint32_t *page_codes(const column_encoder *column)
{
    return (const uint32_t *)column->page.values.data;
}

/* ---- The choice of encoding. */

/* Estimates the chunk's distinct values from the repeats in the first page, as in the birthday problem. A repeat of the
 * value just before says nothing of the values to come, and compresses well anyway. */
static bool dictionary_will_pay(const column_encoder *column, size_t expected_rows)
{
    const open_page *page = &column->page;
    const uint32_t *codes = page_codes(column);
    size_t distinct = column->dictionary.count;
    if (distinct <= page->value_count / 8)
        return true;
    size_t runs = 1;
    for (size_t i = 1; i < page->value_count; i++)
        runs += codes[i] != codes[i - 1];
    double repeats = (double)(runs - distinct);
    double estimate = MAX((double)distinct, (double)runs * (double)runs / (2 * repeats + 1));
    double expected_runs = (double)runs * (double)MAX(expected_rows, page->row_count) / (double)page->row_count;
    double most = column->plan->width ? MIN(expected_runs / RECURRENCE_OF_NUMBERS, MOST_DISTINCT_NUMBERS)
                                      : expected_runs / RECURRENCE_OF_BYTES;
    return distinct <= runs / 2 || estimate <= most;
}

/* Turns the codes of the chunk's first values into plain values. */
static serac_status abandon_dictionary(column_encoder *column, serac_error *error)
{
    buffer *plain = &column->scratch->body;
    plain->size = 0;
    for (size_t i = 0; i < column->page.value_count; i++) {
        slice item = dictionary_entry(&column->dictionary, page_codes(column)[i]);
        size_t length_size = column->plan->width ? 0 : sizeof(uint32_t);
        buffer_append(plain, item.data - length_size, item.size + length_size);
    }
    TRY(buffer_check(plain, error));
    column->page.values.size = 0;
    buffer_append(&column->page.values, plain->data, plain->size);
    column->uses_dictionary = false;
    dictionary_encoder_reset(&column->dictionary);
    return buffer_check(&column->page.values, error);
}

static serac_status judge_dictionary(column_encoder *column, size_t expected_rows, serac_error *error)
{
    if (!column->uses_dictionary || column->dictionary_judged || column->page.value_count == 0)
        return SERAC_OK;
    column->dictionary_judged = true;
    return dictionary_will_pay(column, expected_rows) ? SERAC_OK : abandon_dictionary(column, error);
}

/* ---- Ending a page. */

static void pad_definitions(column_encoder *column)
{
    open_page *page = &column->page;
    size_t missing = page->level_count - page->definitions.size / sizeof(uint32_t);
    uint32_t *levels = buffer_extend(&page->definitions, missing * sizeof(uint32_t));
    for (size_t i = 0; levels && i < missing; i++)
        levels[i] = column->plan->max_definition;
}

/* Appends levels, which are all `highest` when `levels` is empty, and gives their size. */
static size_t append_levels(const column_encoder *column, buffer *body, const buffer *levels, uint32_t highest)
{
    if (highest == 0)
        return 0;
    size_t start = body->size;
    size_t prefix_size = column->chunk.file->options.version_2_pages ? 0 : sizeof(uint32_t);
    buffer_extend(body, prefix_size);
    if (levels->size == 0)
        hybrid_encode_run(body, highest, column->page.level_count, hybrid_bit_width(highest));
    else
        hybrid_encode(body, (const uint32_t *)levels->data, column->page.level_count, hybrid_bit_width(highest));
    uint32_t size = (uint32_t)(body->size - start - prefix_size);
    if (!body->failed)
        memcpy(body->data + start, &size, prefix_size);
    return body->size - start;
}

/* The bounds of a page of codes come from the entries that it uses, each looked at once. */
static serac_status summarize_codes(column_encoder *column, serac_error *error)
{
    buffer *scratch = &column->scratch->body;
    scratch->size = 0;
    uint8_t *used = buffer_extend(scratch, column->dictionary.count);
    TRY_ALLOC(used, error);
    memset(used, 0, scratch->size);
    const uint32_t *codes = page_codes(column);
    for (size_t i = 0, count = column->page.value_count; i < count; i++)
        used[codes[i]] = 1;
    for (uint32_t code = 0; code < column->dictionary.count; code++) {
        if (!used[code])
            continue;
        value item = VALUE_BYTES(dictionary_entry(&column->dictionary, code));
        value_summary_add_range(&column->page.summary, column->plan, item, item);
    }
    return SERAC_OK;
}

static void hash_plain_values(column_encoder *column, slice plain)
{
    for (size_t at = 0; at < plain.size;) {
        uint32_t size = (uint32_t)column->plan->width;
        if (size == 0) {
            memcpy(&size, plain.data + at, sizeof size);
            at += sizeof size;
        }
        uint64_t hash = bloom_filter_hash(slice_of(plain.data + at, size));
        buffer_append(&column->bloom_hashes, &hash, sizeof hash);
        at += size;
    }
}

static serac_status build_body(column_encoder *column, data_page *built, serac_error *error)
{
    open_page *page = &column->page;
    buffer *body = &column->scratch->body;
    if (page->definitions.size > 0)
        pad_definitions(column);
    TRY(buffer_check(&page->definitions, error));
    body->size = 0;
    built->repetition_size = append_levels(column, body, &page->repetitions, column->plan->max_repetition);
    built->definition_size = append_levels(column, body, &page->definitions, column->plan->max_definition);
    if (built->encoding == PARQUET_RLE_DICTIONARY) {
        unsigned width = hybrid_bit_width((uint32_t)column->dictionary.count - 1);
        buffer_append_byte(body, (uint8_t)width);
        hybrid_encode(body, page_codes(column), page->value_count, width);
    } else {
        buffer_append(body, page->values.data, page->values.size);
    }
    built->body = buffer_slice(body);
    return buffer_check(body, error);
}

static serac_status end_page(column_encoder *column, size_t expected_rows, serac_error *error)
{
    open_page *page = &column->page;
    TRY(judge_dictionary(column, expected_rows, error));
    /* Some readers cannot go from plain pages back to codes, so a chunk that starts with nulls alone stays plain. */
    if (column->dictionary.count == 0)
        column->uses_dictionary = false;
    if (page->value_count > 0 && has_ordered_bytes(column->plan)) {
        if (column->uses_dictionary)
            TRY(summarize_codes(column, error));
        else
            value_summary_add_plain_bytes(&page->summary, column->plan, buffer_slice(&page->values));
    }
    if (column->plan->options.bloom_filter && !column->uses_dictionary)
        hash_plain_values(column, buffer_slice(&page->values));
    page->summary.null_count = (int64_t)(page->level_count - page->value_count);
    data_page built = {.encoding = column->uses_dictionary ? PARQUET_RLE_DICTIONARY : PARQUET_PLAIN,
                       .level_count = page->level_count,
                       .row_count = page->row_count,
                       .summary = &page->summary};
    TRY(build_body(column, &built, error));
    TRY(chunk_builder_add_page(&column->chunk, &built, error));
    page->row_count = page->level_count = page->value_count = 0;
    page->repetitions.size = page->definitions.size = page->values.size = 0;
    value_summary_reset(&page->summary);
    return SERAC_OK;
}

/* ---- Filling a page. */

static serac_status add_values(column_encoder *column, const leaf_levels *rows, serac_error *error)
{
    const leaf_plan *plan = column->plan;
    open_page *page = &column->page;
    size_t count = rows->value_count;
    const uint8_t *fixed = NULL;
    if (plan->width)
        TRY_ALLOC(fixed = plain_fixed_values(&column->scratch->plain, plan, rows, &page->summary), error);
    if (column->uses_dictionary) {
        uint32_t *codes = buffer_extend(&page->values, count * sizeof(uint32_t));
        TRY_ALLOC(codes && (fixed ? dictionary_encode_fixed(&column->dictionary, fixed, count, codes)
                                  : dictionary_encode_bytes(&column->dictionary, rows, codes)),
                  error);
    } else if (fixed) {
        buffer_append(&page->values, fixed, count * plan->width);
    } else if (plan->physical_type == PARQUET_BOOLEAN) {
        plain_append_booleans(&page->values, page->value_count, plan, rows, &page->summary);
    } else {
        plain_append_bytes(&page->values, rows);
    }
    page->value_count += count;
    return buffer_check(&page->values, error);
}

static serac_status add_rows(column_encoder *column, const leaf_levels *rows, serac_error *error)
{
    open_page *page = &column->page;
    if (rows->value_count < rows->level_count) {
        pad_definitions(column);
        buffer_append(&page->definitions, rows->definitions, rows->level_count * sizeof(uint32_t));
    }
    if (rows->repetitions)
        buffer_append(&page->repetitions, rows->repetitions, rows->level_count * sizeof(uint32_t));
    TRY_ALLOC(!page->definitions.failed && !page->repetitions.failed, error);
    page->row_count += rows->row_count;
    page->level_count += rows->level_count;
    return rows->value_count ? add_values(column, rows, error) : SERAC_OK;
}

/* As many rows as an eighth of a page holds, going by the batch's average. */
static size_t step_rows(const column_encoder *column, const vector *batch)
{
    const vector *leaf = levels_find_leaf(column->plan, batch);
    const vector *values = leaf->dictionary ? leaf->dictionary : leaf;
    size_t value_size = MAX(column->plan->width, 1);
    if (values->layout == LAYOUT_BYTES && values->length > 0)
        value_size = sizeof(uint32_t) + (size_t)values->offsets[values->length] / values->length;
    size_t row_size = MAX(value_size * leaf->length / batch->length, 1);
    return MIN(STEP_ROWS, column->chunk.file->options.page_size / 8 / row_size + 1);
}

serac_status column_encoder_add(column_encoder *column, const vector *batch, size_t start, size_t count,
                                size_t expected_rows, serac_error *error)
{
    const parquet_write_options *options = &column->chunk.file->options;
    open_page *page = &column->page;
    size_t step = step_rows(column, batch);
    for (size_t end = start + count; start < end;) {
        leaf_levels rows;
        size_t row_count = MIN(MIN(step, end - start), options->page_rows - page->row_count);
        TRY(levels_compute(&column->scratch->level_buffers, column->plan, batch, start, row_count, &rows, error));
        TRY(add_rows(column, &rows, error));
        start += row_count;
        if (page->value_count >= SAMPLE_VALUES)
            TRY(judge_dictionary(column, expected_rows, error));
        bool dictionary_full = column->uses_dictionary && column->dictionary.page.size > options->dictionary_size;
        if (dictionary_full || page->row_count == options->page_rows ||
            page->values.size + page->repetitions.size / sizeof(uint32_t) >= options->page_size)
            TRY(end_page(column, expected_rows, error));
        if (dictionary_full)
            column->uses_dictionary = false;
    }
    return SERAC_OK;
}

size_t column_encoder_size(const column_encoder *column)
{
    const chunk_builder *chunk = &column->chunk;
    size_t open = column->page.values.size;
    if (column->uses_dictionary)
        open = column->page.value_count * hybrid_bit_width((uint32_t)column->dictionary.count) / 8;
    /* What is not yet compressed is taken to shrink as the rest did, or else by half. */
    double ratio = chunk->file->codec == CODEC_NONE ? 1 : 0.5;
    if (chunk->uncompressed_size > 0)
        ratio = (double)chunk->pages.size / (double)chunk->uncompressed_size;
    return chunk->pages.size + (size_t)(ratio * (double)(open + column->dictionary.page.size));
}

/* ---- Ending a chunk. */

serac_status column_encoder_finish(column_encoder *column, parquet_encoded_group *group, encoded_chunk *chunk,
                                   serac_error *error)
{
    dictionary_encoder *dictionary = &column->dictionary;
    if (column->page.row_count > 0)
        TRY(end_page(column, 0, error));
    if (column->plan->options.bloom_filter)
        hash_plain_values(column, buffer_slice(&dictionary->page));
    TRY(chunk_builder_finish(&column->chunk, buffer_slice(&dictionary->page), dictionary->count, group, chunk, error));
    dictionary_encoder_reset(dictionary);
    column->uses_dictionary = column->plan->options.dictionary;
    column->dictionary_judged = false;
    return SERAC_OK;
}

/* The power of two that gives the wanted rate of false positives, by the formula of Parquet's BloomFilter.md. */
static size_t bloom_filter_size(const column_encoder *column, size_t hash_count)
{
    const parquet_column_options *options = &column->plan->options;
    double distinct = options->bloom_distinct_values ? (double)options->bloom_distinct_values : (double)hash_count;
    double wanted = -distinct / log(1 - pow(options->bloom_false_positives, 1.0 / 8));
    size_t size = BLOOM_BLOCK_BYTES;
    while ((double)size < wanted && size * 2 <= column->chunk.file->options.bloom_filter_size)
        size *= 2;
    return size;
}

serac_status column_encoder_append_bloom_filter(column_encoder *column, parquet_encoded_group *group,
                                                encoded_chunk *chunk, serac_error *error)
{
    if (!column->plan->options.bloom_filter)
        return SERAC_OK;
    TRY(buffer_check(&column->bloom_hashes, error));
    size_t count = column->bloom_hashes.size / sizeof(uint64_t);
    size_t size = bloom_filter_size(column, count);
    int64_t start = encoded_group_offset(group);
    thrift_writer header = thrift_begin(&group->bytes);
    thrift_put_i32(&header, 1, (int32_t)size);
    thrift_put_choice(&header, 2, 1); /* split blocks */
    thrift_put_choice(&header, 3, 1); /* xxHash */
    thrift_put_choice(&header, 4, 1); /* not compressed */
    thrift_end(&header);
    uint8_t *bits = buffer_extend(&group->bytes, size);
    TRY_ALLOC(bits && !group->bytes.failed, error);
    memset(bits, 0, size);
    for (size_t i = 0; i < count; i++)
        bloom_filter_insert(bits, size, ((const uint64_t *)column->bloom_hashes.data)[i]);
    chunk->metadata.bloom_filter = (parquet_extent){start, encoded_group_offset(group) - start};
    column->bloom_hashes.size = 0;
    return SERAC_OK;
}

void column_encoder_free(column_encoder *column)
{
    buffer_free(&column->page.repetitions);
    buffer_free(&column->page.definitions);
    buffer_free(&column->page.values);
    value_summary_free(&column->page.summary);
    chunk_builder_free(&column->chunk);
    dictionary_encoder_free(&column->dictionary);
    buffer_free(&column->bloom_hashes);
}

void column_scratch_free(column_scratch *scratch)
{
    level_buffers_free(&scratch->level_buffers);
    buffer_free(&scratch->plain.gathered);
    buffer_free(&scratch->plain.converted);
    codec_state_free(&scratch->compressor.codec);
    buffer_free(&scratch->compressor.compressed);
    buffer_free(&scratch->body);
}
