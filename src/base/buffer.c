#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/memory.h"

bool buffer_grow(buffer *out, size_t extra)
{
    size_t capacity = MAX(out->size + extra, MAX(out->capacity * 2, 64));
    uint8_t *data = extra > SIZE_MAX / 4 ? NULL : memory_resize(out->data, capacity + BUFFER_PADDING);
    if (!data) {
        out->failed = true;
        return false;
    }
    out->data = data;
    out->capacity = capacity;
    return true;
}

void buffer_printf(buffer *out, const char *format, ...)
{
    for (size_t room = 32; buffer_reserve(out, room);) {
        room = out->capacity - out->size;
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf((char *)out->data + out->size, room, format, arguments);
        va_end(arguments);
        if (length < 0) {
            out->failed = true;
            return;
        }
        if ((size_t)length < room) {
            out->size += (size_t)length;
            return;
        }
        room = (size_t)length + 1;
    }
}

const char *buffer_string(buffer *out)
{
    if (!buffer_reserve(out, 0) || out->failed)
        return NULL;
    out->data[out->size] = '\0';
    return (const char *)out->data;
}

char *buffer_finish(buffer *out, arena *arena)
{
    char *text = out->failed ? NULL : arena_string(arena, buffer_slice(out));
    buffer_free(out);
    return text;
}

void buffer_free(buffer *out)
{
    memory_free(out->data);
    *out = (buffer){0};
}
