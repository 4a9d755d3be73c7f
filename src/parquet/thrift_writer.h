/* Writes Thrift's compact protocol. A thrift_writer is one open struct, whose fields come in ascending order. */
#ifndef SERAC_PARQUET_THRIFT_WRITER_H
#define SERAC_PARQUET_THRIFT_WRITER_H

#include "base/buffer.h"
#include "parquet/format.h"

typedef struct thrift_writer {
    buffer *out;
    int last_id;
} thrift_writer;

/* Starts a struct that is a whole message or an item of a list. */
static inline thrift_writer thrift_begin(buffer *out)
{
    return (thrift_writer){out, 0};
}

static inline void thrift_end(thrift_writer *parent)
{
    buffer_append_byte(parent->out, THRIFT_STOP);
}

static inline void thrift_put_header(thrift_writer *parent, int id, thrift_type type)
{
    int step = id - parent->last_id;
    buffer_append_byte(parent->out, (uint8_t)((step <= 15 ? step << 4 : 0) | (int)type));
    if (step > 15)
        buffer_append_zigzag(parent->out, id);
    parent->last_id = id;
}

static inline thrift_writer thrift_put_struct(thrift_writer *parent, int id)
{
    thrift_put_header(parent, id, THRIFT_STRUCT);
    return thrift_begin(parent->out);
}

/* A union whose chosen member is a struct with no fields. */
static inline void thrift_put_choice(thrift_writer *parent, int id, int member)
{
    thrift_writer choice = thrift_put_struct(parent, id);
    thrift_writer empty = thrift_put_struct(&choice, member);
    thrift_end(&empty);
    thrift_end(&choice);
}

static inline void thrift_put_boolean(thrift_writer *parent, int id, bool on)
{
    thrift_put_header(parent, id, on ? THRIFT_TRUE : THRIFT_FALSE);
}

static inline void thrift_put_i32(thrift_writer *parent, int id, int32_t number)
{
    thrift_put_header(parent, id, THRIFT_I32);
    buffer_append_zigzag(parent->out, number);
}

static inline void thrift_put_i64(thrift_writer *parent, int id, int64_t number)
{
    thrift_put_header(parent, id, THRIFT_I64);
    buffer_append_zigzag(parent->out, number);
}

/* An item of a list. Numbers in lists are written with buffer_append_zigzag(). */
static inline void thrift_append_binary(buffer *out, slice bytes)
{
    buffer_append_varint(out, bytes.size);
    buffer_append(out, bytes.data, bytes.size);
}

static inline void thrift_put_binary(thrift_writer *parent, int id, slice bytes)
{
    thrift_put_header(parent, id, THRIFT_BINARY);
    thrift_append_binary(parent->out, bytes);
}

static inline void thrift_put_string(thrift_writer *parent, int id, const char *text)
{
    thrift_put_binary(parent, id, slice_from_string(text));
}

/* The caller then appends `count` items. */
static inline void thrift_put_list(thrift_writer *parent, int id, thrift_type item_type, size_t count)
{
    thrift_put_header(parent, id, THRIFT_LIST);
    buffer_append_byte(parent->out, (uint8_t)(MIN(count, 15) << 4 | item_type));
    if (count >= 15)
        buffer_append_varint(parent->out, count);
}

/* A list whose items were encoded beforehand. */
static inline void thrift_put_encoded_list(thrift_writer *parent, int id, thrift_type item_type, size_t count,
                                           slice items)
{
    thrift_put_list(parent, id, item_type, count);
    buffer_append(parent->out, items.data, items.size);
}

#endif
