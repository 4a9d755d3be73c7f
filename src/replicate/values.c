#include "replicate/values.h"

#include "arrow/value_text.h"
#include "base/text.h"
#include "replicate/connection.h"

#define OID_NUMERIC 1700
#define DAYS_TO_2000 10957
#define MODIFIER_OFFSET 4
#define NUMERIC_NEGATIVE 0x4000

/* Spark reads no table that has a time column, and Iceberg's has no 24:00, so a time is among the strings. */
static const struct {
    int64_t oid;
    type_kind kind;
} known_types[] = {
    {16, TYPE_BOOLEAN}, {17, TYPE_BINARY},      {19, TYPE_STRING},          {20, TYPE_LONG},
    {21, TYPE_INT},     {23, TYPE_INT},         {OID_TEXT, TYPE_STRING},    {26, TYPE_LONG},
    {114, TYPE_STRING}, {700, TYPE_FLOAT},      {701, TYPE_DOUBLE},         {1042, TYPE_STRING},
    {1082, TYPE_DATE},  {1114, TYPE_TIMESTAMP}, {OID_VARCHAR, TYPE_STRING}, {1184, TYPE_TIMESTAMPTZ},
    {2950, TYPE_UUID},
};

static type_kind known_kind(int64_t oid)
{
    for (size_t i = 0; i < COUNT_OF(known_types); i++) {
        if (known_types[i].oid == oid)
            return known_types[i].kind;
    }
    return TYPE_UNKNOWN;
}

const data_type *source_type_of(arena *arena, int64_t oid, int64_t modifier, int64_t dimensions)
{
    if (dimensions > 0) {
        field element = {FIELD_NO_ID, "element", source_type_of(arena, oid, modifier, dimensions - 1)};
        const field *copy = arena_copy(arena, &element, sizeof element);
        return copy && element.type ? type_nested(arena, TYPE_LIST, copy, 1) : NULL;
    }
    /* A negative scale comes out as a large one. */
    int64_t precision = (modifier - MODIFIER_OFFSET) >> 16;
    int64_t scale = (modifier - MODIFIER_OFFSET) & 0xffff;
    if (oid == OID_NUMERIC && decimal_parameters_are_valid(precision, scale))
        return type_decimal(arena, (int32_t)precision, (int32_t)scale);
    return type_of(known_kind(oid) == TYPE_UNKNOWN ? TYPE_STRING : known_kind(oid));
}

bool source_type_is_binary(int64_t oid, const data_type *type)
{
    return type->kind == TYPE_DECIMAL || known_kind(oid) == type->kind;
}

static serac_status fail_value(const data_type *type, slice text, serac_error *error)
{
    return fail(error, SERAC_INVALID, "'%.*s' cannot be stored as %s", SLICE_ARGS(utf8_prefix(text, 60)),
                type_text(type).text);
}

/* The infinities are the ends of the type's range, as DuckDB has them. */
static int64_t infinity_of(const data_type *type)
{
    return type->kind == TYPE_DATE ? INT32_MAX : INT64_MAX;
}

/* ---- Text. */

static bool take_byte(cursor *in, uint8_t byte)
{
    return in->at < in->end && *in->at == byte && cursor_skip(in, 1);
}

static int64_t take_digits(cursor *in)
{
    int64_t number = 0;
    for (int count = 0; count < 9 && in->at < in->end && text_is_digit(*in->at); count++)
        number = number * 10 + (*in->at++ - '0');
    return number;
}

static int64_t take_part(cursor *in, uint8_t separator)
{
    return take_byte(in, separator) ? take_digits(in) : 0;
}

/* As in "0044-03-15 12:00:00.5+00 BC". The session's time zone is UTC. */
static bool read_moment(const data_type *type, slice text, int64_t *ticks)
{
    if (text.size > 0 && text.data[text.size - 1] == 'y') {
        *ticks = text.data[0] == '-' ? -infinity_of(type) : infinity_of(type);
        return true;
    }
    bool is_bc = text.size > 3 && text.data[text.size - 1] == 'C';
    cursor in = cursor_of(slice_of(text.data, text.size - (is_bc ? 3 : 0)));
    int64_t year = take_digits(&in);
    int64_t month = take_part(&in, '-');
    int64_t day = take_part(&in, '-');
    if (month < 1 || month > 12)
        return false;
    *ticks = calendar_days((civil_date){(int32_t)(is_bc ? 1 - year : year), (int32_t)month, (int32_t)day});
    if (type->kind == TYPE_DATE)
        return in.at == in.end;
    int64_t seconds = take_part(&in, ' ') * 3600;
    seconds += take_part(&in, ':') * 60;
    seconds += take_part(&in, ':');
    const uint8_t *point = in.at;
    int64_t fraction = take_part(&in, '.');
    for (ptrdiff_t length = in.at - point; fraction > 0 && length <= 6; length++)
        fraction *= 10;
    int128 micros = (int128)*ticks * MICROS_PER_DAY + (int128)seconds * MICROS_PER_SECOND + fraction;
    *ticks = (int64_t)micros;
    return take_part(&in, '+') == 0 && in.at == in.end && micros < INT64_MAX;
}

static serac_status read_hexadecimal(arena *arena, slice text, value *item, serac_error *error)
{
    buffer bytes = {0};
    bool valid = text.size >= 2 && text_decode_hex(&bytes, slice_of(text.data + 2, text.size - 2));
    size_t size = bytes.size;
    const char *copy;
    TRY_ALLOC(copy = buffer_finish(&bytes, arena), error);
    *item = VALUE_BYTES(slice_of(copy, size));
    return valid ? SERAC_OK : fail_value(type_of(TYPE_BINARY), text, error);
}

static serac_status read_element(arena *arena, const data_type *type, cursor *in, value *item, serac_error *error)
{
    bool quoted = take_byte(in, '"');
    slice text = slice_of(in->at, 0);
    while (in->at < in->end && (quoted ? *in->at != '"' : *in->at != ',' && *in->at != '}'))
        in->at += *in->at == '\\' && cursor_remaining(in) > 1 ? 2 : 1;
    text.size = (size_t)(in->at - text.data);
    *item = VALUE_NULL;
    if (!quoted)
        return text_is_word(text, "NULL") ? SERAC_OK : source_read_text(arena, type, text, item, error);
    take_byte(in, '"');
    uint8_t *bare;
    size_t size = 0;
    TRY_ALLOC(bare = arena_alloc(arena, text.size), error);
    for (size_t i = 0; i < text.size; i++) {
        i += text.data[i] == '\\' && i + 1 < text.size;
        bare[size++] = text.data[i];
    }
    return source_read_text(arena, type, slice_of(bare, size), item, error);
}

static serac_status read_array(arena *arena, const data_type *type, cursor *in, value *item, serac_error *error)
{
    const data_type *inner = type->fields[0].type;
    LIST(value) elements = {0};
    bool opened = take_byte(in, '{');
    while (!opened || !take_byte(in, '}')) {
        if (!opened || in->at == in->end || (*in->at == '{' && inner->kind != TYPE_LIST))
            return fail(error, SERAC_INVALID, "an array does not have as many dimensions as its column declares");
        value element;
        TRY(inner->kind == TYPE_LIST ? read_array(arena, inner, in, &element, error)
                                     : read_element(arena, inner, in, &element, error));
        TRY_ALLOC(list_push(arena, &elements, element), error);
        take_byte(in, ',');
    }
    *item = VALUE_NESTED(elements.items, elements.count);
    return SERAC_OK;
}

serac_status source_read_text(arena *arena, const data_type *type, slice text, value *item, serac_error *error)
{
    *item = VALUE_BYTES(text);
    switch (type->kind) {
    case TYPE_STRING:
        return SERAC_OK;
    case TYPE_BOOLEAN:
        *item = VALUE_INTEGER(text_is_word(text, "t"));
        return SERAC_OK;
    case TYPE_INT:
    case TYPE_LONG:
        return text_to_integer(text, &item->integer) ? SERAC_OK : fail_value(type, text, error);
    case TYPE_DATE:
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ:
        return read_moment(type, text, &item->integer) ? SERAC_OK : fail_value(type, text, error);
    case TYPE_BINARY:
        return read_hexadecimal(arena, text, item, error);
    case TYPE_LIST: {
        /* Bounds come first when an array does not start at 1, as in [0:1]={7,8}. */
        cursor in = cursor_of(text);
        while (in.at < in.end && *in.at != '{')
            in.at++;
        return read_array(arena, type, &in, item, error);
    }
    default:
        return value_parse(arena, type, text, item, error);
    }
}

/* ---- Binary. */

/* The number of digits, the weight of the first, the sign and the scale, and then digits in base 10,000. */
static serac_status read_numeric(const data_type *type, cursor in, value *item, serac_error *error)
{
    int64_t weight = 0;
    int64_t sign = -1;
    if (!cursor_skip(&in, 2) || !cursor_big_endian(&in, 2, &weight) || !cursor_big_endian(&in, 2, &sign) ||
        !cursor_skip(&in, 2) || (sign != 0 && sign != NUMERIC_NEGATIVE))
        return fail_value(type, slice_from_string("NaN"), error);
    static const int32_t powers[] = {1, 10, 100, 1000};
    uint128 sum = 0;
    int64_t digit;
    for (int64_t exponent = 4 * weight + type->scale; exponent > -4 && cursor_big_endian(&in, 2, &digit);
         exponent -= 4) {
        if (exponent >= type->precision)
            return fail(error, SERAC_INVALID, "a number is too large for %s", type_text(type).text);
        sum += exponent < 0 ? (uint128)(digit / powers[-exponent])
                            : (uint128)digit * (uint128)decimal_power_of_ten((int32_t)exponent);
    }
    *item = VALUE_DECIMAL((int128)(sign ? 0 - sum : sum));
    return SERAC_OK;
}

static serac_status count_from_1970(const data_type *type, int64_t *ticks, serac_error *error)
{
    int64_t infinity = infinity_of(type);
    int64_t offset = type->kind == TYPE_DATE ? DAYS_TO_2000 : DAYS_TO_2000 * MICROS_PER_DAY;
    if (*ticks == infinity || *ticks < -infinity)
        *ticks = MAX(*ticks, -infinity);
    else if (*ticks < infinity - offset)
        *ticks += offset;
    else
        return fail(error, SERAC_INVALID, "a timestamp after the year 294247 cannot be stored");
    return SERAC_OK;
}

serac_status source_read_binary(const data_type *type, slice bytes, value *item, serac_error *error)
{
    cursor in = cursor_of(bytes);
    *item = VALUE_BYTES(bytes);
    if (type->kind >= TYPE_STRING)
        return SERAC_OK;
    if (type->kind == TYPE_DECIMAL)
        return read_numeric(type, in, item, error);
    /* Each size is a constant, so that the read is one instruction. */
    bool whole = bytes.size == 8   ? cursor_big_endian(&in, 8, &item->integer)
                 : bytes.size == 4 ? cursor_big_endian(&in, 4, &item->integer)
                 : bytes.size == 2 ? cursor_big_endian(&in, 2, &item->integer)
                                   : cursor_big_endian(&in, 1, &item->integer);
    if (!whole || in.at != in.end)
        return fail(error, SERAC_INVALID, "a value of %zu bytes is no %s", bytes.size, type_text(type).text);
    /* A long of four bytes is an oid, which has no sign. A double shares its bytes with `integer`. */
    if (type->kind == TYPE_LONG && bytes.size == 4)
        item->integer = (uint32_t)item->integer;
    if (type->kind == TYPE_FLOAT) {
        float number;
        memcpy(&number, &item->integer, sizeof number);
        item->real = number;
    }
    return type_is_dated(type) ? count_from_1970(type, &item->integer, error) : SERAC_OK;
}
