#include "orc/statistics.h"

#include <math.h>

#include "arrow/value_text.h"
#include "base/calendar.h"
#include "orc/protobuf.h"

enum {
    STATISTICS_VALUES = 1,
    STATISTICS_INTEGER = 2,
    STATISTICS_DOUBLE = 3,
    STATISTICS_STRING = 4,
    STATISTICS_DECIMAL = 6,
    STATISTICS_DATE = 7,
    STATISTICS_BINARY = 8,
    STATISTICS_TIMESTAMP = 9,
    STATISTICS_HAS_NULL = 10,
};

/* Each kind's message has its minimum and then its maximum, at field 1; a timestamp's that are in UTC at field 3. */
enum {
    BOUND_MINIMUM = 1,
    TIMESTAMP_MINIMUM_UTC = 3
};

/* The fields that hold the total length of the values. */
enum {
    BINARY_SUM = 1,
    STRING_SUM = 3
};

/* The versions of Java's writer from which bounds are right. */
enum {
    MENDED_STRINGS = 1,
    MENDED_DECIMALS = 7
};

#define LONGEST_STRING_BOUND 1024

/* The field that holds a type's bounds, or 0. */
static uint32_t bounds_field(const data_type *type)
{
    static const uint32_t fields[TYPE_MAP + 1] = {
        [TYPE_INT] = STATISTICS_INTEGER,     [TYPE_LONG] = STATISTICS_INTEGER,  [TYPE_TIME] = STATISTICS_INTEGER,
        [TYPE_FLOAT] = STATISTICS_DOUBLE,    [TYPE_DOUBLE] = STATISTICS_DOUBLE, [TYPE_STRING] = STATISTICS_STRING,
        [TYPE_DECIMAL] = STATISTICS_DECIMAL, [TYPE_DATE] = STATISTICS_DATE,
    };
    return type_is_timestamp(type) ? STATISTICS_TIMESTAMP : fields[type->kind];
}

static int64_t ticks_in_millisecond(const data_type *type)
{
    return type_ticks_per_second(type) / 1000;
}

/* `direction` is -1 for a lower bound and 1 for an upper one. */
static value read_bound(const data_type *type, const proto_reader *in, int direction)
{
    value bound = {0};
    switch (bounds_field(type)) {
    case STATISTICS_DOUBLE:
        /* Writers take -0.0 and 0.0 for equal. */
        memcpy(&bound.real, &in->number, sizeof bound.real);
        return VALUE_REAL(bound.real == 0 ? copysign(0, direction) : bound.real);
    case STATISTICS_STRING:
        return in->bytes.data ? VALUE_BYTES(in->bytes) : VALUE_NULL;
    case STATISTICS_DECIMAL:
        return value_parse(NULL, type, in->bytes, &bound, NULL) == SERAC_OK ? bound : VALUE_NULL;
    case STATISTICS_TIMESTAMP:
        /* Milliseconds, which writers round either way, and which some put a second low before 1970. */
        bound.integer = zigzag_decode(in->number);
        if (__builtin_add_overflow(bound.integer, direction * (bound.integer <= 0 ? 1001 : 1), &bound.integer) ||
            __builtin_mul_overflow(bound.integer, ticks_in_millisecond(type), &bound.integer))
            return VALUE_NULL;
        return bound;
    default:
        return VALUE_INTEGER(zigzag_decode(in->number));
    }
}

static bool bounds_are_sound(const orc_file *file, const orc_column *column)
{
    if (column->kind == ORC_CHAR)
        return false; /* some writers pad them and others do not */
    type_kind kind = column->field->type->kind;
    uint64_t mended = kind == TYPE_STRING ? MENDED_STRINGS : kind == TYPE_DECIMAL ? MENDED_DECIMALS : 0;
    return file->writer != 0 || file->writer_version >= mended;
}

static int64_t read_sum(slice message, uint32_t field)
{
    for (proto_reader in = proto_open(message); proto_next(&in);)
        if (in.field == field)
            return (int64_t)(in.number >> 1); /* in zigzag, and never negative */
    return -1;
}

orc_statistics orc_statistics_read(const orc_file *file, const orc_statistics_list *messages, size_t column)
{
    const orc_statistics unknown = {-1, VALUE_NULL, VALUE_NULL, -1};
    if (column >= messages->count)
        return unknown;
    const data_type *type = file->columns.items[column].field->type;
    uint64_t minimum = type_is_timestamp(type) ? TIMESTAMP_MINIMUM_UTC : BOUND_MINIMUM;
    bool sound = bounds_field(type) != 0 && bounds_are_sound(file, &file->columns.items[column]);
    orc_statistics found = unknown;
    proto_reader in = proto_open(messages->items[column]);
    while (proto_next(&in)) {
        if (in.field == STATISTICS_VALUES && in.number <= INT64_MAX)
            found.value_count = (int64_t)in.number;
        if (in.field == STATISTICS_STRING || in.field == STATISTICS_BINARY)
            found.byte_count = read_sum(in.bytes, in.field == STATISTICS_STRING ? STRING_SUM : BINARY_SUM);
        proto_reader bounds = proto_open(in.bytes);
        while (sound && in.field == bounds_field(type) && proto_next(&bounds)) {
            if (bounds.field == minimum)
                found.lower = read_bound(type, &bounds, -1);
            else if (bounds.field == minimum + 1)
                found.upper = read_bound(type, &bounds, 1);
        }
        in.malformed = bounds.malformed;
    }
    return in.malformed ? unknown : found;
}

static void append_bound(buffer *bounds, const data_type *type, const value *bound, bool is_upper)
{
    uint32_t field = (type_is_timestamp(type) ? TIMESTAMP_MINIMUM_UTC : BOUND_MINIMUM) + is_upper;
    buffer text = {0};
    switch (bounds_field(type)) {
    case STATISTICS_DOUBLE:
        proto_append_double(bounds, field, bound->real);
        break;
    case STATISTICS_STRING:
    case STATISTICS_DECIMAL:
        value_append_text(&text, type, bound);
        proto_append_message(bounds, field, &text);
        break;
    case STATISTICS_TIMESTAMP:
        proto_append_signed(bounds, field, floor_divide(bound->integer, ticks_in_millisecond(type)) + is_upper);
        break;
    default:
        proto_append_signed(bounds, field, bound->integer);
    }
}

void orc_statistics_append(buffer *message, const orc_column *column, const column_summary *summary, bool has_nulls)
{
    const data_type *type = column->field->type;
    proto_append_number(message, STATISTICS_VALUES, (uint64_t)summary->value_count);
    proto_append_number(message, STATISTICS_HAS_NULL, has_nulls);
    if (type->kind == TYPE_BINARY) {
        buffer sum = {0};
        proto_append_signed(&sum, BINARY_SUM, summary->byte_count);
        proto_append_message(message, STATISTICS_BINARY, &sum);
    }
    bool too_long =
        summary->lower_bytes.size > LONGEST_STRING_BOUND || summary->upper_bytes.size > LONGEST_STRING_BOUND;
    /* Readers would skip a stripe by its bounds even when a NaN in it matches. */
    if (!summary->has_bounds || bounds_field(type) == 0 || too_long || summary->nan_count > 0)
        return;
    buffer bounds = {0};
    append_bound(&bounds, type, &summary->lower, false);
    append_bound(&bounds, type, &summary->upper, true);
    proto_append_message(message, bounds_field(type), &bounds);
}
