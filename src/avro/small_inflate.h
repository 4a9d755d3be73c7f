/* Inflates the short DEFLATE streams of files that hold one record in each block, as PyIceberg's manifests do. On such
 * a stream, a general decoder spends most of its time building tables that pay off only over many kilobytes. */
#ifndef SERAC_AVRO_SMALL_INFLATE_H
#define SERAC_AVRO_SMALL_INFLATE_H

#include "base/slice.h"

#define SMALL_INFLATE_INPUT 2048
/* The bytes that `out` must have room for. */
#define SMALL_INFLATE_OUTPUT 16384

/* Whether a stream is short and starts with a final block that has dynamic codes. */
static inline bool small_inflate_may_take(slice in)
{
    return in.size > 0 && in.size <= SMALL_INFLATE_INPUT && (in.data[0] & 7) == 5;
}

/* Inflates two streams, interleaved. Each symbol depends on the one before it, so the processor can work on one stream
 * while the other waits. It handles only streams whose Huffman codes are complete and short. Any other stream, valid or
 * not, gets the size 0 and must go to the general decoder. */
void small_inflate_pair(const slice in[2], uint8_t *const out[2], size_t sizes[2]);

#endif
