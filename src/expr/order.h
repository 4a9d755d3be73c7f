/* The order in which predicates compare two values that are neither null nor NaN. Unlike value_compare(), it finds
 * -0.0 and 0.0 equal. */
#ifndef SERAC_EXPR_ORDER_H
#define SERAC_EXPR_ORDER_H

#include "arrow/value.h"

static inline bool layout_is_real(type_layout layout)
{
    return layout == LAYOUT_FLOAT || layout == LAYOUT_DOUBLE;
}

static inline bool layout_is_bytes(type_layout layout)
{
    return layout == LAYOUT_FIXED || layout == LAYOUT_BYTES;
}

static inline int predicate_order(type_layout layout, const value *a, const value *b)
{
    if (layout_is_bytes(layout))
        return slice_compare(a->bytes, b->bytes);
    if (layout_is_real(layout))
        return (a->real > b->real) - (a->real < b->real);
    if (layout == LAYOUT_DECIMAL)
        return (a->decimal > b->decimal) - (a->decimal < b->decimal);
    return (a->integer > b->integer) - (a->integer < b->integer);
}

#endif
