/* Avro's binary encoding of single values. Reads give false for bytes that run out or are malformed. */
#ifndef SERAC_AVRO_DATUM_H
#define SERAC_AVRO_DATUM_H

#include "arrow/value.h"
#include "avro/schema.h"
#include "base/cursor.h"

/* An int, a long, an enum or a union's branch. */
static inline bool avro_read_long(cursor *in, int64_t *number)
{
    if (in->at < in->end && *in->at < 0x80) {
        *number = zigzag_decode(*in->at++);
        return true;
    }
    return cursor_zigzag(in, number);
}

/* Bytes or a string, without a copy. */
static inline bool avro_read_bytes(cursor *in, slice *bytes)
{
    int64_t size;
    return avro_read_long(in, &size) && cursor_take(in, (uint64_t)size, bytes);
}

/* The branch of an optional, whose `null_branch` is from avro_unwrap_optional(). For -1 nothing is read. */
static inline bool avro_read_is_null(cursor *in, int null_branch, bool *is_null)
{
    int64_t branch = 0;
    bool whole = null_branch < 0 || avro_read_long(in, &branch);
    *is_null = branch == null_branch;
    return whole && (branch == 0 || branch == 1);
}

/* The number of items in the next block of an array or a map: 0 after the last. It is no more than the bytes left, so
 * an array of items that take no bytes cannot be longer than that. */
static inline bool avro_read_item_count(cursor *in, size_t *count)
{
    int64_t number;
    int64_t byte_count;
    *count = 0;
    if (!avro_read_long(in, &number) || (number < 0 && !avro_read_long(in, &byte_count)))
        return false;
    *count = number < 0 ? 0 - (size_t)number : (size_t)number;
    return *count <= cursor_remaining(in);
}

bool avro_skip_varints(cursor *in, size_t count);
bool avro_skip(cursor *in, const avro_type *type);

/* Whether avro_read_primitive() can read data written as `written`, which is not a union, as the primitive `type`. */
bool avro_reads_as(const avro_type *written, const data_type *type);
/* Reads such a value, promoting it and scaling its unit of time. Its bytes refer to the input, or to `arena` for a
 * UUID that was written as text. */
bool avro_read_primitive(arena *arena, cursor *in, const avro_type *written, const data_type *type, value *item);

static inline void avro_append_bytes(buffer *out, slice bytes)
{
    buffer_append_zigzag(out, (int64_t)bytes.size);
    buffer_append(out, bytes.data, bytes.size);
}

/* Appends the branch of an optional field, and gives whether its value must follow. */
static inline bool avro_append_presence(buffer *out, bool present)
{
    buffer_append_byte(out, present ? 2 : 0);
    return present;
}

/* An optional number that is null when negative, and optional bytes that are null when their `data` is. */
static inline void avro_append_optional_count(buffer *out, int64_t number)
{
    if (avro_append_presence(out, number >= 0))
        buffer_append_zigzag(out, number);
}

static inline void avro_append_optional_bytes(buffer *out, slice bytes)
{
    if (avro_append_presence(out, bytes.data != NULL))
        avro_append_bytes(out, bytes);
}

/* Appends a value of a field, nested or not, under the schema that avro_schema_append() writes. */
void avro_append_value(buffer *out, const field *member, const value *item);

#endif
