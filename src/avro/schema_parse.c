/* From the JSON of an Avro schema to its type tree. */
#include "avro/schema.h"

#include "base/hash_map.h"
#include "base/json.h"
#include "base/limits.h"

static const char *const kind_names[] = {
    [AVRO_NULL] = "null",   [AVRO_BOOLEAN] = "boolean", [AVRO_INT] = "int",       [AVRO_LONG] = "long",
    [AVRO_FLOAT] = "float", [AVRO_DOUBLE] = "double",   [AVRO_BYTES] = "bytes",   [AVRO_STRING] = "string",
    [AVRO_FIXED] = "fixed", [AVRO_ENUM] = "enum",       [AVRO_RECORD] = "record", [AVRO_ARRAY] = "array",
    [AVRO_MAP] = "map",     [AVRO_UNION] = "union",
};

static const avro_type map_key_type = {.kind = AVRO_STRING, .logical_type = "", .type_count = 1, .depth = 1};

typedef struct parser {
    arena *arena;
    hash_map named; /* finished types by their names without namespace; an unfinished one cannot be referred to */
    serac_error *error;
} parser;

static serac_status parse_type(parser *in, const json_t *json, const avro_type **type);

const char *avro_kind_name(avro_kind kind)
{
    return kind_names[kind];
}

const avro_type *avro_unwrap_optional(const avro_type *type, int *null_branch)
{
    *null_branch = -1;
    if (type->kind != AVRO_UNION || type->field_count != 2)
        return type;
    for (int branch = 0; branch < 2; branch++) {
        if (type->fields[branch].type->kind == AVRO_NULL) {
            *null_branch = branch;
            return type->fields[1 - branch].type;
        }
    }
    return type;
}

static slice simple_name(const char *name)
{
    const char *dot = strrchr(name, '.');
    return slice_from_string(dot ? dot + 1 : name);
}

static serac_status new_fields(parser *in, avro_type *type, size_t count, avro_field **fields)
{
    TRY_ALLOC(*fields = arena_new(in->arena, avro_field, count), in->error);
    for (size_t i = 0; i < count; i++)
        (*fields)[i] = (avro_field){.id = FIELD_NO_ID, .name = ""};
    type->fields = *fields;
    type->field_count = count;
    return SERAC_OK;
}

static serac_status parse_record(parser *in, const json_t *json, avro_type *type)
{
    json_t *members;
    avro_field *fields;
    TRY(json_get_array(json, "fields", JSON_REQUIRED, &members, in->error));
    TRY(new_fields(in, type, json_array_size(members), &fields));
    for (size_t i = 0; i < type->field_count; i++) {
        const json_t *member = json_array_get(members, i);
        TRY(json_get_string(member, "name", JSON_REQUIRED, in->arena, &fields[i].name, in->error));
        TRY(json_get_int32(member, "field-id", JSON_OPTIONAL, &fields[i].id, in->error));
        TRY(parse_type(in, json_object_get(member, "type"), &fields[i].type));
    }
    return SERAC_OK;
}

static serac_status parse_array(parser *in, const json_t *json, avro_type *type)
{
    avro_field *element;
    TRY(new_fields(in, type, 1, &element));
    element->name = "element";
    TRY(json_get_int32(json, "element-id", JSON_OPTIONAL, &element->id, in->error));
    return parse_type(in, json_object_get(json, "items"), &element->type);
}

static serac_status parse_map(parser *in, const json_t *json, avro_type *type)
{
    avro_field *pair;
    TRY(new_fields(in, type, 2, &pair));
    pair[0].name = "key";
    pair[0].type = &map_key_type;
    pair[1].name = "value";
    TRY(json_get_int32(json, "key-id", JSON_OPTIONAL, &pair[0].id, in->error));
    TRY(json_get_int32(json, "value-id", JSON_OPTIONAL, &pair[1].id, in->error));
    return parse_type(in, json_object_get(json, "values"), &pair[1].type);
}

static serac_status parse_union(parser *in, const json_t *json, avro_type *type)
{
    avro_field *branches;
    TRY(new_fields(in, type, json_array_size(json), &branches));
    for (size_t i = 0; i < type->field_count; i++)
        TRY(parse_type(in, json_array_get(json, i), &branches[i].type));
    return SERAC_OK;
}

static serac_status parse_attributes(parser *in, const json_t *json, avro_type *type)
{
    TRY(json_get_string(json, "logicalType", JSON_OPTIONAL, in->arena, &type->logical_type, in->error));
    TRY(json_get_int32(json, "precision", JSON_OPTIONAL, &type->precision, in->error));
    TRY(json_get_int32(json, "scale", JSON_OPTIONAL, &type->scale, in->error));
    type->adjust_to_utc = json_is_true(json_object_get(json, "adjust-to-utc"));
    switch (type->kind) {
    case AVRO_FIXED:
        TRY(json_get_int32(json, "size", JSON_REQUIRED, &type->size, in->error));
        return type->size < 0 ? fail(in->error, SERAC_CORRUPT, "a fixed type has a negative size") : SERAC_OK;
    case AVRO_ENUM:
        return json_get_strings(json, "symbols", JSON_REQUIRED, in->arena, &type->symbols, in->error);
    case AVRO_RECORD:
        return parse_record(in, json, type);
    case AVRO_ARRAY:
        return parse_array(in, json, type);
    case AVRO_MAP:
        return parse_map(in, json, type);
    default:
        return SERAC_OK;
    }
}

static serac_status measure(parser *in, avro_type *type)
{
    bool is_record = type->kind == AVRO_RECORD;
    bool only_varints = is_record;
    size_t varints = 0;
    type->is_empty = is_record || type->kind == AVRO_NULL || (type->kind == AVRO_FIXED && type->size == 0);
    type->type_count = 1;
    type->depth = 1;
    for (size_t i = 0; i < type->field_count; i++) {
        const avro_type *child = type->fields[i].type;
        type->is_empty &= child->is_empty;
        only_varints &= child->varint_count > 0;
        varints += child->varint_count;
        type->type_count += child->type_count;
        type->depth = MAX(type->depth, child->depth + 1);
    }
    bool is_varint = type->kind == AVRO_INT || type->kind == AVRO_LONG || type->kind == AVRO_ENUM;
    type->varint_count = only_varints ? varints : is_varint;

    if (type->type_count > LIMIT_AVRO_TYPES)
        return fail(in->error, SERAC_LIMIT, "it has more than %d types", LIMIT_AVRO_TYPES);
    /* One level of an Iceberg type takes up to three of Avro's: a union, an array and a record. */
    if (type->depth > (size_t)3 * LIMIT_NESTING)
        return fail(in->error, SERAC_LIMIT, "it nests more than %d levels deep", LIMIT_NESTING);
    return SERAC_OK;
}

static serac_status remember_name(parser *in, const json_t *json, avro_type *type)
{
    const char *name = json_string_value(json_object_get(json, "name"));
    if (!name)
        return SERAC_OK;
    hash_entry *entry = hash_map_insert(&in->named, simple_name(name), NULL);
    TRY_ALLOC(entry, in->error);
    entry->pointer = type;
    return SERAC_OK;
}

static bool find_kind(const char *name, avro_kind last, avro_kind *kind)
{
    for (*kind = AVRO_NULL; *kind <= last; (*kind)++) {
        if (strcmp(name, kind_names[*kind]) == 0)
            return true;
    }
    return false;
}

static serac_status parse_type(parser *in, const json_t *json, const avro_type **type)
{
    while (json_is_object(json) && !json_is_string(json_object_get(json, "type")))
        json = json_object_get(json, "type");
    bool is_object = json_is_object(json);
    const char *name = json_string_value(is_object ? json_object_get(json, "type") : json);
    if (!name && !json_is_array(json))
        return fail(in->error, SERAC_CORRUPT, "a type is missing");

    avro_kind kind = AVRO_UNION;
    if (name && !find_kind(name, is_object ? AVRO_MAP : AVRO_STRING, &kind)) {
        const hash_entry *named = hash_map_find(&in->named, simple_name(name));
        if (!named)
            return fail(in->error, SERAC_CORRUPT, "the type \"%s\" is unknown or recursive", name);
        *type = named->pointer;
        return SERAC_OK;
    }

    avro_type *parsed = arena_new(in->arena, avro_type, 1);
    TRY_ALLOC(parsed, in->error);
    *parsed = (avro_type){.kind = kind, .logical_type = ""};
    *type = parsed;
    if (kind == AVRO_UNION)
        TRY(parse_union(in, json, parsed));
    else if (is_object)
        TRY(parse_attributes(in, json, parsed));
    TRY(measure(in, parsed));
    return is_object ? remember_name(in, json, parsed) : SERAC_OK;
}

serac_status avro_schema_parse(arena *arena, slice text, const avro_type **schema, serac_error *error)
{
    json_t *json;
    TRY(error_prefix(error, json_parse(text, &json, error), "Avro schema"));
    parser in = {.arena = arena, .error = error};
    serac_status status = parse_type(&in, json, schema);
    hash_map_free(&in.named);
    json_decref(json);
    return error_prefix(error, status, "Avro schema");
}
