/* One interface over the compression libraries. */
#ifndef SERAC_CODEC_CODEC_H
#define SERAC_CODEC_CODEC_H

#include "base/buffer.h"

typedef enum codec_kind {
    CODEC_NONE,
    CODEC_SNAPPY,  /* a raw block */
    CODEC_GZIP,    /* one member or several */
    CODEC_DEFLATE, /* raw, with no header */
    CODEC_ZSTD,
    CODEC_LZ4,       /* a raw block */
    CODEC_LZ4_FRAME, /* the frame format */
    CODEC_BROTLI,
} codec_kind;

#define CODEC_DEFAULT_LEVEL INT32_MIN

/* The libraries' working memory, made on first use and reused. A zeroed struct is ready to use. One thread uses it at a
 * time. */
typedef struct codec_state {
    void *zstd_compressor;
    void *zstd_decompressor;
    void *deflate_compressor;
    void *deflate_decompressor;
    int deflate_level;
} codec_state;

void codec_state_free(codec_state *state);
const char *codec_name(codec_kind kind);

/* Appends the compressed bytes to `out`. */
serac_status codec_compress(codec_state *state, codec_kind kind, int level, slice in, buffer *out, serac_error *error);

/* Decompresses into at most `capacity` bytes and gives their number. More than that is SERAC_CORRUPT. */
serac_status codec_decompress(codec_state *state, codec_kind kind, slice in, void *out, size_t capacity, size_t *size,
                              serac_error *error);

/* The first `size` bytes of a zstd frame, without the work of the rest. */
serac_status codec_decompress_zstd_start(codec_state *state, slice in, void *out, size_t size, serac_error *error);

/* For formats that do not record the size: appends to `out`, and refuses more than `limit` bytes with SERAC_LIMIT. */
serac_status codec_decompress_all(codec_state *state, codec_kind kind, slice in, size_t limit, buffer *out,
                                  serac_error *error);

/* The CRC-32 of gzip, continued from `crc`, which starts at 0. */
uint32_t codec_crc32(uint32_t crc, slice bytes);

#endif
