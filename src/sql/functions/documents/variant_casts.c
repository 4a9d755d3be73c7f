#include "sql/functions/documents/variant.h"

#include "arrow/value_text.h"
#include "base/base64.h"
#include "sql/functions/documents/json_text.h"
#include "sql/functions/documents/variant_node.h"
#include "sql/functions/text/characters.h"
#include "sql/functions/time/temporal.h"

static bool is_held(const data_type *type, bool with_objects)
{
    if (type->kind == TYPE_UNKNOWN || sql_type_is_interval(type))
        return false;
    if (type->kind == TYPE_STRUCT || type->kind == TYPE_MAP) {
        if (!with_objects || (type->kind == TYPE_MAP && type->fields[0].type->kind != TYPE_STRING))
            return false;
    }
    for (size_t i = 0; i < type->field_count; i++) {
        if (!is_held(type->fields[i].type, with_objects))
            return false;
    }
    return true;
}

bool sql_variant_casts_to(const data_type *type)
{
    return is_held(type, true);
}

bool sql_variant_casts_from(const data_type *type)
{
    return is_held(type, false);
}

bool sql_holds_variant(const data_type *type)
{
    for (size_t i = 0; i < type->field_count; i++) {
        if (sql_holds_variant(type->fields[i].type))
            return true;
    }
    return type->kind == TYPE_VARIANT;
}

/* ---- To a variant. */

static serac_status start_item(variant_builder *builder, size_t start, bool is_object, variant_item *item,
                               serac_error *error)
{
    item->offset = builder->out.size - start;
    TRY_ALLOC(!is_object || variant_builder_add_key(builder, item), error);
    return SERAC_OK;
}

/* Keys get new ids, so that the copy has only those that it needs. */
static serac_status copy_node(variant_builder *builder, const variant_node *node, serac_error *error)
{
    if (!type_is_nested(&node->type)) {
        append_slice(&builder->out, node->encoded);
        return SERAC_OK;
    }
    size_t start = builder->out.size;
    variant_item *items = arena_new(builder->arena, variant_item, node->container.count);
    TRY_ALLOC(items, error);
    for (size_t i = 0; i < node->container.count; i++) {
        variant_node child;
        TRY(variant_child(node, i, &child, error));
        items[i].key = child.key;
        TRY(start_item(builder, start, node->container.is_object, &items[i], error));
        TRY(copy_node(builder, &child, error));
    }
    return variant_builder_close(builder, start, node->container.is_object, items, node->container.count, error);
}

static serac_status encode(variant_builder *builder, const data_type *type, const value *item, serac_error *error)
{
    if (item->is_null || type->kind < TYPE_VARIANT) {
        variant_append_value(&builder->out, type, *item);
        return SERAC_OK;
    }
    if (type->kind == TYPE_VARIANT) {
        variant_node node;
        TRY(variant_root(item, &node, error));
        return copy_node(builder, &node, error);
    }
    size_t start = builder->out.size;
    size_t count = item->nested.count / (type->kind == TYPE_MAP ? 2 : 1);
    variant_item *items = arena_new(builder->arena, variant_item, count);
    TRY_ALLOC(items, error);
    for (size_t i = 0; i < count; i++) {
        size_t position = type->kind == TYPE_MAP ? 2 * i + 1 : i;
        if (type->kind != TYPE_LIST)
            items[i].key =
                type->kind == TYPE_MAP ? item->nested.items[2 * i].bytes : slice_from_string(type->fields[i].name);
        TRY(start_item(builder, start, type->kind != TYPE_LIST, &items[i], error));
        TRY(encode(builder, value_item_type(type, position), &item->nested.items[position], error));
    }
    return variant_builder_close(builder, start, type->kind != TYPE_LIST, items, count, error);
}

serac_status sql_cast_to_variant(arena *arena, const data_type *from, value item, value *result, serac_error *error)
{
    variant_builder builder = {arena};
    return variant_builder_finish(&builder, encode(&builder, from, &item, error), result, error);
}

/* ---- As JSON. */

static void append_zone_offset(buffer *out, const sql_environment *environment, const variant_node *node)
{
    int64_t micros = floor_divide(node->item.integer, type_is_nano_timestamp(&node->type) ? 1000 : 1);
    value local = VALUE_INTEGER(micros);
    sql_temporal_cast_value(environment, NULL, type_of(TYPE_TIMESTAMPTZ), type_of(TYPE_TIMESTAMP), local, &local, NULL);
    int64_t minutes = (local.integer - micros) / (60 * MICROS_PER_SECOND);
    int size = (int)(minutes < 0 ? -minutes : minutes);
    buffer_printf(out, "%c%02d:%02d", minutes < 0 ? '-' : '+', size / 60, size % 60);
}

static void append_primitive(buffer *out, const sql_environment *environment, const variant_node *node)
{
    const data_type *type = &node->type;
    if (type->kind == TYPE_STRING) {
        json_text_append_string(out, node->item.bytes, false);
    } else if (type_is_real(type)) {
        json_text_append_real(out, node->item.real, type->kind == TYPE_FLOAT);
    } else if (type->kind <= TYPE_DECIMAL) {
        value_append_text(out, type, &node->item);
    } else {
        buffer_append_byte(out, '"');
        if (type->kind == TYPE_BINARY)
            base64_append(out, node->item.bytes);
        else
            sql_append_as_string(out, environment, type, &node->item);
        if (type_has_zone(type))
            append_zone_offset(out, environment, node);
        buffer_append_byte(out, '"');
    }
}

static serac_status append_node(buffer *out, const sql_environment *environment, const variant_node *node,
                                serac_error *error)
{
    if (!type_is_nested(&node->type)) {
        append_primitive(out, environment, node);
        return SERAC_OK;
    }
    buffer_append_byte(out, node->container.is_object ? '{' : '[');
    for (size_t i = 0; i < node->container.count; i++) {
        variant_node child;
        TRY(variant_child(node, i, &child, error));
        buffer_append(out, ",", i > 0);
        if (node->container.is_object) {
            json_text_append_string(out, child.key, false);
            buffer_append_byte(out, ':');
        }
        TRY(append_node(out, environment, &child, error));
    }
    buffer_append_byte(out, node->container.is_object ? '}' : ']');
    return SERAC_OK;
}

serac_status sql_write_variant(buffer *out, const sql_environment *environment, const value *item, serac_error *error)
{
    variant_node node;
    TRY(variant_root(item, &node, error));
    return append_node(out, environment, &node, error);
}

void sql_append_variant(buffer *out, const sql_environment *environment, const value *item)
{
    if (sql_write_variant(out, environment, item, NULL) != SERAC_OK)
        buffer_append_string(out, "<malformed variant>");
}

/* ---- From a variant. */

static serac_status fail_to_convert(const sql_environment *environment, const data_type *to, const variant_node *node,
                                    serac_error *error)
{
    buffer text = {0};
    append_node(&text, environment, node, NULL);
    short_text shown = short_text_finish(&text);
    return fail(error, SERAC_INVALID,
                "cannot cast the variant %s to %s; try_variant_get and try_cast give NULL instead", shown.text,
                sql_type_text(to).text);
}

static serac_status convert_to_json(const sql_environment *environment, arena *arena, const variant_node *node,
                                    value *result, serac_error *error)
{
    buffer text = {0};
    serac_status status = append_node(&text, environment, node, error);
    size_t size = text.size;
    const char *json = buffer_finish(&text, arena);
    TRY(status);
    TRY_ALLOC(json, error);
    *result = VALUE_BYTES(slice_of(json, size));
    return SERAC_OK;
}

static serac_status convert_container(const sql_environment *environment, arena *arena, const data_type *to, bool tries,
                                      const variant_node *node, value *result, serac_error *error)
{
    size_t width = to->kind == TYPE_MAP ? 2 : 1;
    size_t count = to->kind == TYPE_STRUCT ? to->field_count : node->container.count;
    value *items = arena_new(arena, value, width * count);
    TRY_ALLOC(items, error);
    for (size_t i = 0; i < count; i++) {
        size_t position = width * (i + 1) - 1;
        variant_node child = *node;
        bool is_found = true;
        if (to->kind == TYPE_STRUCT)
            TRY(variant_descend(&child, slice_from_string(to->fields[i].name), &is_found, error));
        else
            TRY(variant_child(node, i, &child, error));
        items[width * i] = VALUE_BYTES(child.key);
        items[position] = VALUE_NULL;
        if (is_found)
            TRY(variant_convert(environment, arena, value_item_type(to, position), tries, &child, &items[position],
                                error));
    }
    *result = VALUE_NESTED(items, width * count);
    return SERAC_OK;
}

/* A cast from a number to a timestamp saturates, but here a number that is too large fails. */
static bool overflows_timestamp(const variant_node *node)
{
    int128 seconds = node->type.kind == TYPE_LONG ? node->item.integer : 0;
    if (node->type.kind == TYPE_DECIMAL)
        seconds = node->item.decimal / decimal_power_of_ten(node->type.scale);
    return seconds > INT64_MAX / MICROS_PER_SECOND || seconds < INT64_MIN / MICROS_PER_SECOND;
}

serac_status variant_convert(const sql_environment *environment, arena *arena, const data_type *to, bool tries,
                             const variant_node *node, value *result, serac_error *error)
{
    const data_type *from = &node->type;
    *result = VALUE_NULL;
    if (to->kind == TYPE_VARIANT) {
        variant_builder builder = {arena};
        return variant_builder_finish(&builder, copy_node(&builder, node, error), result, error);
    }
    if (from->kind == TYPE_UNKNOWN)
        return SERAC_OK;
    if (type_is_nested(from) && to->kind == TYPE_STRING)
        return convert_to_json(environment, arena, node, result, error);
    if (type_is_nested(from) && type_is_nested(to) && (from->kind == TYPE_LIST) == (to->kind == TYPE_LIST))
        return convert_container(environment, arena, to, tries, node, result, error);
    if (!type_is_nested(from) && !type_is_nested(to) && sql_can_cast(from, to, CAST_EXPLICIT) &&
        !(type_is_timestamp(to) && overflows_timestamp(node)))
        TRY(sql_try_cast_value(environment, arena, from, to, node->item, result, error));
    return result->is_null && !tries ? fail_to_convert(environment, to, node, error) : SERAC_OK;
}

serac_status sql_cast_from_variant(const sql_environment *environment, arena *arena, const data_type *to, bool tries,
                                   value item, value *result, serac_error *error)
{
    variant_node node;
    TRY(variant_root(&item, &node, error));
    return variant_convert(environment, arena, to, tries, &node, result, error);
}
