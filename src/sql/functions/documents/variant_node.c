#include "sql/functions/documents/variant_node.h"

#include "base/limits.h"
#include "base/text.h"

static serac_status malformed(serac_error *error)
{
    return fail(error, SERAC_CORRUPT, "a variant's bytes are malformed");
}

static void tighten_decimal(data_type *type, int128 *unscaled)
{
    for (; type->scale > 0 && *unscaled % 10 == 0; type->scale--)
        *unscaled /= 10;
    type->precision = MAX(type->scale, 1);
    while (type->precision < DECIMAL_MAX_PRECISION && !decimal_fits(*unscaled, type->precision))
        type->precision++;
}

/* Items that overlap could make a few bytes stand for endless text, so together they must fit their container. */
static bool items_fit(const variant_container *container)
{
    size_t total = 0;
    for (size_t i = 0; i < container->count; i++) {
        slice item;
        if (!variant_container_item(container, i, &(uint32_t){0}, &item) ||
            (total += item.size) > container->items.size)
            return false;
    }
    return true;
}

static serac_status parse_node(variant_node *node, serac_error *error)
{
    if (variant_container_parse(node->encoded, &node->container)) {
        node->type = (data_type){node->container.is_object ? TYPE_STRUCT : TYPE_LIST};
        return node->depth < LIMIT_NESTING && items_fit(&node->container) ? SERAC_OK : malformed(error);
    }
    node->container = (variant_container){0};
    if (!variant_primitive_parse(node->encoded, &node->type, &node->item))
        return malformed(error);
    if (node->type.kind == TYPE_INT)
        node->type.kind = TYPE_LONG;
    if (node->type.kind != TYPE_DECIMAL)
        return SERAC_OK;
    tighten_decimal(&node->type, &node->item.decimal);
    return decimal_fits(node->item.decimal, DECIMAL_MAX_PRECISION) ? SERAC_OK : malformed(error);
}

serac_status variant_root(const value *variant, variant_node *node, serac_error *error)
{
    const value *parts = variant->nested.items;
    *node = (variant_node){.encoded = parts[1].bytes};
    if (parts[0].is_null || parts[1].is_null || !variant_metadata_parse(parts[0].bytes, &node->metadata))
        return malformed(error);
    return parse_node(node, error);
}

static bool locate_child(const variant_node *parent, size_t index, slice *key, slice *encoded)
{
    uint32_t id;
    return variant_container_item(&parent->container, index, &id, encoded) &&
           (!parent->container.is_object || variant_metadata_key(&parent->metadata, id, key));
}

serac_status variant_child(const variant_node *parent, size_t index, variant_node *child, serac_error *error)
{
    variant_node found = {parent->metadata, .depth = parent->depth + 1};
    if (!locate_child(parent, index, &found.key, &found.encoded) || !utf8_is_valid(found.key))
        return malformed(error);
    *child = found;
    return parse_node(child, error);
}

/* Not a binary search, because Java's writers sort keys by UTF-16 and others by UTF-8. */
serac_status variant_descend(variant_node *node, slice key, bool *is_found, serac_error *error)
{
    *is_found = false;
    for (size_t i = 0; node->container.is_object && i < node->container.count; i++) {
        slice name;
        if (!locate_child(node, i, &name, &(slice){0}))
            return malformed(error);
        if ((*is_found = slice_equal(name, key)))
            return variant_child(node, i, node, error);
    }
    return SERAC_OK;
}
