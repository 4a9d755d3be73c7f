/* The delta, byte stream split and boolean run-length encodings, as Parquet's Encodings.md defines them. */
#include "parquet/encoding/transcode.h"

#include "base/bitmap.h"
#include "base/limits.h"
#include "parquet/encoding/hybrid_decoder.h"
#include "parquet/encoding/unpack.h"

#define DELTA_GROUP 32 /* a miniblock holds a multiple of this many numbers */

static serac_status malformed(serac_error *error)
{
    return fail(error, SERAC_CORRUPT, "a page's values are malformed");
}

static serac_status extend(buffer *plain, size_t size, uint8_t **bytes, serac_error *error)
{
    if (size > LIMIT_BLOCK_BYTES - plain->size)
        return fail(error, SERAC_LIMIT, "a page's values are past the limit of 2 GB");
    TRY_ALLOC(*bytes = buffer_extend(plain, size), error);
    return SERAC_OK;
}

/* ---- DELTA_BINARY_PACKED:
 *
 *     block size | miniblocks in a block | count | first number | blocks ...
 *     block: least delta | a bit width for each miniblock | miniblocks of (delta - least delta)
 */

typedef struct delta_output {
    uint8_t *next;
    size_t width; /* 4 or 8 */
    size_t left;
    uint64_t last; /* sums wrap around */
} delta_output;

static inline void emit(delta_output *out, uint64_t delta)
{
    out->last += delta;
    memcpy(out->next, &out->last, sizeof out->last); /* a narrower number's excess is overwritten, or is padding */
    out->next += out->width;
}

static void encode_group(delta_output *out, const uint8_t *packed, unsigned width, uint64_t least)
{
    delta_output local = *out;
    size_t count = MIN(local.left, DELTA_GROUP);
    uint32_t deltas[DELTA_GROUP];
    if (width <= 32) {
        unpack_bits(packed, 0, width, count, deltas);
        for (size_t i = 0; i < count; i++)
            emit(&local, least + deltas[i]);
    } else {
        for (size_t i = 0; i < count; i++) {
            unpack_bits_portable(packed, i * width, 32, 1, &deltas[0]);
            unpack_bits_portable(packed, i * width + 32, width - 32, 1, &deltas[1]);
            emit(&local, least + ((uint64_t)deltas[1] << 32 | deltas[0]));
        }
    }
    local.left -= count;
    *out = local;
}

static bool read_delta_block(cursor *in, size_t miniblock_count, size_t miniblock_size, delta_output *out)
{
    int64_t least;
    slice widths;
    if (!cursor_zigzag(in, &least) || !cursor_take(in, miniblock_count, &widths))
        return false;
    for (size_t i = 0; i < miniblock_count && out->left; i++) {
        unsigned width = widths.data[i];
        if (width > 64 || (MIN(out->left, miniblock_size) * width + 7) / 8 > cursor_remaining(in))
            return false;
        for (size_t done = 0; done < miniblock_size && out->left; done += DELTA_GROUP)
            encode_group(out, in->at + done * width / 8, width, (uint64_t)least);
        cursor_skip(in, MIN(miniblock_size * width / 8, cursor_remaining(in)));
    }
    return true;
}

static serac_status read_deltas(cursor *in, size_t width, size_t limit, buffer *plain, serac_error *error)
{
    uint64_t block_size;
    uint64_t miniblock_count;
    uint64_t count;
    int64_t first;
    if (!cursor_varint(in, &block_size) || !cursor_varint(in, &miniblock_count) || !cursor_varint(in, &count) ||
        !cursor_zigzag(in, &first))
        return malformed(error);
    if (count > limit || block_size > INT32_MAX || !miniblock_count || miniblock_count > block_size ||
        block_size % (miniblock_count * DELTA_GROUP))
        return malformed(error);
    delta_output out = {.width = width, .left = count};
    TRY(extend(plain, count * width, &out.next, error));
    if (count) {
        emit(&out, (uint64_t)first);
        out.left--;
    }
    while (out.left)
        if (!read_delta_block(in, miniblock_count, block_size / miniblock_count, &out))
            return malformed(error);
    return SERAC_OK;
}

/* ---- DELTA_LENGTH_BYTE_ARRAY: lengths | bytes.
 *      DELTA_BYTE_ARRAY: lengths of what each value shares with the one before | lengths of the rest | bytes. */

static serac_status join_strings(const parquet_column *column, const buffer *prefixes, const buffer *suffixes,
                                 cursor *in, buffer *plain, serac_error *error)
{
    size_t header = column->width ? 0 : sizeof(uint32_t);
    size_t previous_size = 0;
    for (size_t i = 0; i < suffixes->size / sizeof(uint32_t); i++) {
        size_t shared = prefixes ? ((const uint32_t *)prefixes->data)[i] : 0;
        slice suffix;
        if (shared > previous_size || !cursor_take(in, ((const uint32_t *)suffixes->data)[i], &suffix))
            return malformed(error);
        size_t size = shared + suffix.size;
        if (column->width && size != (size_t)column->width)
            return malformed(error);
        uint8_t *out = NULL;
        TRY(extend(plain, header + size, &out, error));
        memcpy(out, &size, header);
        memcpy(out + header, out - previous_size, shared);
        memcpy(out + header + shared, suffix.data, suffix.size);
        previous_size = size;
    }
    return SERAC_OK;
}

static serac_status read_delta_strings(const parquet_column *column, bool share_prefixes, cursor *in, size_t limit,
                                       buffer *plain, serac_error *error)
{
    buffer prefixes = {0};
    buffer suffixes = {0};
    serac_status status = share_prefixes ? read_deltas(in, sizeof(uint32_t), limit, &prefixes, error) : SERAC_OK;
    if (status == SERAC_OK)
        status = read_deltas(in, sizeof(uint32_t), limit, &suffixes, error);
    if (status == SERAC_OK && share_prefixes && prefixes.size != suffixes.size)
        status = malformed(error);
    if (status == SERAC_OK)
        status = join_strings(column, share_prefixes ? &prefixes : NULL, &suffixes, in, plain, error);
    buffer_free(&prefixes);
    buffer_free(&suffixes);
    return status;
}

/* ---- BYTE_STREAM_SPLIT: the first byte of every value, then the second of every value, and so on. */

static inline void interleave(const uint8_t *restrict streams, size_t width, size_t count, uint8_t *restrict out)
{
    for (size_t i = 0; i < count; i++)
        for (size_t stream = 0; stream < width; stream++)
            out[i * width + stream] = streams[stream * count + i];
}

static serac_status join_byte_streams(slice encoded, size_t width, buffer *plain, serac_error *error)
{
    uint8_t *out = NULL;
    if (encoded.size % width)
        return malformed(error);
    TRY(extend(plain, encoded.size, &out, error));
    /* A constant width lets the compiler vectorise. */
    if (width == 4)
        interleave(encoded.data, 4, encoded.size / 4, out);
    else if (width == 8)
        interleave(encoded.data, 8, encoded.size / 8, out);
    else
        interleave(encoded.data, width, encoded.size / width, out);
    return SERAC_OK;
}

/* ---- RLE, for booleans: a length, and hybrid runs that cover the values that are not null. */

static serac_status read_boolean_runs(cursor *in, size_t limit, buffer *plain, serac_error *error)
{
    uint32_t size;
    slice runs;
    uint8_t *bits = NULL;
    if (!cursor_read(in, &size, sizeof size) || !cursor_take(in, size, &runs))
        return malformed(error);
    TRY(extend(plain, (limit + 7) / 8, &bits, error));
    memset(bits, 0, (limit + 7) / 8);
    hybrid_decoder decoder = hybrid_decoder_of(runs, 1);
    size_t count = 0;
    for (size_t set, step = 1; count < limit && hybrid_read_bits(&decoder, step, bits, count, &set);) {
        count += step;
        step = MAX(MIN(decoder.left, limit - count), 1);
    }
    plain->size -= (limit + 7) / 8 - (count + 7) / 8;
    return SERAC_OK;
}

serac_status transcode_to_plain(const parquet_column *column, parquet_encoding encoding, slice encoded, size_t limit,
                                buffer *plain, serac_error *error)
{
    parquet_physical_type type = column->element->type;
    bool is_bytes = type == PARQUET_BYTE_ARRAY || type == PARQUET_FIXED_LEN_BYTE_ARRAY;
    cursor in = cursor_of(encoded);
    if (!encoded.size)
        return SERAC_OK;
    if (encoding == PARQUET_RLE && type == PARQUET_BOOLEAN)
        return read_boolean_runs(&in, limit, plain, error);
    if (encoding == PARQUET_DELTA_BINARY_PACKED && (type == PARQUET_INT32 || type == PARQUET_INT64))
        return read_deltas(&in, (size_t)column->width, limit, plain, error);
    if ((encoding == PARQUET_DELTA_LENGTH_BYTE_ARRAY || encoding == PARQUET_DELTA_BYTE_ARRAY) && is_bytes)
        return read_delta_strings(column, encoding == PARQUET_DELTA_BYTE_ARRAY, &in, limit, plain, error);
    if (encoding == PARQUET_BYTE_STREAM_SPLIT && column->width)
        return join_byte_streams(encoded, (size_t)column->width, plain, error);
    if (encoding == PARQUET_ALP)
        return fail(error, SERAC_UNSUPPORTED, "the Parquet encoding ALP is not supported");
    return fail(error, SERAC_UNSUPPORTED, "Parquet encoding number %d is not supported for this type", (int)encoding);
}
