#include "orc/protobuf.h"

enum {
    WIRE_VARINT = 0,
    WIRE_FIXED64 = 1,
    WIRE_BYTES = 2,
    WIRE_FIXED32 = 5
};

static bool read_field(proto_reader *reader)
{
    uint64_t tag;
    uint64_t size;
    reader->number = 0;
    reader->bytes = (slice){0};
    if (!cursor_varint(&reader->in, &tag))
        return false;
    reader->field = tag >> 3;
    switch (tag & 7) {
    case WIRE_VARINT:
        return cursor_varint(&reader->in, &reader->number);
    case WIRE_FIXED64:
        return cursor_read(&reader->in, &reader->number, 8);
    case WIRE_FIXED32:
        return cursor_read(&reader->in, &reader->number, 4);
    case WIRE_BYTES:
        return cursor_varint(&reader->in, &size) && cursor_take(&reader->in, size, &reader->bytes);
    default:
        return false;
    }
}

bool proto_next(proto_reader *reader)
{
    if (reader->malformed || cursor_remaining(&reader->in) == 0)
        return false;
    reader->malformed = !read_field(reader);
    return !reader->malformed;
}

serac_status proto_check(const proto_reader *reader, const char *what, serac_error *error)
{
    return reader->malformed ? fail(error, SERAC_CORRUPT, "the ORC %s is malformed", what) : SERAC_OK;
}

void proto_append_number(buffer *out, uint32_t field, uint64_t number)
{
    buffer_append_varint(out, field << 3 | WIRE_VARINT);
    buffer_append_varint(out, number);
}

void proto_append_signed(buffer *out, uint32_t field, int64_t number)
{
    buffer_append_varint(out, field << 3 | WIRE_VARINT);
    buffer_append_zigzag(out, number);
}

void proto_append_double(buffer *out, uint32_t field, double number)
{
    buffer_append_varint(out, field << 3 | WIRE_FIXED64);
    buffer_append(out, &number, sizeof number);
}

void proto_append_bytes(buffer *out, uint32_t field, slice bytes)
{
    buffer_append_varint(out, field << 3 | WIRE_BYTES);
    buffer_append_varint(out, bytes.size);
    buffer_append(out, bytes.data, bytes.size);
}

void proto_append_message(buffer *out, uint32_t field, buffer *message)
{
    proto_append_bytes(out, field, buffer_slice(message));
    out->failed |= message->failed;
    buffer_free(message);
}
