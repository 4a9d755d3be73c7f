#include "orc/schema.h"

#include <stdio.h>

#include "base/limits.h"
#include "base/text.h"
#include "orc/protobuf.h"

enum {
    TYPE_KIND = 1,
    TYPE_SUBTYPES,
    TYPE_FIELD_NAMES,
    TYPE_PRECISION = 5,
    TYPE_SCALE,
    TYPE_ATTRIBUTES,
    TYPE_CRS
};

/* Hive 0.11 recorded no precision. ORC's own C++ reader gives such columns this scale. */
#define UNBOUNDED_DECIMAL_SCALE 6

/* Writing takes the first row of a type. Reading takes the row whose attribute the column has, else the first. */
static const struct mapping {
    type_kind type;
    orc_kind kind;
    const char *attribute;
    const char *value;
} mappings[] = {
    {TYPE_BOOLEAN, ORC_BOOLEAN},
    {TYPE_INT, ORC_INT},
    {TYPE_INT, ORC_SHORT},
    {TYPE_INT, ORC_BYTE},
    {TYPE_LONG, ORC_LONG, "iceberg.long-type", "LONG"},
    {TYPE_TIME, ORC_LONG, "iceberg.long-type", "TIME"},
    {TYPE_FLOAT, ORC_FLOAT},
    {TYPE_DOUBLE, ORC_DOUBLE},
    {TYPE_DECIMAL, ORC_DECIMAL},
    {TYPE_DATE, ORC_DATE},
    {TYPE_TIMESTAMP, ORC_TIMESTAMP, "iceberg.timestamp-unit", "MICROS"},
    {TYPE_TIMESTAMP_NS, ORC_TIMESTAMP, "iceberg.timestamp-unit", "NANOS"},
    {TYPE_TIMESTAMPTZ, ORC_TIMESTAMP_INSTANT, "iceberg.timestamp-unit", "MICROS"},
    {TYPE_TIMESTAMPTZ_NS, ORC_TIMESTAMP_INSTANT, "iceberg.timestamp-unit", "NANOS"},
    {TYPE_STRING, ORC_STRING},
    {TYPE_STRING, ORC_VARCHAR},
    {TYPE_STRING, ORC_CHAR},
    {TYPE_BINARY, ORC_BINARY, "iceberg.binary-type", "BINARY"},
    {TYPE_UUID, ORC_BINARY, "iceberg.binary-type", "UUID"},
    {TYPE_FIXED, ORC_BINARY, "iceberg.binary-type", "FIXED"},
    {TYPE_GEOMETRY, ORC_BINARY, "iceberg.binary-type", "GEOMETRY"},
    {TYPE_GEOGRAPHY, ORC_BINARY, "iceberg.binary-type", "GEOGRAPHY"},
    {TYPE_GEOMETRY, ORC_GEOMETRY},
    {TYPE_GEOGRAPHY, ORC_GEOGRAPHY},
    {TYPE_STRUCT, ORC_STRUCT},
    {TYPE_VARIANT, ORC_STRUCT, "iceberg.struct-type", "VARIANT"},
    {TYPE_LIST, ORC_LIST},
    {TYPE_MAP, ORC_MAP},
};

/* ---- Reading. */

typedef struct schema_parser {
    arena *arena;
    const slice *types;
    size_t count;
    orc_column_list *columns;
} schema_parser;

typedef struct type_message {
    uint64_t kind;
    uint64_t precision;
    uint64_t scale;
    LIST(uint64_t) subtypes;
    string_list names;
    const char *crs;
} type_message;

static slice find_attribute(slice type, const char *key)
{
    for (proto_reader in = proto_open(type); proto_next(&in);) {
        slice pair[PAIR_VALUE + 1] = {0};
        for (proto_reader part = proto_open(in.bytes); in.field == TYPE_ATTRIBUTES && proto_next(&part);) {
            if (part.field <= PAIR_VALUE)
                pair[part.field] = part.bytes;
        }
        if (text_is_word(pair[PAIR_KEY], key))
            return pair[PAIR_VALUE];
    }
    return (slice){0};
}

static int32_t number_attribute(slice type, const char *key)
{
    int64_t number;
    bool valid = text_to_integer(find_attribute(type, key), &number) && number >= 0 && number <= INT32_MAX;
    return valid ? (int32_t)number : -1;
}

static serac_status parse_message(arena *arena, slice bytes, type_message *message, serac_error *error)
{
    proto_reader in = proto_open(bytes);
    while (proto_next(&in)) {
        if (in.field == TYPE_KIND) {
            message->kind = in.number;
        } else if (in.field == TYPE_PRECISION) {
            message->precision = in.number;
        } else if (in.field == TYPE_SCALE) {
            message->scale = in.number;
        } else if (in.field == TYPE_CRS && !text_is_word(in.bytes, "OGC:CRS84")) {
            TRY_ALLOC(message->crs = arena_string(arena, in.bytes), error);
        } else if (in.field == TYPE_FIELD_NAMES) {
            const char *name = arena_string(arena, in.bytes);
            TRY_ALLOC(name && list_push(arena, &message->names, name), error);
            in.malformed = !utf8_is_valid(in.bytes);
        } else if (in.field == TYPE_SUBTYPES && !in.bytes.data) {
            TRY_ALLOC(list_push(arena, &message->subtypes, in.number), error);
        } else if (in.field == TYPE_SUBTYPES) {
            for (cursor packed = cursor_of(in.bytes); cursor_varint(&packed, &in.number);)
                TRY_ALLOC(list_push(arena, &message->subtypes, in.number), error);
        }
    }
    return proto_check(&in, "schema", error);
}

static serac_status choose_type(slice bytes, const type_message *message, data_type *type, serac_error *error)
{
    const struct mapping *chosen = NULL;
    for (const struct mapping *row = mappings; row < mappings + COUNT_OF(mappings); row++) {
        if (row->kind == message->kind &&
            (!chosen || (row->attribute && text_is_word(find_attribute(bytes, row->attribute), row->value))))
            chosen = row;
    }
    if (message->kind == ORC_UNION)
        return fail(error, SERAC_UNSUPPORTED, "Iceberg has no type for an ORC union");
    if (!chosen)
        return fail(error, SERAC_UNSUPPORTED, "ORC type number %" PRIu64 " is not supported", message->kind);
    *type = (data_type){.kind = chosen->type, .crs = message->crs};
    if (type->kind == TYPE_FIXED)
        type->length = number_attribute(bytes, "iceberg.length");
    if (type->kind == TYPE_DECIMAL) {
        type->precision = message->precision ? (int32_t)message->precision : DECIMAL_MAX_PRECISION;
        type->scale = message->precision ? (int32_t)message->scale : UNBOUNDED_DECIMAL_SCALE;
    }
    if ((type->kind == TYPE_FIXED && type->length < 1) ||
        (type->kind == TYPE_DECIMAL && message->precision &&
         !decimal_parameters_are_valid((int64_t)message->precision, (int64_t)message->scale)))
        return fail(error, SERAC_CORRUPT, "the ORC type %s is impossible", type_text(type).text);
    return SERAC_OK;
}

static serac_status parse_column(const schema_parser *parser, orc_column column, int depth, field *described,
                                 serac_error *error);

static serac_status parse_children(const schema_parser *parser, const type_message *message, bool repeated, int depth,
                                   data_type *type, serac_error *error)
{
    size_t count = message->subtypes.count;
    size_t expected = message->kind == ORC_STRUCT ? message->names.count
                      : message->kind == ORC_MAP  ? 2
                                                  : (size_t)(message->kind == ORC_LIST);
    if (count != expected)
        return fail(error, SERAC_CORRUPT, "an ORC %s has %zu children", type_kind_name(type->kind), count);
    field *fields = arena_new(parser->arena, field, count);
    TRY_ALLOC(fields, error);
    for (size_t i = 0; i < count; i++) {
        if (message->subtypes.items[i] != parser->columns->count || parser->columns->count == parser->count)
            return fail(error, SERAC_CORRUPT, "the ORC schema is not a tree in depth-first order");
        fields[i].name = message->kind == ORC_STRUCT ? message->names.items[i]
                         : message->kind == ORC_LIST ? "element"
                         : i == 0                    ? "key"
                                                     : "value";
        orc_column child = {.position = i, .repeated = repeated || message->kind != ORC_STRUCT};
        serac_status status = parse_column(parser, child, depth + 1, &fields[i], error);
        TRY(status == SERAC_LIMIT ? status : error_prefix(error, status, "column %s", fields[i].name));
    }
    if (type->kind == TYPE_MAP)
        fields[0].required = true;
    if (type->kind != TYPE_VARIANT) {
        type->fields = fields;
        type->field_count = count;
    } else if (count != 2 || strcmp(fields[0].name, "metadata") != 0 || fields[0].type->kind != TYPE_BINARY ||
               fields[1].type->kind != TYPE_BINARY) {
        return fail(error, SERAC_CORRUPT, "an ORC variant must hold a binary metadata and value");
    }
    return SERAC_OK;
}

static serac_status parse_column(const schema_parser *parser, orc_column column, int depth, field *described,
                                 serac_error *error)
{
    if (depth > LIMIT_NESTING)
        return fail(error, SERAC_LIMIT, "the ORC schema is nested deeper than the limit of %d", LIMIT_NESTING);
    size_t index = parser->columns->count;
    slice bytes = parser->types[index];
    type_message message = {0};
    data_type *type = arena_new(parser->arena, data_type, 1);
    TRY_ALLOC(type, error);
    TRY(parse_message(parser->arena, bytes, &message, error));
    TRY(choose_type(bytes, &message, type, error));
    described->type = type;
    described->id = number_attribute(bytes, "iceberg.id");
    described->required = text_is_word(find_attribute(bytes, "iceberg.required"), "true");

    column.kind = (orc_kind)message.kind;
    column.field = described;
    TRY_ALLOC(list_push(parser->arena, parser->columns, column), error);
    TRY(parse_children(parser, &message, column.repeated, depth, type, error));
    parser->columns->items[index].end = parser->columns->count;
    return SERAC_OK;
}

serac_status orc_schema_parse(arena *arena, const slice *types, size_t count, orc_column_list *columns,
                              serac_error *error)
{
    if (count == 0)
        return fail(error, SERAC_CORRUPT, "the ORC file has no schema");
    field *row = arena_new(arena, field, 1);
    TRY_ALLOC(row, error);
    row->name = "";
    TRY(parse_column(&(schema_parser){arena, types, count, columns}, (orc_column){0}, 0, row, error));
    if (row->type->kind != TYPE_STRUCT)
        return fail(error, SERAC_UNSUPPORTED, "the ORC file holds %s values, not rows", type_text(row->type).text);
    return SERAC_OK;
}

/* ---- Writing. */

static const struct mapping *mapping_of(const data_type *type)
{
    const struct mapping *row = mappings;
    while (row->type != type->kind)
        row++;
    return row;
}

static serac_status plan_column(arena *arena, orc_column column, orc_column_list *columns, serac_error *error)
{
    const data_type *type = type_storage(column.field->type);
    size_t index = columns->count;
    column.kind = mapping_of(type)->kind;
    TRY_ALLOC(list_push(arena, columns, column), error);
    for (size_t i = 0; i < type->field_count; i++) {
        bool repeats = type->kind != TYPE_STRUCT;
        orc_column child = {.field = &type->fields[i], .position = i, .repeated = column.repeated || repeats};
        if (child.field->type->kind != TYPE_UNKNOWN)
            TRY(plan_column(arena, child, columns, error));
        else if (repeats)
            return fail(error, SERAC_UNSUPPORTED, "ORC cannot store column %s, a %s", column.field->name,
                        type_text(type).text);
    }
    columns->items[index].end = columns->count;
    return SERAC_OK;
}

serac_status orc_schema_plan(arena *arena, const data_type *type, orc_column_list *columns, serac_error *error)
{
    const field *row = arena_copy(arena, &(field){FIELD_NO_ID, "", type, true}, sizeof *row);
    TRY_ALLOC(row, error);
    return plan_column(arena, (orc_column){.field = row}, columns, error);
}

static void append_attribute(buffer *message, const char *key, const char *text)
{
    buffer pair = {0};
    proto_append_bytes(&pair, PAIR_KEY, slice_from_string(key));
    proto_append_bytes(&pair, PAIR_VALUE, slice_from_string(text));
    proto_append_message(message, TYPE_ATTRIBUTES, &pair);
}

static void append_number_attribute(buffer *message, const char *key, int32_t number)
{
    char text[16];
    snprintf(text, sizeof text, "%d", number);
    append_attribute(message, key, text);
}

static void append_type(buffer *message, const orc_column_list *columns, size_t index)
{
    const orc_column *column = &columns->items[index];
    const data_type *type = column->field->type;
    proto_append_number(message, TYPE_KIND, column->kind);
    for (size_t child = index + 1; child < column->end; child = columns->items[child].end) {
        proto_append_number(message, TYPE_SUBTYPES, child);
        if (column->kind == ORC_STRUCT)
            proto_append_bytes(message, TYPE_FIELD_NAMES, slice_from_string(columns->items[child].field->name));
    }
    if (type->kind == TYPE_DECIMAL) {
        proto_append_number(message, TYPE_PRECISION, (uint64_t)type->precision);
        proto_append_number(message, TYPE_SCALE, (uint64_t)type->scale);
    }
    if (type->kind == TYPE_FIXED)
        append_number_attribute(message, "iceberg.length", type->length);
    if (mapping_of(type)->attribute)
        append_attribute(message, mapping_of(type)->attribute, mapping_of(type)->value);
    if (column->field->id != FIELD_NO_ID) {
        append_number_attribute(message, "iceberg.id", column->field->id);
        append_attribute(message, "iceberg.required", column->field->required ? "true" : "false");
    }
}

void orc_schema_append(buffer *footer, const orc_column_list *columns)
{
    for (size_t i = 0; i < columns->count; i++) {
        buffer message = {0};
        append_type(&message, columns, i);
        proto_append_message(footer, FOOTER_TYPES, &message);
    }
}
