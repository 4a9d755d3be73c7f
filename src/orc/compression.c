#include "orc/compression.h"

#include "base/limits.h"

#define CHUNK_HEADER_BYTES 3
#define ORC_LZO 3

static const codec_kind codecs_by_number[] = {CODEC_NONE, CODEC_DEFLATE, CODEC_SNAPPY, CODEC_NONE,
                                              CODEC_LZ4,  CODEC_ZSTD,    CODEC_BROTLI};

uint64_t orc_compression_number(codec_kind codec)
{
    uint64_t number = 0;
    while (codecs_by_number[number] != codec)
        number++;
    return number;
}

serac_status orc_compression_codec(uint64_t number, codec_kind *codec, serac_error *error)
{
    if (number == ORC_LZO)
        return fail(error, SERAC_UNSUPPORTED, "ORC files compressed with LZO are not supported");
    if (number >= COUNT_OF(codecs_by_number))
        return fail(error, SERAC_UNSUPPORTED, "ORC compression number %" PRIu64 " is not supported", number);
    *codec = codecs_by_number[number];
    return SERAC_OK;
}

serac_status orc_compress(const orc_compression *compression, codec_state *codecs, slice bytes, buffer *out,
                          serac_error *error)
{
    if (compression->codec == CODEC_NONE)
        buffer_append(out, bytes.data, bytes.size);
    for (size_t done = 0; compression->codec != CODEC_NONE && done < bytes.size; done += compression->block_size) {
        slice block = slice_of(bytes.data + done, MIN(bytes.size - done, compression->block_size));
        TRY_ALLOC(buffer_extend(out, CHUNK_HEADER_BYTES), error);
        size_t start = out->size;
        TRY(codec_compress(codecs, compression->codec, compression->level, block, out, error));
        bool as_it_is = out->size - start >= block.size;
        if (as_it_is) {
            out->size = start;
            buffer_append(out, block.data, block.size);
        }
        uint32_t header = (uint32_t)(out->size - start) << 1 | as_it_is;
        memcpy(out->data + start - CHUNK_HEADER_BYTES, &header, CHUNK_HEADER_BYTES);
    }
    return buffer_check(out, error);
}

serac_status orc_fail_truncated(serac_error *error)
{
    return fail(error, SERAC_CORRUPT, "an ORC stream is malformed or ends early");
}

static serac_status append_chunk(const orc_compression *compression, codec_state *codecs, cursor *stored, buffer *out,
                                 serac_error *error)
{
    uint32_t header = 0;
    slice chunk;
    if (!cursor_read(stored, &header, CHUNK_HEADER_BYTES) || !cursor_take(stored, header >> 1, &chunk))
        return orc_fail_truncated(error);
    size_t size;
    size_t room = header & 1 ? chunk.size : compression->block_size;
    TRY_ALLOC(buffer_reserve(out, room), error);
    TRY(codec_decompress(codecs, header & 1 ? CODEC_NONE : compression->codec, chunk, out->data + out->size, room,
                         &size, error));
    out->size += size;
    return SERAC_OK;
}

size_t orc_chunk_start(slice stored, size_t chunk)
{
    size_t start = 0;
    for (uint32_t header = 0; chunk > 0; chunk--) {
        memcpy(&header, stored.data + start, CHUNK_HEADER_BYTES);
        start += CHUNK_HEADER_BYTES + (header >> 1);
    }
    return start;
}

serac_status orc_decompress(const orc_compression *compression, codec_state *codecs, slice stored, buffer *out,
                            serac_error *error)
{
    if (compression->codec == CODEC_NONE) {
        buffer_append(out, stored.data, stored.size);
        return buffer_check(out, error);
    }
    for (cursor in = cursor_of(stored); in.at < in.end;) {
        if (out->size > LIMIT_BLOCK_BYTES)
            return fail(error, SERAC_LIMIT, "ORC metadata is larger than the limit of %d bytes", LIMIT_BLOCK_BYTES);
        TRY(append_chunk(compression, codecs, &in, out, error));
    }
    return SERAC_OK;
}

serac_status orc_input_refill(orc_input *input, size_t size, serac_error *error)
{
    if (input->compression->codec == CODEC_NONE) {
        input->window = input->stored;
        input->stored.at = input->stored.end;
        return SERAC_OK;
    }
    input->held.size = cursor_remaining(&input->window);
    if (input->held.size > 0)
        memmove(input->held.data, input->window.at, input->held.size);
    serac_status status = SERAC_OK;
    while (status == SERAC_OK && input->held.size < size && input->stored.at < input->stored.end)
        status = append_chunk(input->compression, input->codecs, &input->stored, &input->held, error);
    input->window = cursor_of(buffer_slice(&input->held));
    return status;
}

serac_status orc_input_read(orc_input *input, void *into, size_t size, serac_error *error)
{
    for (size_t done = 0; done < size;) {
        TRY(orc_input_fill(input, 1, error));
        size_t part = MIN(size - done, cursor_remaining(&input->window));
        if (part == 0)
            return orc_fail_truncated(error);
        cursor_read(&input->window, (uint8_t *)into + done, part);
        done += part;
    }
    return SERAC_OK;
}
