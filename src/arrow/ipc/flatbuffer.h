/* Reads the FlatBuffers tables that Arrow's IPC messages are made of. Nothing is trusted: an access outside the message
 * gives zeros, and sets `*is_damaged`, which the caller checks once.
 *
 *     table:  int32 back to its vtable | fields         vtable: uint16 size | uint16 | uint16 offset of each field
 *     vector: uint32 count | items                      A table, a vector or a string is reached by a uint32 offset.
 */
#ifndef SERAC_ARROW_IPC_FLATBUFFER_H
#define SERAC_ARROW_IPC_FLATBUFFER_H

#include "base/slice.h"

/* A table or a vector. */
typedef struct flat_object {
    slice message;
    bool *is_damaged;
    size_t at; /* 0 when it is absent */
} flat_object;

/* A little-endian signed number of `width` bytes. */
static inline int64_t flat_read(flat_object object, size_t at, size_t width)
{
    uint64_t bits = 0;
    if (at > object.message.size || object.message.size - at < width)
        *object.is_damaged = true;
    else
        memcpy(&bits, object.message.data + at, width);
    return (int64_t)(bits << (64 - 8 * width)) >> (64 - 8 * width);
}

/* The object that the offset at `at` leads to. */
static inline flat_object flat_follow(flat_object object, size_t at)
{
    object.at = at + (uint32_t)flat_read(object, at, 4);
    return object;
}

/* Where a field of a table is, or 0. */
static inline size_t flat_field(flat_object table, size_t id)
{
    if (!table.at)
        return 0;
    size_t vtable = table.at - (size_t)flat_read(table, table.at, 4);
    size_t slot = 4 + 2 * id;
    size_t offset = slot < (uint16_t)flat_read(table, vtable, 2) ? (uint16_t)flat_read(table, vtable + slot, 2) : 0;
    return offset ? table.at + offset : 0;
}

static inline int64_t flat_number(flat_object table, size_t id, size_t width, int64_t fallback)
{
    size_t at = flat_field(table, id);
    return at ? flat_read(table, at, width) : fallback;
}

static inline flat_object flat_member(flat_object table, size_t id)
{
    size_t at = flat_field(table, id);
    return at ? flat_follow(table, at) : (flat_object){table.message, table.is_damaged};
}

/* Of a vector whose items have `width` bytes each, and all lie inside the message. */
static inline size_t flat_count(flat_object vector, size_t width)
{
    size_t count = vector.at ? (uint32_t)flat_read(vector, vector.at, 4) : 0;
    if (count > 0 && count * width > vector.message.size - vector.at - 4) {
        *vector.is_damaged = true;
        return 0;
    }
    return count;
}

/* Of a vector of tables. */
static inline flat_object flat_item(flat_object vector, size_t index)
{
    return flat_follow(vector, vector.at + 4 + 4 * index);
}

/* Of a vector of 64-bit numbers, or of structs of them. */
static inline int64_t flat_long(flat_object vector, size_t index)
{
    *vector.is_damaged |= !vector.at;
    return flat_read(vector, vector.at + 4 + 8 * index, 8);
}

static inline slice flat_string(flat_object table, size_t id)
{
    flat_object text = flat_member(table, id);
    size_t size = flat_count(text, 1);
    return size ? slice_of(table.message.data + text.at + 4, size) : slice_from_string("");
}

#endif
