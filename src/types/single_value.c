/* One value as bytes and as JSON. */
#include "types/single_value.h"

#include <math.h>
#include <stdio.h>

#include "arrow/value_text.h"
#include "base/calendar.h"

void single_value_append(buffer *out, const data_type *type, const value *item)
{
    uint8_t decimal[16];
    slice bytes;
    switch (type_kind_layout(type->kind)) {
    case LAYOUT_BITS:
        buffer_append_byte(out, item->integer != 0);
        break;
    case LAYOUT_INT32:
        buffer_append(out, &(int32_t){(int32_t)item->integer}, sizeof(int32_t));
        break;
    case LAYOUT_INT64:
        buffer_append(out, &item->integer, sizeof item->integer);
        break;
    case LAYOUT_FLOAT:
        buffer_append(out, &(float){(float)item->real}, sizeof(float));
        break;
    case LAYOUT_DOUBLE:
        buffer_append(out, &item->real, sizeof item->real);
        break;
    case LAYOUT_DECIMAL:
        bytes = decimal_to_bytes(item->decimal, decimal);
        buffer_append(out, bytes.data, bytes.size);
        break;
    case LAYOUT_FIXED:
    case LAYOUT_BYTES:
        buffer_append(out, item->bytes.data, item->bytes.size);
        break;
    default:
        break;
    }
}

static bool decode_integer(type_kind kind, slice bytes, int64_t *number)
{
    if (bytes.size == sizeof *number) {
        memcpy(number, bytes.data, sizeof *number);
        return kind != TYPE_INT && kind != TYPE_DATE;
    }
    int32_t narrow;
    if (bytes.size != sizeof narrow)
        return false;
    memcpy(&narrow, bytes.data, sizeof narrow);
    *number = narrow;
    if (kind == TYPE_TIMESTAMP || kind == TYPE_TIMESTAMP_NS)
        return !__builtin_mul_overflow(*number, MICROS_PER_DAY * (kind == TYPE_TIMESTAMP ? 1 : 1000), number);
    return kind == TYPE_INT || kind == TYPE_LONG || kind == TYPE_DATE;
}

static bool decode_real(type_kind kind, slice bytes, double *number)
{
    float narrow;
    if (bytes.size == sizeof narrow) {
        memcpy(&narrow, bytes.data, sizeof narrow);
        *number = narrow;
        return true;
    }
    if (kind != TYPE_DOUBLE || bytes.size != sizeof *number)
        return false;
    memcpy(number, bytes.data, sizeof *number);
    return true;
}

bool single_value_decode(const data_type *type, slice bytes, value *item)
{
    item->is_null = false;
    switch (type_kind_layout(type->kind)) {
    case LAYOUT_BITS:
        item->integer = bytes.size == 1 && bytes.data[0];
        return bytes.size == 1;
    case LAYOUT_INT32:
    case LAYOUT_INT64:
        return decode_integer(type->kind, bytes, &item->integer);
    case LAYOUT_FLOAT:
    case LAYOUT_DOUBLE:
        return decode_real(type->kind, bytes, &item->real);
    case LAYOUT_DECIMAL:
        return decimal_from_bytes(bytes, &item->decimal);
    case LAYOUT_FIXED:
    case LAYOUT_BYTES:
        item->bytes = bytes;
        return type->kind != TYPE_UUID || bytes.size == 16;
    default:
        return false;
    }
}

static serac_status mismatch(const data_type *type, serac_error *error)
{
    return fail(error, SERAC_INVALID, "the JSON value is not of type %s", type_text(type).text);
}

static value default_of(const field *member, bool for_write)
{
    const value *item = for_write ? member->write_default : member->initial_default;
    return item ? *item : VALUE_NULL;
}

/* The JSON of item `index` of a nested value; NULL for a field that a struct leaves out. */
static const json_t *item_json(const data_type *type, const json_t *json, size_t index)
{
    if (type->kind == TYPE_LIST)
        return json_array_get(json, index);
    if (type->kind == TYPE_MAP)
        return json_array_get(json_object_get(json, index % 2 ? "values" : "keys"), index / 2);
    char key[16];
    (void)snprintf(key, sizeof key, "%d", type->fields[index].id);
    return json_object_get(json, key);
}

static bool count_items(const data_type *type, const json_t *json, size_t *count)
{
    if (type->kind == TYPE_MAP) {
        const json_t *keys = json_object_get(json, "keys");
        *count = 2 * json_array_size(keys);
        return json_is_array(keys) && json_array_size(json_object_get(json, "values")) == json_array_size(keys);
    }
    *count = type->kind == TYPE_LIST ? json_array_size(json) : type->field_count;
    return type->kind == TYPE_LIST ? json_is_array(json) : json_is_object(json);
}

static serac_status nested_from_json(arena *arena, const data_type *type, const json_t *json, bool for_write,
                                     value *item, serac_error *error)
{
    size_t count;
    if (!count_items(type, json, &count))
        return mismatch(type, error);
    value *items = arena_new(arena, value, count);
    TRY_ALLOC(items, error);
    for (size_t i = 0; i < count; i++) {
        const json_t *member = item_json(type, json, i);
        if (member)
            TRY(single_value_from_json(arena, value_item_type(type, i), member, for_write, &items[i], error));
        else
            items[i] = default_of(&type->fields[i], for_write);
    }
    *item = VALUE_NESTED(items, count);
    return SERAC_OK;
}

serac_status single_value_from_json(arena *arena, const data_type *type, const json_t *json, bool for_write,
                                    value *item, serac_error *error)
{
    type_kind kind = type->kind;
    if (json_is_null(json)) {
        *item = VALUE_NULL;
    } else if (type_is_nested(type)) {
        return nested_from_json(arena, type, json, for_write, item, error);
    } else if (kind == TYPE_BOOLEAN && json_is_boolean(json)) {
        *item = VALUE_INTEGER(json_is_true(json));
    } else if ((kind == TYPE_INT || kind == TYPE_LONG) && json_is_integer(json)) {
        *item = VALUE_INTEGER(json_integer_value(json));
        if (kind == TYPE_INT && item->integer != (int32_t)item->integer)
            return mismatch(type, error);
    } else if ((kind == TYPE_FLOAT || kind == TYPE_DOUBLE) && json_is_number(json)) {
        *item = VALUE_REAL(kind == TYPE_FLOAT ? (float)json_number_value(json) : json_number_value(json));
    } else if (kind >= TYPE_FLOAT && kind <= TYPE_BINARY && json_is_string(json)) {
        size_t length = json_string_length(json);
        const char *text = arena_string(arena, slice_of(json_string_value(json), length));
        TRY_ALLOC(text, error);
        return value_parse(arena, type, slice_of(text, length), item, error);
    } else {
        return mismatch(type, error);
    }
    return SERAC_OK;
}

/* Every `step`th item from `first`. */
static json_t *items_to_json(const data_type *type, const value *item, size_t first, size_t step)
{
    json_t *array = json_array();
    for (size_t i = first; i < item->nested.count; i += step)
        json_push(&array, single_value_to_json(value_item_type(type, i), &item->nested.items[i]));
    return array;
}

static void put_by_id(json_t **object, const field *member, json_t *json)
{
    char key[16];
    (void)snprintf(key, sizeof key, "%d", member->id);
    json_put(object, key, json);
}

static json_t *nested_to_json(const data_type *type, const value *item)
{
    if (type->kind == TYPE_LIST)
        return items_to_json(type, item, 0, 1);
    json_t *json = json_object();
    if (type->kind == TYPE_MAP) {
        json_put(&json, "keys", items_to_json(type, item, 0, 2));
        json_put(&json, "values", items_to_json(type, item, 1, 2));
        return json;
    }
    for (size_t i = 0; i < type->field_count; i++)
        put_by_id(&json, &type->fields[i], single_value_to_json(type->fields[i].type, &item->nested.items[i]));
    return json;
}

json_t *single_value_to_json(const data_type *type, const value *item)
{
    if (item->is_null)
        return json_null();
    if (type_is_nested(type))
        return nested_to_json(type, item);
    if (type->kind == TYPE_BOOLEAN)
        return json_boolean(item->integer);
    if (type->kind == TYPE_INT || type->kind == TYPE_LONG)
        return json_integer(item->integer);
    if (type_is_real(type) && isfinite(item->real))
        return json_real(item->real);
    buffer text = {0};
    value_append_text(&text, type, item);
    const char *string = buffer_string(&text);
    json_t *json = json_stringn(string, text.size);
    buffer_free(&text);
    return json;
}

json_t *default_to_json(const data_type *type, const value *item, bool for_write)
{
    if (item->is_null || type->kind != TYPE_STRUCT)
        return single_value_to_json(type, item);
    json_t *json = json_object();
    for (size_t i = 0; i < type->field_count; i++) {
        const field *member = &type->fields[i];
        value own = default_of(member, for_write);
        if (value_compare(member->type, &item->nested.items[i], &own) != 0)
            put_by_id(&json, member, default_to_json(member->type, &item->nested.items[i], for_write));
    }
    return json;
}
