/* Bounds-checked reading of untrusted bytes. Each read returns false when the bytes run out or are malformed. The
 * caller then raises the error, since it knows the format and the position. Fixed-width numbers are little-endian, like
 * the host. */
#ifndef SERAC_BASE_CURSOR_H
#define SERAC_BASE_CURSOR_H

#include "base/slice.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "serac needs a little-endian processor");

typedef struct cursor {
    const uint8_t *at;
    const uint8_t *end;
} cursor;

static inline cursor cursor_of(slice bytes)
{
    return (cursor){bytes.data, bytes.size ? bytes.data + bytes.size : bytes.data};
}

static inline size_t cursor_remaining(const cursor *in)
{
    return (size_t)(in->end - in->at);
}

static inline bool cursor_skip(cursor *in, uint64_t size)
{
    if (size > cursor_remaining(in))
        return false;
    if (size)
        in->at += size;
    return true;
}

/* The next `size` bytes, without a copy. */
static inline bool cursor_take(cursor *in, uint64_t size, slice *bytes)
{
    *bytes = slice_of(in->at, size);
    return cursor_skip(in, size);
}

/* Copies the next `size` bytes, as in cursor_read(in, &length, sizeof length). */
static inline bool cursor_read(cursor *in, void *into, size_t size)
{
    if (size > cursor_remaining(in))
        return false;
    if (size)
        memcpy(into, in->at, size);
    return cursor_skip(in, size);
}

/* Unsigned LEB128. */
static inline bool cursor_varint(cursor *in, uint64_t *number)
{
    *number = 0;
    for (unsigned shift = 0; shift < 64 && in->at < in->end; shift += 7) {
        uint8_t byte = *in->at++;
        *number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

static inline int64_t zigzag_decode(uint64_t encoded)
{
    return (int64_t)((encoded >> 1) ^ (0 - (encoded & 1)));
}

static inline bool cursor_zigzag(cursor *in, int64_t *number)
{
    uint64_t encoded;
    bool whole = cursor_varint(in, &encoded);
    *number = zigzag_decode(encoded);
    return whole;
}

#endif
