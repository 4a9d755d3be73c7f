/* Gathers the values of one column that are not null, across its pages, into a vector. */
#include "parquet/read/value_reader.h"

#include "base/memory.h"
#include "parquet/encoding/transcode.h"
#include "parquet/encoding/unpack.h"

/* Codes are few when the dictionary has this many values for each. */
#define FEW_CODES 16

void value_reader_free(value_reader *reader)
{
    vector_release(reader->dictionary);
    buffer_free(&reader->transcoded);
    buffer_free(&reader->codes);
    stored_values_free(&reader->stored);
    builder_free(&reader->mixed);
}

static serac_status load_dictionary(value_reader *reader, page_reader *pages, size_t needed, serac_error *error)
{
    const parquet_column *column = reader->column;
    slice bytes;
    size_t count = 0;
    vector_release(reader->dictionary);
    reader->dictionary = NULL;
    TRY(page_reader_load_dictionary(pages, needed, &bytes, &count, error));
    buffer *decompressed = &pages->source->dictionary;
    if (column->width && bytes.data == decompressed->data && bytes.size == count * (size_t)column->width) {
        /* The page is already an array of the values, which the vector takes over unless they must be converted. */
        stored_values whole = {.data = *decompressed, .count = count};
        serac_status status = stored_values_finish(column, &whole, &reader->dictionary, error);
        *decompressed = whole.data;
        return status;
    }
    plain_decoder decoder = {cursor_of(bytes)};
    stored_values values = {.expected_count = count, .expected_bytes = bytes.size / MAX(count, 1)};
    serac_status status = plain_read(column, &decoder, count, &values, error);
    if (status == SERAC_OK)
        status = stored_values_finish(column, &values, &reader->dictionary, error);
    stored_values_free(&values);
    return status;
}

serac_status value_reader_load_dictionary(value_reader *reader, page_reader *pages, serac_error *error)
{
    return reader->dictionary ? SERAC_OK : load_dictionary(reader, pages, SIZE_MAX, error);
}

static serac_status code_is_past(size_t dictionary_length, serac_error *error)
{
    return fail(error, SERAC_CORRUPT, "a code is past the dictionary's %zu values", dictionary_length);
}

/* For a few values of a fixed width, which are converted alone instead of with the whole dictionary. */
static serac_status look_up_codes(value_reader *reader, size_t needed, vector **values, serac_error *error)
{
    const uint32_t *codes = (const uint32_t *)reader->codes.data;
    size_t width = (size_t)reader->column->width;
    slice dictionary;
    size_t length = 0;
    TRY(page_reader_load_dictionary(reader->last_pages, needed, &dictionary, &length, error));
    if (needed > (length = MIN(length, dictionary.size / width)))
        return code_is_past(length, error);
    for (size_t i = 0; i < reader->codes.size / sizeof *codes; i++) {
        plain_decoder one = {cursor_of(slice_of(dictionary.data + codes[i] * width, width))};
        TRY(plain_read(reader->column, &one, 1, &reader->stored, error));
    }
    reader->codes.size = 0;
    return stored_values_finish(reader->column, &reader->stored, values, error);
}

static serac_status finish_codes(value_reader *reader, vector **values, serac_error *error)
{
    size_t count = reader->codes.size / sizeof(uint32_t);
    size_t needed = (size_t)greatest_number((const uint32_t *)reader->codes.data, count) + 1;
    if (reader->last_pages && (!reader->dictionary || needed > reader->dictionary->length)) {
        if (reader->column->width && count <= needed / FEW_CODES)
            return look_up_codes(reader, needed, values, error);
        TRY(load_dictionary(reader, reader->last_pages, needed, error));
    }
    if (needed > reader->dictionary->length)
        return code_is_past(reader->dictionary->length, error);
    TRY_ALLOC(*values = vector_new_encoded(reader->dictionary, 0), error);
    memory_free((*values)->data);
    (*values)->data = reader->codes.data;
    (*values)->length = count;
    reader->codes = (buffer){0};
    return SERAC_OK;
}

static serac_status finish_part(value_reader *reader, vector **values, serac_error *error)
{
    if (reader->codes.size)
        return finish_codes(reader, values, error);
    return stored_values_finish(reader->column, &reader->stored, values, error);
}

static serac_status move_to_mixed(value_reader *reader, serac_error *error)
{
    vector *part = NULL;
    if (!reader->mixed.type)
        TRY(builder_init(&reader->mixed, reader->column->type, error));
    TRY(finish_part(reader, &part, error));
    builder_append_range(&reader->mixed, part, 0, part->length);
    vector_release(part);
    return SERAC_OK;
}

/* Dictionary codes are hybrid runs after a byte that holds their width. A page of nulls may lack even that. */
static serac_status start_codes(value_reader *reader, slice bytes, serac_error *error)
{
    if (bytes.size && bytes.data[0] > 32)
        return fail(error, SERAC_CORRUPT, "a page's dictionary codes claim %d bits", bytes.data[0]);
    reader->code_decoder = (hybrid_decoder){0};
    if (bytes.size)
        reader->code_decoder = hybrid_decoder_of(slice_of(bytes.data + 1, bytes.size - 1), bytes.data[0]);
    return SERAC_OK;
}

serac_status value_reader_load_page(value_reader *reader, page_reader *pages, page_body *body, serac_error *error)
{
    parquet_encoding encoding = pages->header.encoding;
    reader->uses_dictionary = encoding == PARQUET_PLAIN_DICTIONARY || encoding == PARQUET_RLE_DICTIONARY;
    if (reader->uses_dictionary ? reader->stored.count : reader->codes.size)
        TRY(move_to_mixed(reader, error));
    if (reader->uses_dictionary && !reader->last_pages)
        TRY(value_reader_load_dictionary(reader, pages, error));
    TRY(page_reader_load(pages, body, error));
    if (reader->uses_dictionary)
        return start_codes(reader, body->values, error);
    slice plain = body->values;
    if (encoding != PARQUET_PLAIN) {
        reader->transcoded.size = 0;
        TRY(transcode_to_plain(reader->column, encoding, body->values, (size_t)pages->header.value_count,
                               &reader->transcoded, error));
        plain = buffer_slice(&reader->transcoded);
    }
    reader->plain = (plain_decoder){cursor_of(plain)};
    return SERAC_OK;
}

static serac_status codes_end_early(serac_error *error)
{
    return fail(error, SERAC_CORRUPT, "a page holds fewer dictionary codes than it claims");
}

serac_status value_reader_read(value_reader *reader, size_t count, serac_error *error)
{
    if (!reader->uses_dictionary)
        return plain_read(reader->column, &reader->plain, count, &reader->stored, error);
    if (!reader->codes.data)
        TRY_ALLOC(buffer_reserve(&reader->codes, reader->stored.expected_count * sizeof(uint32_t)), error);
    uint32_t *codes = buffer_extend(&reader->codes, count * sizeof(uint32_t));
    TRY_ALLOC(codes, error);
    return hybrid_read(&reader->code_decoder, count, codes) ? SERAC_OK : codes_end_early(error);
}

serac_status value_reader_skip(value_reader *reader, size_t count, serac_error *error)
{
    if (!reader->uses_dictionary)
        return plain_skip(reader->column, &reader->plain, count, error);
    return hybrid_skip(&reader->code_decoder, count) ? SERAC_OK : codes_end_early(error);
}

serac_status value_reader_finish(value_reader *reader, vector **values, serac_error *error)
{
    /* A vector of booleans or of nulls is never encoded, and the builder flattens. */
    type_kind kind = reader->column->type->kind;
    bool must_flatten = reader->codes.size && (kind == TYPE_BOOLEAN || kind == TYPE_UNKNOWN);
    if (!reader->mixed.length && !must_flatten)
        return finish_part(reader, values, error);
    TRY(move_to_mixed(reader, error));
    return builder_finish(&reader->mixed, values, error);
}
