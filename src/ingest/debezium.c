#include "ingest/debezium.h"

#include "arrow/value_text.h"
#include "base/base64.h"
#include "base/text.h"

#define UNAVAILABLE "__debezium_unavailable_value"
#define UNAVAILABLE_BASE64 "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ=="
#define UNAVAILABLE_HEX "5f5f646562657a69756d5f756e617661696c61626c655f76616c7565"
#define UNAVAILABLE_UUID "b68a35a7-17ad-35b3-af2a-ae46edb4545a"
/* Stands for PostgreSQL's infinity, and its negation for -infinity, give or take some hours. */
#define INFINITE_TICKS INT64_C(9223372036800000000)
#define LIMIT_DECIMAL_DIGITS 2000

#define DECIMAL_NAME "org.apache.kafka.connect.data.Decimal"
#define SCALED_DECIMAL_NAME "io.debezium.data.VariableScaleDecimal"

typedef struct named_type {
    const char *name;
    type_kind kind;
    int64_t nanos; /* in one unit of its number; 0 when it is text */
} named_type;

static const named_type named_types[] = {
    {"io.debezium.time.Date", TYPE_DATE, MICROS_PER_DAY * 1000},
    {"io.debezium.time.Time", TYPE_TIME, 1000000},
    {"io.debezium.time.MicroTime", TYPE_TIME, 1000},
    {"io.debezium.time.NanoTime", TYPE_TIME, 1},
    {"io.debezium.time.Timestamp", TYPE_TIMESTAMP, 1000000},
    {"io.debezium.time.MicroTimestamp", TYPE_TIMESTAMP, 1000},
    {"io.debezium.time.NanoTimestamp", TYPE_TIMESTAMP_NS, 1},
    {"io.debezium.time.ZonedTimestamp", TYPE_TIMESTAMPTZ},
    {"io.debezium.time.IsoTimestamp", TYPE_TIMESTAMP},
    {"io.debezium.data.Uuid", TYPE_UUID},
    {SCALED_DECIMAL_NAME, TYPE_STRING},
    {"org.apache.kafka.connect.data.Date", TYPE_DATE, MICROS_PER_DAY * 1000},
    {"org.apache.kafka.connect.data.Time", TYPE_TIME, 1000000},
    {"org.apache.kafka.connect.data.Timestamp", TYPE_TIMESTAMP, 1000000},
};

static const named_type plain_types[] = {
    {"boolean", TYPE_BOOLEAN}, {"int8", TYPE_INT},      {"int16", TYPE_INT},     {"int32", TYPE_INT},
    {"int64", TYPE_LONG},      {"float", TYPE_FLOAT},   {"double", TYPE_DOUBLE}, {"string", TYPE_STRING},
    {"bytes", TYPE_BINARY},    {"struct", TYPE_STRUCT}, {"array", TYPE_LIST},    {"map", TYPE_MAP},
};

static bool is_text(const tape_node *node, const char *text)
{
    return node && node->kind == TAPE_STRING && slice_equal(node->text, slice_from_string(text));
}

static const named_type *find_type(const tape_node *name, const named_type *types, size_t count)
{
    for (size_t i = 0; name && i < count; i++) {
        if (is_text(name, types[i].name))
            return &types[i];
    }
    return NULL;
}

static int64_t parameter(const tape_node *schema, const char *name, int64_t fallback)
{
    const tape_node *text = tape_member(tape_member(schema, "parameters"), name);
    int64_t number;
    return text && text_to_integer(text->text, &number) ? number : fallback;
}

const tape_node *debezium_field(const tape_node *schema, slice name)
{
    const tape_node *fields = tape_member(schema, "fields");
    for (const tape_node *field = fields ? fields + 1 : NULL; field && field < tape_after(fields);
         field = tape_after(field)) {
        const tape_node *own = tape_member(field, "field");
        if (own && slice_equal(own->text, name))
            return field;
    }
    return NULL;
}

/* ---- Values. */

/* Divides a big-endian number by ten, and gives the remainder. `*number` loses its leading zeros. */
static uint8_t take_last_digit(uint8_t **number, const uint8_t *end)
{
    unsigned remainder = 0;
    for (uint8_t *byte = *number; byte < end; byte++) {
        remainder = remainder * 256 + *byte;
        *byte = (uint8_t)(remainder / 10);
        remainder %= 10;
    }
    while (*number < end && **number == 0)
        ++*number;
    return (uint8_t)remainder;
}

/* From two's complement of any length, which it overwrites. The digits are made last first. */
static bool spell_decimal(arena *arena, uint8_t *number, uint8_t *end, int64_t scale, slice *text)
{
    size_t room = 3 * (size_t)(end - number) + (size_t)(scale < 0 ? -scale : scale) + 3;
    char *start = arena_alloc(arena, room);
    if (!start)
        return false;
    bool negative = *number >= 0x80;
    unsigned carry = 1;
    for (uint8_t *byte = end; negative && byte > number; carry >>= 8) {
        carry += (uint8_t) ~*--byte;
        *byte = (uint8_t)carry;
    }
    char *at = start + room;
    for (int64_t place = MIN(scale, 0); number < end || place <= scale; place++) {
        if (place == scale && scale > 0)
            *--at = '.';
        *--at = (char)('0' + (place < 0 ? 0 : take_last_digit(&number, end)));
    }
    if (negative)
        *--at = '-';
    *text = slice_of(at, (size_t)(start + room - at));
    return true;
}

static serac_status read_decimal(arena *arena, slice encoded, bool hexadecimal, int64_t scale, slice *text,
                                 serac_error *error)
{
    buffer bytes = {0};
    bool valid = hexadecimal ? text_decode_hex(&bytes, encoded) : base64_decode(&bytes, encoded);
    size_t size = bytes.size;
    uint8_t *number;
    TRY_ALLOC(number = (uint8_t *)buffer_finish(&bytes, arena), error);
    if (!valid || size == 0 || size > LIMIT_DECIMAL_DIGITS / 2 || scale > LIMIT_DECIMAL_DIGITS ||
        scale < -LIMIT_DECIMAL_DIGITS)
        return fail(error, SERAC_INVALID, "the bytes of a decimal are malformed, or it has more than %d digits",
                    LIMIT_DECIMAL_DIGITS);
    TRY_ALLOC(spell_decimal(arena, number, number + size, scale, text), error);
    return SERAC_OK;
}

serac_status debezium_scaled_decimal(arena *arena, const tape_node *node, bool hexadecimal, slice *text,
                                     serac_error *error)
{
    const tape_node *scale = tape_member(node, "scale");
    const tape_node *bytes = tape_member(node, "value");
    *text = (slice){0};
    if (node->count != 2 || !scale || scale->kind != TAPE_INTEGER || !scale->is_short || !bytes ||
        bytes->kind != TAPE_STRING)
        return SERAC_OK;
    return read_decimal(arena, bytes->text, hexadecimal, scale->digits, text, error);
}

static serac_status spell_time(arena *arena, const named_type *named, tape_node *node, serac_error *error)
{
    const data_type *type = type_of(named->kind);
    int64_t count;
    if (!text_to_integer(node->text, &count))
        return fail(error, SERAC_INVALID, "%.*s is out of range", SLICE_ARGS(node->text));
    buffer text = {0};
    int128 nanos = (int128)count * named->nanos;
    int128 ticks = nanos / type_nanos_per_tick(type);
    bool fits = type->kind == TYPE_TIME   ? ticks >= 0 && ticks < MICROS_PER_DAY && nanos % 1000 == 0
                : type->kind == TYPE_DATE ? ticks == (int32_t)ticks
                                          : ticks == (int64_t)ticks;
    if (type_is_timestamp(type) && (count >= INFINITE_TICKS || count <= -INFINITE_TICKS))
        buffer_append_string(&text, count > 0 ? "infinity" : "-infinity");
    else if (fits)
        value_append_text(&text, type, &VALUE_INTEGER((int64_t)ticks));
    else /* which only a column of integers or strings takes */
        buffer_printf(&text, "%" PRId64, count);
    const char *spelled;
    TRY_ALLOC(spelled = buffer_finish(&text, arena), error);
    *node =
        (tape_node){TAPE_STRING, .span = 1, .is_short = true, .digits = count, node->key, slice_from_string(spelled)};
    return SERAC_OK;
}

serac_status debezium_decode(arena *arena, const tape_node *schema, tape_node *node, bool hexadecimal,
                             serac_error *error)
{
    const tape_node *name = tape_member(schema, "name");
    const named_type *named = find_type(name, named_types, COUNT_OF(named_types));
    slice text = {0};
    if (!schema || debezium_is_unavailable(node))
        return SERAC_OK;
    if (named && named->nanos && node->kind == TAPE_INTEGER)
        return spell_time(arena, named, node, error);
    if (is_text(name, DECIMAL_NAME) && node->kind == TAPE_STRING)
        TRY(read_decimal(arena, node->text, hexadecimal, parameter(schema, "scale", 0), &text, error));
    if (is_text(name, SCALED_DECIMAL_NAME))
        TRY(debezium_scaled_decimal(arena, node, hexadecimal, &text, error));
    if (text.data) {
        *node = (tape_node){TAPE_STRING, .span = node->span, .key = node->key, text};
        return SERAC_OK;
    }
    const tape_node *shared = tape_member(schema, node->kind == TAPE_ARRAY ? "items" : "values");
    const tape_node *fields = tape_member(schema, "fields");
    /* Members mostly come in the order of their fields. */
    const tape_node *field = fields ? fields + 1 : NULL;
    for (tape_node *inner = node + 1; inner < tape_after(node); inner += inner->span) {
        const tape_node *own = field && field < tape_after(fields) ? tape_member(field, "field") : NULL;
        if (!own || !slice_equal(own->text, inner->key))
            field = debezium_field(schema, inner->key);
        serac_status status = debezium_decode(arena, fields ? field : shared, inner, hexadecimal, error);
        if (status != SERAC_OK)
            return fields ? error_prefix(error, status, "%.*s", SLICE_ARGS(inner->key)) : status;
        field = field ? tape_after(field) : NULL;
    }
    return SERAC_OK;
}

/* ---- Types. */

static serac_status add_field(arena *arena, const tape_node *schema, const char *name, const data_type *plain,
                              data_type *type, field *fields, serac_error *error)
{
    size_t position = type->field_count;
    field *added = &fields[position];
    bool is_known = plain && position < plain->field_count;
    TRY_ALLOC(name, error);
    *added = is_known ? plain->fields[position]
                      : (field){FIELD_NO_ID, name, .required = type->kind == TYPE_MAP && !position};
    TRY(debezium_type(arena, schema, added->type, &added->type, error));
    type->field_count += added->type != NULL;
    return SERAC_OK;
}

static serac_status nested_type(arena *arena, const tape_node *schema, type_kind kind, const data_type *plain,
                                const data_type **type, serac_error *error)
{
    const tape_node *members = kind == TYPE_STRUCT ? tape_member(schema, "fields") : NULL;
    size_t count = kind == TYPE_LIST ? 1 : kind == TYPE_MAP ? 2 : members ? members->count : 0;
    data_type *made = arena_new(arena, data_type, 1);
    field *fields = arena_new(arena, field, count);
    TRY_ALLOC(made && fields, error);
    *made = (data_type){kind, .fields = fields};
    if (kind == TYPE_LIST)
        TRY(add_field(arena, tape_member(schema, "items"), "element", plain, made, fields, error));
    if (kind == TYPE_MAP) {
        TRY(add_field(arena, tape_member(schema, "keys"), "key", plain, made, fields, error));
        TRY(add_field(arena, tape_member(schema, "values"), "value", plain, made, fields, error));
    }
    for (const tape_node *member = members ? members + 1 : NULL; member && member < tape_after(members);
         member = tape_after(member)) {
        const tape_node *name = tape_member(member, "field");
        if (name)
            TRY(add_field(arena, member, arena_string(arena, name->text), plain, made, fields, error));
    }
    *type = count > 0 && made->field_count == count ? made : plain;
    return SERAC_OK;
}

serac_status debezium_type(arena *arena, const tape_node *schema, const data_type *plain, const data_type **type,
                           serac_error *error)
{
    const tape_node *name = tape_member(schema, "name");
    const named_type *named = find_type(name, named_types, COUNT_OF(named_types));
    const named_type *stored = find_type(tape_member(schema, "type"), plain_types, COUNT_OF(plain_types));
    if (is_text(name, DECIMAL_NAME)) {
        int64_t precision = parameter(schema, "connect.decimal.precision", DECIMAL_MAX_PRECISION);
        int64_t scale = parameter(schema, "scale", 0);
        TRY_ALLOC(*type = decimal_parameters_are_valid(precision, scale)
                              ? type_decimal(arena, (int32_t)precision, (int32_t)scale)
                              : type_of(TYPE_STRING),
                  error);
        return SERAC_OK;
    }
    if (!named && stored && stored->kind >= TYPE_STRUCT && (!plain || plain->kind == stored->kind))
        return nested_type(arena, schema, stored->kind, plain, type, error);
    *type = named ? type_of(named->kind) : plain ? plain : stored ? type_of(stored->kind) : NULL;
    return SERAC_OK;
}

/* ---- What stands in for values. */

/* It takes the form of its column: text, bytes, a list of one text or uuid, a list of its bytes, or an hstore. */
bool debezium_is_unavailable(const tape_node *node)
{
    if (node->kind == TAPE_STRING)
        return is_text(node, UNAVAILABLE) || is_text(node, UNAVAILABLE_BASE64) || is_text(node, UNAVAILABLE_HEX) ||
               is_text(node, "{\"" UNAVAILABLE "\":\"" UNAVAILABLE "\"}");
    if (node->kind == TAPE_OBJECT)
        return node->count == 1 && is_text(tape_member(node, UNAVAILABLE), UNAVAILABLE);
    if (node->kind != TAPE_ARRAY)
        return false;
    if (node->count == 1)
        return is_text(node + 1, UNAVAILABLE_UUID) ||
               (node[1].kind == TAPE_STRING && debezium_is_unavailable(node + 1));
    bool spells_it = node->count == strlen(UNAVAILABLE);
    for (size_t i = 0; spells_it && i < node->count; i++)
        spells_it = node[i + 1].kind == TAPE_INTEGER && node[i + 1].is_short && node[i + 1].digits == UNAVAILABLE[i];
    return spells_it;
}

bool debezium_could_be_filler(const data_type *type, const value *item)
{
    static const char *const texts[] = {"",
                                        "0",
                                        "{}",
                                        "00000000-0000-0000-0000-000000000000",
                                        "1970-01-01",
                                        "1970-01-01T00:00:00Z",
                                        "1970-01-01T00:00:00.000000Z",
                                        "AA=="};
    if (item->is_null)
        return true;
    switch (type_kind_layout(type->kind)) {
    case LAYOUT_FLOAT:
    case LAYOUT_DOUBLE:
        return item->real == 0;
    case LAYOUT_DECIMAL:
        return item->decimal == 0;
    case LAYOUT_FIXED:
        return slice_starts_with(slice_of((const uint8_t[16]){0}, 16), item->bytes);
    case LAYOUT_BYTES:
        for (size_t i = 0; i < COUNT_OF(texts); i++) {
            if (slice_equal(item->bytes, slice_from_string(texts[i])))
                return true;
        }
        return false;
    case LAYOUT_STRUCT:
    case LAYOUT_LIST:
        return item->nested.count == 0;
    default:
        return item->integer == 0;
    }
}
