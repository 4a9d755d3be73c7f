/* Schemas and types to and from JSON. */
#include "types/schema_json.h"

#include <strings.h>

#include "base/limits.h"
#include "base/text.h"
#include "types/single_value.h"

#define DEFAULT_CRS "OGC:CRS84"

static const char *const edge_algorithms[] = {"spherical", "vincenty", "thomas", "andoyer", "karney"};

/* The members that describe the element of a list, and the key and the value of a map. */
typedef struct child_members {
    const char *name;
    const char *id;
    const char *required; /* NULL when it always is */
} child_members;

static const child_members list_children[] = {{"element", "element-id", "element-required"}};
static const child_members map_children[] = {{"key", "key-id", NULL}, {"value", "value-id", "value-required"}};

static slice trim(const char *start, const char *end)
{
    while (start < end && *start == ' ')
        start++;
    while (start < end && end[-1] == ' ')
        end--;
    return slice_of(start, (size_t)(end - start));
}

/* Splits "(a, b)" or "[a]" into its parameters; false when `text` is neither that nor empty. */
static bool split_parameters(const char *text, bool has_second, slice *first, slice *second)
{
    *first = *second = slice_of(text, 0);
    if (!*text)
        return true;
    const char *end = text + strlen(text) - 1;
    if (*end != (*text == '(' ? ')' : ']'))
        return false;
    const char *comma = has_second ? strrchr(text, ',') : NULL;
    *first = trim(text + 1, comma ? comma : end);
    if (comma)
        *second = trim(comma + 1, end);
    return first->size > 0;
}

static bool read_bounded(slice text, int64_t least, int64_t most, int32_t *result)
{
    int64_t number;
    if (!text_to_integer(text, &number) || number < least || number > most)
        return false;
    *result = (int32_t)number;
    return true;
}

static bool read_algorithm(slice text, data_type *type)
{
    for (size_t i = 0; i < COUNT_OF(edge_algorithms); i++) {
        if (text_is_word(text, edge_algorithms[i])) {
            type->algorithm = i ? edge_algorithms[i] : NULL;
            return true;
        }
    }
    return text.size == 0;
}

static bool read_parameters(slice first, slice second, data_type *type)
{
    switch (type->kind) {
    case TYPE_DECIMAL:
        return read_bounded(first, 1, DECIMAL_MAX_PRECISION, &type->precision) &&
               read_bounded(second, 0, DECIMAL_MAX_PRECISION, &type->scale);
    case TYPE_FIXED:
        return read_bounded(first, 1, LIMIT_BLOCK_BYTES, &type->length);
    case TYPE_GEOMETRY:
        return true;
    case TYPE_GEOGRAPHY:
        return read_algorithm(second, type);
    default:
        return first.size == 0;
    }
}

serac_status type_parse(arena *arena, const char *text, const data_type **type, serac_error *error)
{
    const char *parameters = text + strcspn(text, "([");
    slice name = trim(text, parameters);
    data_type parsed = {TYPE_UNKNOWN};
    while (parsed.kind <= TYPE_VARIANT && !text_is_word(name, type_kind_name(parsed.kind)))
        parsed.kind++;
    if (parsed.kind > TYPE_VARIANT)
        return fail(error, SERAC_UNSUPPORTED, "the type %s is not one of Iceberg's", text);

    slice first;
    slice second;
    bool has_second = parsed.kind == TYPE_DECIMAL || parsed.kind == TYPE_GEOGRAPHY;
    if (!split_parameters(parameters, has_second, &first, &second) || !read_parameters(first, second, &parsed))
        return fail(error, SERAC_INVALID, "the type %s has wrong parameters", text);
    if (!*parameters) {
        *type = type_of(parsed.kind);
        return SERAC_OK;
    }
    if (parsed.kind >= TYPE_GEOMETRY && !text_is_word(first, DEFAULT_CRS))
        TRY_ALLOC(parsed.crs = arena_string(arena, first), error);
    TRY_ALLOC(*type = arena_copy(arena, &parsed, sizeof parsed), error);
    return SERAC_OK;
}

static serac_status read_type(arena *arena, const json_t *json, size_t depth, const data_type **type,
                              serac_error *error);

static serac_status read_default(arena *arena, const json_t *json, const data_type *type, bool for_write,
                                 const value **result, serac_error *error)
{
    const char *key = for_write ? "write-default" : "initial-default";
    const json_t *member = json_object_get(json, key);
    if (!member || json_is_null(member))
        return SERAC_OK;
    value *item = arena_new(arena, value, 1);
    TRY_ALLOC(*result = item, error);
    return error_prefix(error, single_value_from_json(arena, type, member, for_write, item, error), "%s", key);
}

static serac_status read_field_body(arena *arena, const json_t *json, size_t depth, field *result, serac_error *error)
{
    TRY(json_get_int32(json, "id", JSON_REQUIRED, &result->id, error));
    TRY(json_get_boolean(json, "required", JSON_REQUIRED, &result->required, error));
    TRY(json_get_string(json, "doc", JSON_OPTIONAL, arena, &result->doc, error));
    TRY(read_type(arena, json_object_get(json, "type"), depth + 1, &result->type, error));
    TRY(read_default(arena, json, result->type, false, &result->initial_default, error));
    return read_default(arena, json, result->type, true, &result->write_default, error);
}

static serac_status read_struct(arena *arena, const json_t *json, size_t depth, const data_type **type,
                                serac_error *error)
{
    json_t *members;
    TRY(json_get_array(json, "fields", JSON_REQUIRED, &members, error));
    size_t count = json_array_size(members);
    field *fields = arena_new(arena, field, count);
    TRY_ALLOC(fields, error);
    for (size_t i = 0; i < count; i++) {
        const json_t *member = json_array_get(members, i);
        TRY(json_get_string(member, "name", JSON_REQUIRED, arena, &fields[i].name, error));
        serac_status status = read_field_body(arena, member, depth, &fields[i], error);
        /* Naming every level of a type that is too deep would crowd out the reason. */
        TRY(status == SERAC_LIMIT ? status : error_prefix(error, status, "field %s", fields[i].name));
    }
    TRY_ALLOC(*type = type_nested(arena, TYPE_STRUCT, fields, count), error);
    return SERAC_OK;
}

static serac_status read_collection(arena *arena, const json_t *json, type_kind kind, size_t depth,
                                    const data_type **type, serac_error *error)
{
    const child_members *children = kind == TYPE_LIST ? list_children : map_children;
    size_t count = kind == TYPE_LIST ? COUNT_OF(list_children) : COUNT_OF(map_children);
    field *fields = arena_new(arena, field, count);
    TRY_ALLOC(fields, error);
    for (size_t i = 0; i < count; i++) {
        fields[i] = (field){.name = children[i].name, .required = true};
        TRY(json_get_int32(json, children[i].id, JSON_REQUIRED, &fields[i].id, error));
        if (children[i].required)
            TRY(json_get_boolean(json, children[i].required, JSON_REQUIRED, &fields[i].required, error));
        TRY(read_type(arena, json_object_get(json, children[i].name), depth + 1, &fields[i].type, error));
    }
    TRY_ALLOC(*type = type_nested(arena, kind, fields, count), error);
    return SERAC_OK;
}

static serac_status read_type(arena *arena, const json_t *json, size_t depth, const data_type **type,
                              serac_error *error)
{
    if (depth > LIMIT_NESTING)
        return fail(error, SERAC_LIMIT, "a type is nested more than %d levels deep", LIMIT_NESTING);
    if (json_is_string(json))
        return type_parse(arena, json_string_value(json), type, error);
    if (!json_is_object(json))
        return fail(error, SERAC_CORRUPT, "a type is missing, or is neither a string nor an object");
    const char *name;
    TRY(json_get_string(json, "type", JSON_REQUIRED, NULL, &name, error));
    if (strcmp(name, "struct") == 0)
        return read_struct(arena, json, depth, type, error);
    if (strcmp(name, "list") == 0)
        return read_collection(arena, json, TYPE_LIST, depth, type, error);
    if (strcmp(name, "map") == 0)
        return read_collection(arena, json, TYPE_MAP, depth, type, error);
    return fail(error, SERAC_UNSUPPORTED, "the nested type %s is not one of Iceberg's", name);
}

serac_status type_from_json(arena *arena, const json_t *json, const data_type **type, serac_error *error)
{
    return read_type(arena, json, 0, type, error);
}

serac_status schema_from_json(arena *arena, const json_t *json, const schema **result, serac_error *error)
{
    const data_type *type;
    int32_t id = 0;
    json_t *identifiers = NULL;
    TRY(read_type(arena, json, 0, &type, error));
    TRY(json_get_int32(json, "schema-id", JSON_OPTIONAL, &id, error));
    TRY(json_get_array(json, "identifier-field-ids", JSON_OPTIONAL, &identifiers, error));
    const int32_t *ids;
    TRY(field_ids_from_json(arena, identifiers, &ids, error));
    return schema_new(arena, id, type, ids, json_array_size(identifiers), result, error);
}

serac_status field_ids_from_json(arena *arena, const json_t *array, const int32_t **ids, serac_error *error)
{
    int32_t *numbers = arena_new(arena, int32_t, json_array_size(array));
    TRY_ALLOC(*ids = numbers, error);
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *item = json_array_get(array, i);
        if (!json_is_integer(item) || json_integer_value(item) < 0 || json_integer_value(item) > INT32_MAX)
            return fail(error, SERAC_CORRUPT, "a list of field ids holds something else");
        numbers[i] = (int32_t)json_integer_value(item);
    }
    return SERAC_OK;
}

json_t *field_ids_to_json(const int32_t *ids, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_push(&array, json_integer(ids[i]));
    return array;
}

static json_t *type_to_json(const data_type *type);

static json_t *field_to_json(const field *member)
{
    json_t *json = json_object();
    json_put(&json, "id", json_integer(member->id));
    json_put(&json, "name", json_string(member->name));
    json_put(&json, "required", json_boolean(member->required));
    json_put(&json, "type", type_to_json(member->type));
    if (member->doc)
        json_put(&json, "doc", json_string(member->doc));
    if (member->initial_default && !member->initial_default->is_null)
        json_put(&json, "initial-default", default_to_json(member->type, member->initial_default, false));
    if (member->write_default && !member->write_default->is_null)
        json_put(&json, "write-default", default_to_json(member->type, member->write_default, true));
    return json;
}

static json_t *fields_to_json(const data_type *type)
{
    json_t *fields = json_array();
    for (size_t i = 0; i < type->field_count; i++)
        json_push(&fields, field_to_json(&type->fields[i]));
    return fields;
}

static json_t *type_to_json(const data_type *type)
{
    if (!type_is_nested(type)) {
        buffer text = {0};
        type_append_text(&text, type);
        json_t *json = json_string(buffer_string(&text));
        buffer_free(&text);
        return json;
    }
    json_t *json = json_object();
    json_put(&json, "type", json_string(type_kind_name(type->kind)));
    if (type->kind == TYPE_STRUCT) {
        json_put(&json, "fields", fields_to_json(type));
        return json;
    }
    for (size_t i = 0; i < type->field_count; i++) {
        const child_members *members = type->kind == TYPE_LIST ? &list_children[0] : &map_children[i > 0];
        json_put(&json, members->id, json_integer(type->fields[i].id));
        json_put(&json, members->name, type_to_json(type->fields[i].type));
        if (members->required)
            json_put(&json, members->required, json_boolean(type->fields[i].required));
    }
    return json;
}

json_t *schema_to_json(const schema *schema)
{
    if (schema->json)
        return json_loads(schema->json, 0, NULL);
    json_t *json = json_object();
    json_put(&json, "type", json_string("struct"));
    json_put(&json, "schema-id", json_integer(schema->id));
    if (schema->identifier_count)
        json_put(&json, "identifier-field-ids", field_ids_to_json(schema->identifier_ids, schema->identifier_count));
    json_put(&json, "fields", fields_to_json(schema->type));
    return json;
}

void schema_append_json(buffer *out, const schema *schema)
{
    if (schema->json) {
        buffer_append_string(out, schema->json);
        return;
    }
    json_t *json = schema_to_json(schema);
    json_append(out, json);
    json_decref(json);
}
