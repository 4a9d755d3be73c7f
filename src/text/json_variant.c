#include "text/json_variant.h"

#include "arrow/value_text.h"
#include "arrow/variant.h"

/* False for a number with an exponent or too many digits, and for NaN and the infinities. */
static bool read_decimal(slice text, int128 *unscaled, int32_t *scale)
{
    bool negative = text.data[0] == '-';
    *unscaled = 0;
    *scale = 0;
    for (size_t i = negative; i < text.size; i++) {
        if (text.data[i] == '.')
            *scale = (int32_t)(text.size - i - 1);
        else if (text.data[i] < '0' || text.data[i] > '9' || !decimal_fits(*unscaled, DECIMAL_MAX_PRECISION - 1))
            return false;
        else
            *unscaled = *unscaled * 10 + (text.data[i] - '0');
    }
    *unscaled = negative ? -*unscaled : *unscaled;
    return *scale <= DECIMAL_MAX_PRECISION;
}

static serac_status encode_number(variant_builder *builder, slice text, serac_error *error)
{
    int128 unscaled;
    int32_t scale;
    if (!read_decimal(text, &unscaled, &scale)) {
        value real;
        TRY(value_parse(builder->arena, type_of(TYPE_DOUBLE), text, &real, error));
        variant_append_primitive(&builder->out, VARIANT_DOUBLE, 0, real);
    } else if (scale == 0 && unscaled == (int64_t)unscaled) {
        variant_append_value(&builder->out, type_of(TYPE_LONG), VALUE_INTEGER((int64_t)unscaled));
    } else {
        variant_append_value(&builder->out, &(data_type){TYPE_DECIMAL, .scale = scale}, VALUE_DECIMAL(unscaled));
    }
    return SERAC_OK;
}

static serac_status encode_node(variant_builder *builder, const tape_node *node, serac_error *error);

static serac_status encode_container(variant_builder *builder, const tape_node *node, serac_error *error)
{
    bool is_object = node->kind == TAPE_OBJECT;
    size_t start = builder->out.size;
    variant_item *items = arena_new(builder->arena, variant_item, node->count);
    TRY_ALLOC(items, error);
    variant_item *item = items;
    for (const tape_node *member = node + 1; member < tape_after(node); member = tape_after(member), item++) {
        *item = (variant_item){member->key, .offset = builder->out.size - start};
        TRY_ALLOC(!is_object || variant_builder_add_key(builder, item), error);
        TRY(encode_node(builder, member, error));
    }
    return variant_builder_close(builder, start, is_object, items, node->count, error);
}

static serac_status encode_node(variant_builder *builder, const tape_node *node, serac_error *error)
{
    if (node->kind == TAPE_ARRAY || node->kind == TAPE_OBJECT)
        return encode_container(builder, node, error);
    if (node->kind == TAPE_INTEGER || node->kind == TAPE_FRACTION)
        return encode_number(builder, node->text, error);
    variant_primitive_type type = node->kind == TAPE_STRING ? VARIANT_STRING : VARIANT_NULL;
    if (node->kind == TAPE_BOOLEAN)
        type = node->text.data[0] == 't' ? VARIANT_TRUE : VARIANT_FALSE;
    variant_append_primitive(&builder->out, type, 0, VALUE_BYTES(node->text));
    return SERAC_OK;
}

serac_status json_to_variant(arena *arena, const tape_node *node, value *item, serac_error *error)
{
    variant_builder builder = {arena};
    return variant_builder_finish(&builder, encode_node(&builder, node, error), item, error);
}
