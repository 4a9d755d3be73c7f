#include "table/write/key_filter.h"

#include "arrow/batch_size.h"

#define LONGEST_BOUND 4096
#define MOST_LISTED_KEYS 250000
#define MOST_LISTED_BYTES (16 << 20)

static void widen_range(key_filter *keys, const value *item)
{
    value *lowest = &keys->values.items[0].item;
    value *highest = &keys->values.items[1].item;
    if (value_compare(keys->type, item, lowest) < 0)
        *lowest = *item;
    if (value_compare(keys->type, item, highest) > 0)
        *highest = *item;
}

static void turn_into_range(key_filter *keys)
{
    value second = keys->values.items[1].item;
    keys->values.items[1] = keys->values.items[0];
    widen_range(keys, &second);
    for (size_t i = 2; i < keys->values.count; i++)
        widen_range(keys, &keys->values.items[i].item);
    keys->values.count = 2;
    keys->is_range = true;
}

static bool own_value(key_filter *keys, size_t index)
{
    value borrowed = keys->values.items[index].item;
    return value_copy(keys->arena, keys->type, &borrowed, &keys->values.items[index].item);
}

/* The ends are copied for each batch, so a range is given up at the first long value. */
static bool add_to_range(key_filter *keys, const vector *column)
{
    for (size_t row = 0; !keys->is_unbounded && row < column->length; row++) {
        if (vector_is_null(column, row))
            continue;
        value item = vector_primitive(column, row);
        keys->is_unbounded = column->layout == LAYOUT_BYTES && item.bytes.size > LONGEST_BOUND;
        widen_range(keys, &item);
    }
    return keys->is_unbounded || (own_value(keys, 0) && own_value(keys, 1));
}

bool key_filter_add(key_filter *keys, const vector *column)
{
    keys->has_null |= column->null_count > 0;
    bool is_long = keys->values.count >= MOST_LISTED_KEYS || keys->listed_bytes >= MOST_LISTED_BYTES;
    if (!keys->is_range && is_long && keys->values.count >= 2)
        turn_into_range(keys);
    if (keys->is_range)
        return add_to_range(keys, column);
    keys->listed_bytes += vector_flat_size(column);
    for (size_t row = 0; row < column->length; row++) {
        if (vector_is_null(column, row))
            continue;
        if (!list_push(keys->arena, &keys->values, (literal){keys->type, vector_primitive(column, row)}) ||
            !own_value(keys, keys->values.count - 1))
            return false;
    }
    return true;
}

const expression *key_filter_finish(const key_filter *keys, bool null_matches_null)
{
    arena *arena = keys->arena;
    const literal *values = keys->values.items;
    const expression *filter;
    if (keys->is_unbounded)
        return expression_constant(true);
    if (keys->is_range)
        filter = expression_and(arena, expression_on_id(arena, EXPRESSION_GT_EQ, keys->field_id, &values[0], 1),
                                expression_on_id(arena, EXPRESSION_LT_EQ, keys->field_id, &values[1], 1));
    else
        filter = expression_on_id(arena, EXPRESSION_IN, keys->field_id, values, keys->values.count);
    if (!keys->has_null || !null_matches_null)
        return filter;
    return expression_or(arena, filter, expression_on_id(arena, EXPRESSION_IS_NULL, keys->field_id, NULL, 0));
}
