#include "table/write/key_filter.h"

#define MOST_LISTED_KEYS 250000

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

bool key_filter_add(key_filter *keys, const vector *column)
{
    keys->has_null |= column->null_count > 0;
    if (!keys->is_range && keys->values.count >= MOST_LISTED_KEYS)
        turn_into_range(keys);
    for (size_t row = 0; row < column->length; row++) {
        if (vector_is_null(column, row))
            continue;
        value item = vector_primitive(column, row);
        if (keys->is_range)
            widen_range(keys, &item);
        else if (!list_push(keys->arena, &keys->values, (literal){keys->type, item}) ||
                 !own_value(keys, keys->values.count - 1))
            return false;
    }
    return !keys->is_range || (own_value(keys, 0) && own_value(keys, 1));
}

const expression *key_filter_finish(const key_filter *keys, bool null_matches_null)
{
    arena *arena = keys->arena;
    const literal *values = keys->values.items;
    const expression *filter;
    if (keys->is_range)
        filter = expression_and(arena, expression_on_id(arena, EXPRESSION_GT_EQ, keys->field_id, &values[0], 1),
                                expression_on_id(arena, EXPRESSION_LT_EQ, keys->field_id, &values[1], 1));
    else
        filter = expression_on_id(arena, EXPRESSION_IN, keys->field_id, values, keys->values.count);
    if (!keys->has_null || !null_matches_null)
        return filter;
    return expression_or(arena, filter, expression_on_id(arena, EXPRESSION_IS_NULL, keys->field_id, NULL, 0));
}
