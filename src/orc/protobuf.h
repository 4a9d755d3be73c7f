/* The wire format of Protocol Buffers, in which ORC keeps its metadata. */
#ifndef SERAC_ORC_PROTOBUF_H
#define SERAC_ORC_PROTOBUF_H

#include "base/buffer.h"
#include "base/cursor.h"

typedef struct proto_reader {
    cursor in;
    bool malformed;
    /* The field just read. A number leaves `bytes` NULL, and bytes leave `number` 0. */
    uint64_t field;
    uint64_t number; /* a varint, or the bits of a fixed-width number */
    slice bytes;
} proto_reader;

static inline proto_reader proto_open(slice message)
{
    return (proto_reader){.in = cursor_of(message)};
}

/* Steps to the next field; false at the end, or when `malformed` has been set. */
bool proto_next(proto_reader *reader);
/* Fails, naming `what`, if the message was malformed. */
serac_status proto_check(const proto_reader *reader, const char *what, serac_error *error);

void proto_append_number(buffer *out, uint32_t field, uint64_t number);
void proto_append_signed(buffer *out, uint32_t field, int64_t number);
void proto_append_double(buffer *out, uint32_t field, double number);
void proto_append_bytes(buffer *out, uint32_t field, slice bytes);
/* Appends what was encoded in `message`, and frees it. */
void proto_append_message(buffer *out, uint32_t field, buffer *message);

#endif
