#include "orc/column_encoder.h"

#include "arrow/value_text.h"
#include "base/calendar.h"
#include "base/memory.h"
#include "orc/runs.h"

static buffer *open_stream(orc_column_encoder *column, orc_stream_kind kind)
{
    column->streams[kind].used = true;
    return &column->streams[kind].plain;
}

/* A NULL bitmap has every bit set. */
static void append_bits(orc_bit_output *out, const uint8_t *bitmap, size_t count)
{
    size_t missing = (out->count + count + 7) / 8 - out->bytes.size;
    uint8_t *added = buffer_extend(&out->bytes, missing);
    if (!added)
        return;
    memset(added, 0, missing);
    for (size_t i = 0; i < count; i++, out->count++)
        out->bytes.data[out->count / 8] |= (uint8_t)((!bitmap || bitmap_get(bitmap, i)) << (7 - out->count % 8));
}

/* Two or more zeros at the end are cut, and counted, less one, in the low three bits. */
static int64_t encode_nanoseconds(int64_t nanoseconds)
{
    if (nanoseconds == 0 || nanoseconds % 100 != 0)
        return nanoseconds << 3;
    int64_t zeros = 1;
    for (nanoseconds /= 100; nanoseconds % 10 == 0 && zeros < 7; nanoseconds /= 10)
        zeros++;
    return nanoseconds << 3 | zeros;
}

/* Before 1970 ORC rounds the seconds towards zero, unless the fraction is under a millisecond. */
static serac_status encode_timestamps(orc_column_encoder *column, const data_type *type, const vector *values,
                                      int64_t *numbers, serac_error *error)
{
    const int64_t *ticks = values->data;
    int64_t per_second = type_ticks_per_second(type);
    for (size_t i = 0; i < values->length; i++) {
        int64_t seconds = floor_divide(ticks[i], per_second);
        bool rounds_up = seconds < 0 && floor_modulo(ticks[i], per_second) >= per_second / 1000;
        if (rounds_up && seconds == -1)
            return fail(error, SERAC_UNSUPPORTED, "ORC cannot store %s: it would be read as a second later",
                        value_text(type, &VALUE_INTEGER(ticks[i])).text);
        numbers[i] = seconds + rounds_up - ORC_EPOCH_SECONDS;
    }
    orc_append_number_runs(open_stream(column, ORC_DATA), numbers, values->length, true);
    for (size_t i = 0; i < values->length; i++)
        numbers[i] = encode_nanoseconds(floor_modulo(ticks[i], per_second) * (1000000000 / per_second));
    orc_append_number_runs(open_stream(column, ORC_SECONDARY), numbers, values->length, false);
    return SERAC_OK;
}

static void encode_decimals(orc_column_encoder *column, const data_type *type, const vector *values, int64_t *numbers)
{
    buffer *data = open_stream(column, ORC_DATA);
    for (size_t i = 0; i < values->length; i++) {
        int128 unscaled = ((const int128 *)values->data)[i];
        uint128 bits = (uint128)unscaled << 1 ^ (uint128)(unscaled >> 127);
        for (; bits >> 64; bits >>= 7)
            buffer_append_byte(data, (uint8_t)(bits | 0x80));
        buffer_append_varint(data, (uint64_t)bits);
        numbers[i] = type->scale;
    }
    orc_append_number_runs(open_stream(column, ORC_SECONDARY), numbers, values->length, true);
}

/* Gives each string its place in the dictionary, which is in the order of arrival. False when memory ran out. */
static bool look_up_strings(hash_map *dictionary, const vector *values, int64_t *numbers)
{
    for (size_t i = 0; i < values->length; i++) {
        const hash_entry *entry = hash_map_insert(dictionary, vector_bytes(values, i), NULL);
        if (!entry)
            return false;
        numbers[i] = entry - dictionary->entries.items;
    }
    return true;
}

/* The first strings of a stripe decide: it has a dictionary if at least half of them are repeats. */
static serac_status try_dictionary(orc_column_encoder *column, const vector *values, int64_t *numbers,
                                   serac_error *error)
{
    if (values->length == 0 || (column->has_chosen && column->dictionary.entries.count == 0))
        return SERAC_OK;
    TRY_ALLOC(look_up_strings(&column->dictionary, values, numbers), error);
    if (!column->has_chosen && column->dictionary.entries.count > values->length / 2) {
        hash_map_free(&column->dictionary);
        column->dictionary = (hash_map){0};
    }
    column->has_chosen = true;
    return SERAC_OK;
}

static serac_status encode_dictionary(orc_column_encoder *column, buffer *scratch, serac_error *error)
{
    size_t count = column->dictionary.entries.count;
    TRY_ALLOC(buffer_reserve(scratch, count * sizeof(int64_t)), error);
    int64_t *lengths = (int64_t *)scratch->data;
    for (size_t i = 0; i < count; i++) {
        slice text = column->dictionary.entries.items[i].key;
        buffer_append(open_stream(column, ORC_DICTIONARY_DATA), text.data, text.size);
        lengths[i] = (int64_t)text.size;
    }
    orc_append_number_runs(open_stream(column, ORC_LENGTH), lengths, count, false);
    return SERAC_OK;
}

/* `values` has no nulls, and `numbers` has room for one number for each. */
static serac_status encode_values(orc_column_encoder *column, const data_type *type, const vector *values,
                                  int64_t *numbers, serac_error *error)
{
    size_t count = values->length;
    if (type->kind == TYPE_STRING)
        TRY(try_dictionary(column, values, numbers, error));
    if (column->dictionary.entries.count > 0) {
        orc_append_number_runs(open_stream(column, ORC_DATA), numbers, count, false);
        return SERAC_OK;
    }
    if (values->offsets || values->layout == LAYOUT_FIXED) {
        for (size_t i = 0; i < count; i++)
            numbers[i] = values->offsets ? values->offsets[i + 1] - values->offsets[i] : values->width;
        orc_append_number_runs(open_stream(column, ORC_LENGTH), numbers, count, false);
    }
    if (type_is_timestamp(type))
        return encode_timestamps(column, type, values, numbers, error);
    if (values->layout == LAYOUT_BITS) {
        open_stream(column, ORC_DATA);
        append_bits(&column->booleans, values->data, count);
    } else if (values->layout == LAYOUT_INT32) {
        for (size_t i = 0; i < count; i++)
            numbers[i] = ((const int32_t *)values->data)[i];
        orc_append_number_runs(open_stream(column, ORC_DATA), numbers, count, true);
    } else if (values->layout == LAYOUT_INT64) {
        orc_append_number_runs(open_stream(column, ORC_DATA), values->data, count, true);
    } else if (values->layout == LAYOUT_DECIMAL) {
        encode_decimals(column, type, values, numbers);
    } else if (values->layout < LAYOUT_STRUCT) {
        size_t size = values->offsets ? (size_t)values->offsets[count] : count * (size_t)values->width;
        buffer_append(open_stream(column, ORC_DATA), values->data, size);
    }
    return SERAC_OK;
}

/* Compresses the whole blocks of each stream, or everything at the end of the stripe. */
static serac_status compress_streams(orc_column_encoder *column, orc_encoding_scratch *scratch, bool everything,
                                     serac_error *error)
{
    const orc_compression *compression = scratch->compression;
    for (orc_stream_output *stream = column->streams; stream < column->streams + ORC_STREAM_KINDS; stream++) {
        TRY(buffer_check(&stream->plain, error));
        size_t left = everything ? 0 : stream->plain.size % compression->block_size;
        slice ready = slice_of(stream->plain.data, stream->plain.size - left);
        if (ready.size == 0)
            continue;
        TRY(orc_compress(compression, &scratch->codecs, ready, &stream->stored, error));
        memmove(stream->plain.data, ready.data + ready.size, left);
        stream->plain.size = left;
        stream->compressed_size += ready.size;
    }
    return SERAC_OK;
}

serac_status orc_column_start_group(orc_column_encoder *column, serac_error *error)
{
    orc_row_group group = {0};
    for (size_t kind = 0; kind < ORC_STREAM_KINDS; kind++)
        group.starts[kind].byte = column->streams[kind].compressed_size + column->streams[kind].plain.size;
    group.starts[ORC_PRESENT].bit = column->present.count;
    group.starts[ORC_DATA].bit = column->booleans.count;
    TRY_ALLOC(list_push(NULL, &column->groups, group), error);
    return SERAC_OK;
}

serac_status orc_column_add(orc_column_encoder *column, orc_encoding_scratch *scratch, const data_type *type,
                            const vector *rows, const vector *values, serac_error *error)
{
    orc_column_totals *totals = &column->groups.items[column->groups.count - 1].totals;
    append_bits(&column->present, rows->validity, rows->length);
    totals->has_nulls |= values->length < rows->length;
    column->has_nulls |= totals->has_nulls;
    TRY(column_summary_add(&totals->summary, type, values, error));
    TRY_ALLOC(buffer_reserve(&scratch->numbers, values->length * sizeof(int64_t)), error);
    TRY(encode_values(column, type, values, (int64_t *)scratch->numbers.data, error));
    return compress_streams(column, scratch, false, error);
}

/* A dictionary counts as the memory that it takes. */
size_t orc_column_size(const orc_column_encoder *column)
{
    size_t size = column->booleans.bytes.size + (column->has_nulls ? column->present.bytes.size : 0);
    for (size_t kind = 0; kind < ORC_STREAM_KINDS; kind++)
        size += column->streams[kind].plain.size + column->streams[kind].stored.size;
    return size + column->dictionary.keys.size + column->dictionary.entries.count * sizeof(hash_entry);
}

/* Runs start anew with the byte that holds each row group's first bit. */
static serac_status encode_bits(orc_column_encoder *column, const orc_bit_output *bits, orc_stream_kind kind,
                                serac_error *error)
{
    TRY(buffer_check(&bits->bytes, error));
    buffer *out = open_stream(column, kind);
    for (size_t i = 0; i < column->groups.count; i++) {
        orc_stream_mark *start = &column->groups.items[i].starts[kind];
        size_t end = i + 1 < column->groups.count ? column->groups.items[i + 1].starts[kind].bit / 8 : bits->bytes.size;
        start->byte = out->size;
        orc_append_byte_runs(out, slice_of(bits->bytes.data + start->bit / 8, end - start->bit / 8));
    }
    return SERAC_OK;
}

serac_status orc_column_finish(orc_column_encoder *column, orc_encoding_scratch *scratch, serac_error *error)
{
    if (column->has_nulls)
        TRY(encode_bits(column, &column->present, ORC_PRESENT, error));
    if (column->booleans.count > 0 || column->booleans.bytes.failed)
        TRY(encode_bits(column, &column->booleans, ORC_DATA, error));
    if (column->dictionary.entries.count > 0)
        TRY(encode_dictionary(column, &scratch->numbers, error));
    return compress_streams(column, scratch, true, error);
}

void orc_column_clear(orc_column_encoder *column)
{
    for (size_t kind = 0; kind < ORC_STREAM_KINDS; kind++) {
        buffer_free(&column->streams[kind].plain);
        buffer_free(&column->streams[kind].stored);
    }
    buffer_free(&column->present.bytes);
    buffer_free(&column->booleans.bytes);
    for (size_t i = 0; i < column->groups.count; i++)
        column_summary_free(&column->groups.items[i].totals.summary);
    memory_free(column->groups.items);
    hash_map_free(&column->dictionary);
    *column = (orc_column_encoder){0};
}
