/* A growable array of bytes. A zeroed buffer is empty. If an allocation fails, the append is dropped and the failure is
 * remembered. An encoder can therefore append without checks, and call buffer_check() once before it uses the bytes. */
#ifndef SERAC_BASE_BUFFER_H
#define SERAC_BASE_BUFFER_H

#include "base/arena.h"

/* Bytes past `capacity` that may be read and written, so that kernels can work a whole register at a time. */
#define BUFFER_PADDING 64

typedef struct buffer {
    uint8_t *data;
    size_t size;
    size_t capacity;
    bool failed;
} buffer;

bool buffer_grow(buffer *out, size_t extra);

/* Makes room for `extra` bytes after `size`; false when memory ran out. After success `data` is not NULL. */
static inline bool buffer_reserve(buffer *out, size_t extra)
{
    return (out->data && out->capacity - out->size >= extra) || buffer_grow(out, extra);
}

/* Appends `size` uninitialised bytes and gives their address, or NULL. */
static inline void *buffer_extend(buffer *out, size_t size)
{
    if (!buffer_reserve(out, size))
        return NULL;
    out->size += size;
    return out->data + out->size - size;
}

static inline void buffer_append(buffer *out, const void *data, size_t size)
{
    void *end = buffer_extend(out, size);
    if (end && size)
        memcpy(end, data, size);
}

static inline void buffer_append_byte(buffer *out, uint8_t byte)
{
    buffer_append(out, &byte, 1);
}

static inline void buffer_append_string(buffer *out, const char *text)
{
    buffer_append(out, text, strlen(text));
}

/* Unsigned LEB128. */
static inline void buffer_append_varint(buffer *out, uint64_t number)
{
    if (!buffer_reserve(out, 10))
        return;
    for (; number >= 0x80; number >>= 7)
        out->data[out->size++] = (uint8_t)(number | 0x80);
    out->data[out->size++] = (uint8_t)number;
}

static inline void buffer_append_zigzag(buffer *out, int64_t number)
{
    buffer_append_varint(out, ((uint64_t)number << 1) ^ (uint64_t)(number >> 63));
}

static inline slice buffer_slice(const buffer *out)
{
    return slice_of(out->data, out->size);
}

static inline serac_status buffer_check(const buffer *out, serac_error *error)
{
    return out->failed ? fail_no_memory(error) : SERAC_OK;
}

void buffer_printf(buffer *out, const char *format, ...) PRINTF_LIKE(2, 3);

/* The bytes with a zero after them, valid until the next append; NULL when an append failed. */
const char *buffer_string(buffer *out);
/* Moves the bytes into `arena` as a string and frees the buffer; NULL when an append or the copy failed. */
char *buffer_finish(buffer *out, arena *arena);
void buffer_free(buffer *out);

#endif
