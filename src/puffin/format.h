/* What the Puffin reader and writer share. */
#ifndef SERAC_PUFFIN_FORMAT_H
#define SERAC_PUFFIN_FORMAT_H

#include "codec/codec.h"

#define PUFFIN_MAGIC "PFA1"
#define PUFFIN_MAGIC_SIZE 4
#define PUFFIN_FOOTER_COMPRESSED 1U

/* The last bytes of a file. */
typedef struct puffin_trailer {
    int32_t payload_size;
    uint32_t flags;
    char magic[PUFFIN_MAGIC_SIZE];
} puffin_trailer;

/* The footer's name of a codec other than CODEC_NONE. */
static inline const char *puffin_codec_name(codec_kind codec)
{
    return codec == CODEC_ZSTD ? "zstd" : "lz4";
}

#endif
