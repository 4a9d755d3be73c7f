#include "codec/codec.h"

#include <brotli/decode.h>
#include <brotli/encode.h>
#include <libdeflate.h>
#include <lz4.h>
#include <lz4frame.h>
#include <snappy-c.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/limits.h"

#define DEFAULT_DEFLATE_LEVEL 6
#define DEFAULT_BROTLI_LEVEL 1

/* One call into a library. Its functions give SERAC_LIMIT when `capacity` is too small, and write no message. */
typedef struct codec_call {
    codec_state *state;
    codec_kind kind;
    int level;
    slice in;
    uint8_t *out;
    size_t capacity;
    size_t size;
} codec_call;

static size_t copy_bound(size_t size)
{
    return size;
}

static serac_status copy_bytes(codec_call *call)
{
    if (call->in.size > call->capacity)
        return SERAC_LIMIT;
    call->size = call->in.size;
    if (call->size)
        memcpy(call->out, call->in.data, call->size);
    return SERAC_OK;
}

static serac_status compress_snappy(codec_call *call)
{
    call->size = call->capacity;
    snappy_status status = snappy_compress((const char *)call->in.data, call->in.size, (char *)call->out, &call->size);
    return status == SNAPPY_OK ? SERAC_OK : SERAC_LIMIT;
}

static serac_status decompress_snappy(codec_call *call)
{
    call->size = call->capacity;
    snappy_status status =
        snappy_uncompress((const char *)call->in.data, call->in.size, (char *)call->out, &call->size);
    return status == SNAPPY_OK ? SERAC_OK : status == SNAPPY_BUFFER_TOO_SMALL ? SERAC_LIMIT : SERAC_CORRUPT;
}

static size_t deflate_bound(size_t size)
{
    return libdeflate_gzip_compress_bound(NULL, size);
}

static serac_status compress_deflate(codec_call *call)
{
    codec_state *state = call->state;
    int level = call->level < 0 ? DEFAULT_DEFLATE_LEVEL : MIN(call->level, 12);
    if (!state->deflate_compressor || state->deflate_level != level) {
        libdeflate_free_compressor(state->deflate_compressor);
        state->deflate_compressor = libdeflate_alloc_compressor(level);
        state->deflate_level = level;
    }
    if (!state->deflate_compressor)
        return SERAC_NO_MEMORY;
    call->size = (call->kind == CODEC_GZIP ? libdeflate_gzip_compress : libdeflate_deflate_compress)(
        state->deflate_compressor, call->in.data, call->in.size, call->out, call->capacity);
    return call->size ? SERAC_OK : SERAC_LIMIT;
}

static serac_status decompress_deflate(codec_call *call)
{
    codec_state *state = call->state;
    if (!state->deflate_decompressor)
        state->deflate_decompressor = libdeflate_alloc_decompressor();
    if (!state->deflate_decompressor)
        return SERAC_NO_MEMORY;
    size_t consumed = 0;
    do {
        size_t read;
        size_t written;
        enum libdeflate_result result =
            (call->kind == CODEC_GZIP ? libdeflate_gzip_decompress_ex : libdeflate_deflate_decompress_ex)(
                state->deflate_decompressor, call->in.data + consumed, call->in.size - consumed, call->out + call->size,
                call->capacity - call->size, &read, &written);
        if (result != LIBDEFLATE_SUCCESS)
            return result == LIBDEFLATE_INSUFFICIENT_SPACE ? SERAC_LIMIT : SERAC_CORRUPT;
        consumed += read;
        call->size += written;
    } while (call->kind == CODEC_GZIP && consumed < call->in.size);
    return SERAC_OK;
}

static serac_status zstd_status(size_t result)
{
    switch (ZSTD_getErrorCode(result)) {
    case ZSTD_error_no_error:
        return SERAC_OK;
    case ZSTD_error_dstSize_tooSmall:
        return SERAC_LIMIT;
    case ZSTD_error_memory_allocation:
        return SERAC_NO_MEMORY;
    default:
        return SERAC_CORRUPT;
    }
}

static serac_status compress_zstd(codec_call *call)
{
    if (!call->state->zstd_compressor)
        call->state->zstd_compressor = ZSTD_createCCtx();
    if (!call->state->zstd_compressor)
        return SERAC_NO_MEMORY;
    int level = call->level == CODEC_DEFAULT_LEVEL ? ZSTD_CLEVEL_DEFAULT : call->level;
    call->size =
        ZSTD_compressCCtx(call->state->zstd_compressor, call->out, call->capacity, call->in.data, call->in.size, level);
    return zstd_status(call->size);
}

static bool need_zstd_decompressor(codec_state *state)
{
    if (!state->zstd_decompressor)
        state->zstd_decompressor = ZSTD_createDCtx();
    return state->zstd_decompressor != NULL;
}

serac_status codec_decompress_zstd_start(codec_state *state, slice in, void *out, size_t size, serac_error *error)
{
    TRY_ALLOC(need_zstd_decompressor(state), error);
    ZSTD_inBuffer from = {in.data, in.size, 0};
    ZSTD_outBuffer to = {out, size, 0};
    size_t result = ZSTD_DCtx_reset(state->zstd_decompressor, ZSTD_reset_session_only);
    while (!ZSTD_isError(result) && to.pos < size && from.pos < from.size)
        result = ZSTD_decompressStream(state->zstd_decompressor, &to, &from);
    TRY_ALLOC(zstd_status(result) != SERAC_NO_MEMORY, error);
    return to.pos == size ? SERAC_OK : fail(error, SERAC_CORRUPT, "the zstd data is corrupt");
}

static serac_status decompress_zstd(codec_call *call)
{
    if (!need_zstd_decompressor(call->state))
        return SERAC_NO_MEMORY;
    call->size =
        ZSTD_decompressDCtx(call->state->zstd_decompressor, call->out, call->capacity, call->in.data, call->in.size);
    return zstd_status(call->size);
}

static size_t lz4_bound(size_t size)
{
    return (size_t)LZ4_compressBound((int)size);
}

static serac_status compress_lz4(codec_call *call)
{
    int size =
        LZ4_compress_default((const char *)call->in.data, (char *)call->out, (int)call->in.size, (int)call->capacity);
    call->size = (size_t)size;
    return size > 0 ? SERAC_OK : SERAC_LIMIT;
}

static serac_status decompress_lz4(codec_call *call)
{
    int size = LZ4_decompress_safe((const char *)call->in.data, (char *)call->out, (int)call->in.size,
                                   (int)MIN(call->capacity, LIMIT_BLOCK_BYTES));
    call->size = (size_t)size;
    if (size >= 0)
        return SERAC_OK;
    /* The library does not say why it failed, but a byte of input yields at most 255. */
    return call->capacity / 255 < call->in.size ? SERAC_LIMIT : SERAC_CORRUPT;
}

static size_t lz4_frame_bound(size_t size)
{
    return LZ4F_compressFrameBound(size, NULL);
}

static serac_status compress_lz4_frame(codec_call *call)
{
    LZ4F_preferences_t preferences = {.frameInfo.contentSize = call->in.size};
    call->size = LZ4F_compressFrame(call->out, call->capacity, call->in.data, call->in.size, &preferences);
    return LZ4F_isError(call->size) ? SERAC_NO_MEMORY : SERAC_OK;
}

static serac_status decompress_lz4_frame(codec_call *call)
{
    LZ4F_dctx *decoder;
    if (LZ4F_isError(LZ4F_createDecompressionContext(&decoder, LZ4F_VERSION)))
        return SERAC_NO_MEMORY;
    size_t consumed = call->in.size;
    call->size = call->capacity;
    size_t wanted = LZ4F_decompress(decoder, call->out, &call->size, call->in.data, &consumed, NULL);
    LZ4F_freeDecompressionContext(decoder);
    if (wanted == 0)
        return SERAC_OK;
    return !LZ4F_isError(wanted) && call->size == call->capacity ? SERAC_LIMIT : SERAC_CORRUPT;
}

static serac_status compress_brotli(codec_call *call)
{
    int level = call->level < 0 ? DEFAULT_BROTLI_LEVEL : MIN(call->level, BROTLI_MAX_QUALITY);
    call->size = call->capacity;
    bool done = BrotliEncoderCompress(level, BROTLI_DEFAULT_WINDOW, BROTLI_MODE_GENERIC, call->in.size, call->in.data,
                                      &call->size, call->out);
    return done ? SERAC_OK : SERAC_NO_MEMORY;
}

static serac_status decompress_brotli(codec_call *call)
{
    call->size = call->capacity;
    if (BrotliDecoderDecompress(call->in.size, call->in.data, &call->size, call->out) == BROTLI_DECODER_RESULT_SUCCESS)
        return SERAC_OK;
    return call->size == call->capacity ? SERAC_LIMIT : SERAC_CORRUPT;
}

static const struct {
    const char *name;
    size_t (*bound)(size_t size);
    serac_status (*compress)(codec_call *call);
    serac_status (*decompress)(codec_call *call);
} codecs[] = {
    [CODEC_NONE] = {"uncompressed", copy_bound, copy_bytes, copy_bytes},
    [CODEC_SNAPPY] = {"snappy", snappy_max_compressed_length, compress_snappy, decompress_snappy},
    [CODEC_GZIP] = {"gzip", deflate_bound, compress_deflate, decompress_deflate},
    [CODEC_DEFLATE] = {"deflate", deflate_bound, compress_deflate, decompress_deflate},
    [CODEC_ZSTD] = {"zstd", ZSTD_compressBound, compress_zstd, decompress_zstd},
    [CODEC_LZ4] = {"lz4", lz4_bound, compress_lz4, decompress_lz4},
    [CODEC_LZ4_FRAME] = {"lz4", lz4_frame_bound, compress_lz4_frame, decompress_lz4_frame},
    [CODEC_BROTLI] = {"brotli", BrotliEncoderMaxCompressedSize, compress_brotli, decompress_brotli},
};

void codec_state_free(codec_state *state)
{
    ZSTD_freeCCtx(state->zstd_compressor);
    ZSTD_freeDCtx(state->zstd_decompressor);
    libdeflate_free_compressor(state->deflate_compressor);
    libdeflate_free_decompressor(state->deflate_decompressor);
    *state = (codec_state){0};
}

const char *codec_name(codec_kind kind)
{
    return codecs[kind].name;
}

/* The libraries want an address even for no bytes. */
static slice addressable(slice bytes)
{
    return bytes.data ? bytes : slice_from_string("");
}

serac_status codec_compress(codec_state *state, codec_kind kind, int level, slice in, buffer *out, serac_error *error)
{
    codec_call call = {.state = state, .kind = kind, .level = level, .in = addressable(in)};
    serac_status status = SERAC_LIMIT;
    if (in.size <= LIMIT_BLOCK_BYTES) {
        call.capacity = codecs[kind].bound(in.size);
        TRY_ALLOC(buffer_reserve(out, call.capacity), error);
        call.out = out->data + out->size;
        status = codecs[kind].compress(&call);
    }
    if (status == SERAC_NO_MEMORY)
        return fail_no_memory(error);
    if (status != SERAC_OK)
        return fail(error, SERAC_LIMIT, "%zu bytes are too many for one %s block", in.size, codec_name(kind));
    out->size += call.size;
    return SERAC_OK;
}

static serac_status decompress(codec_call *call, serac_error *error)
{
    call->in = addressable(call->in);
    call->size = 0;
    serac_status status = call->in.size > LIMIT_BLOCK_BYTES ? SERAC_CORRUPT : codecs[call->kind].decompress(call);
    if (status == SERAC_NO_MEMORY)
        return fail_no_memory(error);
    if (status == SERAC_CORRUPT)
        return fail(error, SERAC_CORRUPT, "the %s data is corrupt", codec_name(call->kind));
    return status;
}

serac_status codec_decompress(codec_state *state, codec_kind kind, slice in, void *out, size_t capacity, size_t *size,
                              serac_error *error)
{
    codec_call call = {.state = state, .kind = kind, .in = in, .out = out, .capacity = capacity};
    serac_status status = decompress(&call, error);
    if (status == SERAC_LIMIT)
        return fail(error, SERAC_CORRUPT, "the %s data is corrupt, or holds more than its stated %zu bytes",
                    codec_name(kind), capacity);
    *size = call.size;
    return status;
}

serac_status codec_decompress_all(codec_state *state, codec_kind kind, slice in, size_t limit, buffer *out,
                                  serac_error *error)
{
    codec_call call = {.state = state, .kind = kind, .in = in};
    /* A failed attempt costs what it wrote, so the room starts generous: untouched pages are free. */
    for (size_t room = in.size * 16 + 1024;; room = call.capacity * 4) {
        TRY_ALLOC(buffer_reserve(out, MIN(room, limit)), error);
        call.out = out->data + out->size;
        call.capacity = MIN(out->capacity - out->size, limit);
        serac_status status = decompress(&call, error);
        if (status == SERAC_OK)
            out->size += call.size;
        if (status != SERAC_LIMIT)
            return status;
        if (call.capacity == limit)
            return fail(error, SERAC_LIMIT, "the %s data holds more than the limit of %zu bytes", codec_name(kind),
                        limit);
    }
}

uint32_t codec_crc32(uint32_t crc, slice bytes)
{
    return bytes.size ? libdeflate_crc32(crc, bytes.data, bytes.size) : crc;
}
