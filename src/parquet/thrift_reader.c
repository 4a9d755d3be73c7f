/* Reads Thrift's compact protocol. */
#include "parquet/thrift_reader.h"

/* Far more than parquet.thrift nests. */
#define THRIFT_MAX_DEPTH 32

void thrift_reject(thrift_reader *in)
{
    in->failed = true;
    in->bytes.at = in->bytes.end;
}

static bool require(thrift_reader *in, bool condition)
{
    if (!condition)
        thrift_reject(in);
    return condition;
}

static uint8_t read_byte(thrift_reader *in)
{
    return require(in, in->bytes.at < in->bytes.end) ? *in->bytes.at++ : 0;
}

static uint64_t read_varint(thrift_reader *in)
{
    uint64_t number;
    return require(in, cursor_varint(&in->bytes, &number)) ? number : 0;
}

bool thrift_next_field(thrift_reader *in, thrift_field *field)
{
    uint8_t header = read_byte(in);
    field->type = (thrift_type)(header & 0x0f);
    if (field->type == THRIFT_STOP)
        return false;
    int64_t id = header >> 4 ? field->id + (header >> 4) : zigzag_decode(read_varint(in));
    field->id = require(in, id >= INT16_MIN && id <= INT16_MAX) ? (int32_t)id : 0;
    return !in->failed;
}

int64_t thrift_read_i64(thrift_reader *in, thrift_type type)
{
    if (type == THRIFT_BYTE)
        return (int8_t)read_byte(in);
    return require(in, type >= THRIFT_I16 && type <= THRIFT_I64) ? zigzag_decode(read_varint(in)) : 0;
}

int32_t thrift_read_i32(thrift_reader *in, thrift_type type)
{
    int64_t number = thrift_read_i64(in, type);
    return require(in, number >= INT32_MIN && number <= INT32_MAX) ? (int32_t)number : 0;
}

slice thrift_read_binary(thrift_reader *in, thrift_type type)
{
    slice bytes;
    if (!require(in, type == THRIFT_BINARY))
        return slice_of("", 0);
    uint64_t size = read_varint(in);
    return require(in, cursor_take(&in->bytes, size, &bytes)) ? bytes : slice_of("", 0);
}

size_t thrift_read_list(thrift_reader *in, thrift_type type, thrift_type *element_type)
{
    *element_type = THRIFT_STOP;
    if (!require(in, type == THRIFT_LIST || type == THRIFT_SET))
        return 0;
    uint8_t header = read_byte(in);
    uint64_t count = header >> 4 == 15 ? read_varint(in) : (uint64_t)(header >> 4);
    *element_type = (thrift_type)(header & 0x0f);
    if (*element_type == THRIFT_TRUE || *element_type == THRIFT_FALSE)
        *element_type = THRIFT_BYTE;
    return require(in, count <= cursor_remaining(&in->bytes)) ? (size_t)count : 0;
}

static void skip_value(thrift_reader *in, thrift_type type, int depth);

/* Outside a field's header a boolean takes a byte. */
static void skip_element(thrift_reader *in, thrift_type type, int depth)
{
    skip_value(in, type == THRIFT_TRUE || type == THRIFT_FALSE ? THRIFT_BYTE : type, depth);
}

static void skip_map(thrift_reader *in, int depth)
{
    uint64_t count = read_varint(in);
    uint8_t types = count ? read_byte(in) : 0;
    for (; count && !in->failed; count--) {
        skip_element(in, (thrift_type)(types >> 4), depth);
        skip_element(in, (thrift_type)(types & 0x0f), depth);
    }
}

static void skip_value(thrift_reader *in, thrift_type type, int depth)
{
    thrift_type element_type;
    if (!require(in, depth < THRIFT_MAX_DEPTH))
        return;
    switch (type) {
    case THRIFT_TRUE:
    case THRIFT_FALSE:
        break;
    case THRIFT_BYTE:
    case THRIFT_I16:
    case THRIFT_I32:
    case THRIFT_I64:
        thrift_read_i64(in, type);
        break;
    case THRIFT_DOUBLE:
    case THRIFT_UUID:
        require(in, cursor_skip(&in->bytes, type == THRIFT_DOUBLE ? 8 : 16));
        break;
    case THRIFT_BINARY:
        thrift_read_binary(in, type);
        break;
    case THRIFT_LIST:
    case THRIFT_SET:
        for (size_t count = thrift_read_list(in, type, &element_type); count && !in->failed; count--)
            skip_element(in, element_type, depth + 1);
        break;
    case THRIFT_MAP:
        skip_map(in, depth + 1);
        break;
    case THRIFT_STRUCT:
        for (thrift_field field = {0}; thrift_next_field(in, &field);)
            skip_value(in, field.type, depth + 1);
        break;
    default:
        thrift_reject(in);
    }
}

void thrift_skip(thrift_reader *in, thrift_type type)
{
    skip_value(in, type, 0);
}

void thrift_read_struct(thrift_reader *in, thrift_type type, const thrift_member *members, size_t count, void *object)
{
    if (!require(in, type == THRIFT_STRUCT))
        return;
    for (thrift_field field = {0}; thrift_next_field(in, &field);) {
        if ((size_t)field.id < count && members[field.id].read)
            members[field.id].read(in, field.type, (uint8_t *)object + members[field.id].offset);
        else
            thrift_skip(in, field.type);
    }
}

/* A field of another type than expected is a vendor's own, under an id that the format has since given a meaning. */
static bool skip_unless(thrift_reader *in, thrift_type type, bool is_expected)
{
    if (!is_expected)
        thrift_skip(in, type);
    return is_expected;
}

void thrift_member_boolean(thrift_reader *in, thrift_type type, void *member)
{
    if (skip_unless(in, type, type == THRIFT_TRUE || type == THRIFT_FALSE))
        *(bool *)member = type == THRIFT_TRUE;
}

void thrift_member_i32(thrift_reader *in, thrift_type type, void *member)
{
    if (skip_unless(in, type, type >= THRIFT_BYTE && type <= THRIFT_I64))
        memcpy(member, &(int32_t){thrift_read_i32(in, type)}, sizeof(int32_t));
}

void thrift_member_i64(thrift_reader *in, thrift_type type, void *member)
{
    if (skip_unless(in, type, type >= THRIFT_BYTE && type <= THRIFT_I64))
        *(int64_t *)member = thrift_read_i64(in, type);
}

void thrift_member_binary(thrift_reader *in, thrift_type type, void *member)
{
    if (skip_unless(in, type, type == THRIFT_BINARY))
        *(slice *)member = thrift_read_binary(in, type);
}
