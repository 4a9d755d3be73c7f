/* A view of bytes that someone else owns. */
#ifndef SERAC_BASE_SLICE_H
#define SERAC_BASE_SLICE_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct slice {
    const uint8_t *data;
    size_t size;
} slice;

/* The two arguments of "%.*s". */
#define SLICE_ARGS(bytes) (int)(bytes).size, (const char *)(bytes).data

static inline slice slice_of(const void *data, size_t size)
{
    return (slice){data, size};
}

static inline slice slice_from_string(const char *text)
{
    return slice_of(text, strlen(text));
}

/* Orders as unsigned bytes. */
static inline int slice_compare(slice a, slice b)
{
    size_t common = a.size < b.size ? a.size : b.size;
    int order = common ? memcmp(a.data, b.data, common) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

static inline bool slice_starts_with(slice bytes, slice prefix)
{
    return bytes.size >= prefix.size && (prefix.size == 0 || memcmp(bytes.data, prefix.data, prefix.size) == 0);
}

static inline bool slice_equal(slice a, slice b)
{
    return a.size == b.size && slice_starts_with(a, b);
}

#endif
