/* From a type tree to the JSON of an Avro schema, by Appendix A of the Iceberg spec. */
#include "avro/schema.h"

#include "arrow/value.h"
#include "base/json.h"
#include "base/text.h"

#define LOGICAL(type, logical) "{\"type\":\"" type "\",\"logicalType\":\"" logical "\"}"
#define TIMESTAMP(unit, utc) "{\"type\":\"long\",\"logicalType\":\"timestamp-" unit "\",\"adjust-to-utc\":" utc "}"

/* The kinds whose schema has no name and no parameters. */
static const char *const plain_schemas[TYPE_MAP + 1] = {
    [TYPE_UNKNOWN] = "\"null\"",
    [TYPE_BOOLEAN] = "\"boolean\"",
    [TYPE_INT] = "\"int\"",
    [TYPE_LONG] = "\"long\"",
    [TYPE_FLOAT] = "\"float\"",
    [TYPE_DOUBLE] = "\"double\"",
    [TYPE_DATE] = LOGICAL("int", "date"),
    [TYPE_TIME] = LOGICAL("long", "time-micros"),
    [TYPE_TIMESTAMP] = TIMESTAMP("micros", "false"),
    [TYPE_TIMESTAMPTZ] = TIMESTAMP("micros", "true"),
    [TYPE_TIMESTAMP_NS] = TIMESTAMP("nanos", "false"),
    [TYPE_TIMESTAMPTZ_NS] = TIMESTAMP("nanos", "true"),
    [TYPE_STRING] = "\"string\"",
    [TYPE_BINARY] = "\"bytes\"",
    [TYPE_GEOMETRY] = "\"bytes\"",
    [TYPE_GEOGRAPHY] = "\"bytes\"",
};

static void append_field_type(buffer *out, const field *member);

static bool is_name_character(uint8_t byte, bool first)
{
    bool letter = (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
    return letter || byte == '_' || (!first && byte >= '0' && byte <= '9');
}

static uint32_t code_point_of(slice character)
{
    uint32_t code = character.size == 1 ? character.data[0] : character.data[0] & (0x7fU >> character.size);
    for (size_t i = 1; i < character.size; i++)
        code = code << 6 | (character.data[i] & 0x3fU);
    return code;
}

/* "a-b" becomes "a_x2Db", and "1a" becomes "_1a". Gives whether anything was escaped. */
static bool append_name(buffer *out, const char *name)
{
    bool escaped = false;
    for (slice rest = slice_from_string(name); rest.size > 0;) {
        slice character = utf8_prefix(rest, 1);
        uint8_t byte = character.data[0];
        bool allowed = is_name_character(byte, rest.data == (const uint8_t *)name);
        if (allowed)
            buffer_append_byte(out, byte);
        else if (is_name_character(byte, false))
            buffer_printf(out, "_%c", byte);
        else
            buffer_printf(out, "_x%" PRIX32, code_point_of(character));
        escaped |= !allowed;
        rest = slice_of(rest.data + character.size, rest.size - character.size);
    }
    return escaped;
}

static void append_field(buffer *out, const field *member)
{
    buffer_append_string(out, "{\"name\":\"");
    bool escaped = append_name(out, member->name);
    buffer_append_string(out, "\",\"type\":");
    append_field_type(out, member);
    if (!member->required)
        buffer_append_string(out, ",\"default\":null");
    if (escaped) {
        buffer_append_string(out, ",\"iceberg-field-name\":");
        json_append_string(out, slice_from_string(member->name));
    }
    buffer_printf(out, ",\"field-id\":%" PRId32 "}", member->id);
}

/* Ends a record whose name was just appended. */
static void append_fields(buffer *out, const data_type *type)
{
    buffer_append_string(out, "\",\"fields\":[");
    for (size_t i = 0; i < type->field_count; i++) {
        if (i > 0)
            buffer_append_byte(out, ',');
        append_field(out, &type->fields[i]);
    }
    buffer_append_string(out, "]}");
}

static void append_map(buffer *out, const data_type *type)
{
    const field *key = &type->fields[0];
    const field *item = &type->fields[1];
    if (key->type->kind == TYPE_STRING) {
        buffer_append_string(out, "{\"type\":\"map\",\"values\":");
        append_field_type(out, item);
        buffer_printf(out, ",\"key-id\":%" PRId32 ",\"value-id\":%" PRId32 "}", key->id, item->id);
        return;
    }
    buffer_printf(out, "{\"type\":\"array\",\"items\":{\"type\":\"record\",\"name\":\"k%" PRId32 "_v%" PRId32, key->id,
                  item->id);
    append_fields(out, type);
    buffer_append_string(out, ",\"logicalType\":\"map\"}");
}

/* Avro lets a name be defined once, so each named type is called after its field's id. */
static void append_type(buffer *out, const data_type *type, int32_t id)
{
    switch (type->kind) {
    case TYPE_DECIMAL:
        buffer_printf(out,
                      "{\"type\":\"fixed\",\"name\":\"decimal_%" PRId32 "\",\"size\":%" PRId32
                      ",\"logicalType\":\"decimal\",\"precision\":%" PRId32 ",\"scale\":%" PRId32 "}",
                      id, decimal_byte_width(type->precision), type->precision, type->scale);
        break;
    case TYPE_UUID:
        buffer_printf(out, "{\"type\":\"fixed\",\"name\":\"uuid_%" PRId32 "\",\"size\":16,\"logicalType\":\"uuid\"}",
                      id);
        break;
    case TYPE_FIXED:
        buffer_printf(out, "{\"type\":\"fixed\",\"name\":\"fixed_%" PRId32 "\",\"size\":%" PRId32 "}", id,
                      type->length);
        break;
    case TYPE_VARIANT:
        buffer_printf(out,
                      "{\"type\":\"record\",\"name\":\"r%" PRId32 "\",\"fields\":[{\"name\":\"metadata\",\"type\":"
                      "\"bytes\"},{\"name\":\"value\",\"type\":\"bytes\"}],\"logicalType\":\"variant\"}",
                      id);
        break;
    case TYPE_STRUCT:
        buffer_printf(out, "{\"type\":\"record\",\"name\":\"r%" PRId32, id);
        append_fields(out, type);
        break;
    case TYPE_LIST:
        buffer_append_string(out, "{\"type\":\"array\",\"items\":");
        append_field_type(out, &type->fields[0]);
        buffer_printf(out, ",\"element-id\":%" PRId32 "}", type->fields[0].id);
        break;
    case TYPE_MAP:
        append_map(out, type);
        break;
    default:
        buffer_append_string(out, plain_schemas[type->kind]);
    }
}

static void append_field_type(buffer *out, const field *member)
{
    bool in_union = !member->required && member->type->kind != TYPE_UNKNOWN;
    if (in_union)
        buffer_append_string(out, "[\"null\",");
    append_type(out, member->type, member->id);
    if (in_union)
        buffer_append_byte(out, ']');
}

void avro_schema_append(buffer *out, const data_type *row_type, const char *name)
{
    buffer_append_string(out, "{\"type\":\"record\",\"name\":\"");
    append_name(out, name);
    append_fields(out, row_type);
}
