/* ORC's compressed streams: chunks that each start with three bytes, (length << 1 | stored as it is). */
#ifndef SERAC_ORC_COMPRESSION_H
#define SERAC_ORC_COMPRESSION_H

#include "base/cursor.h"
#include "codec/codec.h"

#define ORC_LARGEST_BLOCK ((size_t)1 << 23)

typedef struct orc_compression {
    codec_kind codec; /* with CODEC_NONE there are no chunks */
    int level;
    size_t block_size; /* the most that a chunk holds */
} orc_compression;

/* The postscript's number for a codec, and the reverse; LZO is refused by name. */
uint64_t orc_compression_number(codec_kind codec);
serac_status orc_compression_codec(uint64_t number, codec_kind *codec, serac_error *error);

serac_status orc_compress(const orc_compression *compression, codec_state *codecs, slice bytes, buffer *out,
                          serac_error *error);
/* Where a chunk starts in what orc_compress() wrote. */
size_t orc_chunk_start(slice stored, size_t chunk);
/* Appends all that `stored` holds. */
serac_status orc_decompress(const orc_compression *compression, codec_state *codecs, slice stored, buffer *out,
                            serac_error *error);

/* A stream read a chunk at a time. BUFFER_PADDING bytes after `stored`, and so after `window`, may be read. */
typedef struct orc_input {
    const orc_compression *compression;
    codec_state *codecs;
    cursor stored;
    cursor window; /* decompressed and not yet consumed */
    buffer held;
} orc_input;

serac_status orc_input_refill(orc_input *input, size_t size, serac_error *error);

/* Makes the window at least `size` bytes, or all that is left of the stream. */
static inline serac_status orc_input_fill(orc_input *input, size_t size, serac_error *error)
{
    bool enough = cursor_remaining(&input->window) >= size || input->stored.at == input->stored.end;
    return enough ? SERAC_OK : orc_input_refill(input, size, error);
}

serac_status orc_input_read(orc_input *input, void *into, size_t size, serac_error *error);
serac_status orc_fail_truncated(serac_error *error);

#endif
