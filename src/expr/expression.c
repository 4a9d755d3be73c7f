/* Building and inspecting expressions. */
#include "expr/expression.h"

#include <stdlib.h>

#include "base/system.h"
#include "expr/value_set.h"

static const struct {
    expression_kind negation;
    expression_kind mirror;
} kinds[] = {
    [EXPRESSION_TRUE] = {EXPRESSION_FALSE},
    [EXPRESSION_FALSE] = {EXPRESSION_TRUE},
    [EXPRESSION_AND] = {EXPRESSION_OR},
    [EXPRESSION_OR] = {EXPRESSION_AND},
    [EXPRESSION_IS_NULL] = {EXPRESSION_NOT_NULL},
    [EXPRESSION_NOT_NULL] = {EXPRESSION_IS_NULL},
    [EXPRESSION_IS_NAN] = {EXPRESSION_NOT_NAN},
    [EXPRESSION_NOT_NAN] = {EXPRESSION_IS_NAN},
    [EXPRESSION_LT] = {EXPRESSION_GT_EQ, EXPRESSION_GT},
    [EXPRESSION_LT_EQ] = {EXPRESSION_GT, EXPRESSION_GT_EQ},
    [EXPRESSION_GT] = {EXPRESSION_LT_EQ, EXPRESSION_LT},
    [EXPRESSION_GT_EQ] = {EXPRESSION_LT, EXPRESSION_LT_EQ},
    [EXPRESSION_EQ] = {EXPRESSION_NOT_EQ, EXPRESSION_EQ},
    [EXPRESSION_NOT_EQ] = {EXPRESSION_EQ, EXPRESSION_NOT_EQ},
    [EXPRESSION_STARTS_WITH] = {EXPRESSION_NOT_STARTS_WITH},
    [EXPRESSION_NOT_STARTS_WITH] = {EXPRESSION_STARTS_WITH},
    [EXPRESSION_IN] = {EXPRESSION_NOT_IN},
    [EXPRESSION_NOT_IN] = {EXPRESSION_IN},
};

expression_kind expression_kind_negate(expression_kind kind)
{
    return kinds[kind].negation;
}

expression_kind expression_kind_mirror(expression_kind kind)
{
    return kinds[kind].mirror;
}

const expression *expression_constant(bool truth)
{
    static const expression always = {.kind = EXPRESSION_TRUE};
    static const expression never = {.kind = EXPRESSION_FALSE};
    return truth ? &always : &never;
}

static const expression *new_node(arena *arena, expression node)
{
    return arena_copy(arena, &node, sizeof node);
}

const expression *expression_join(arena *arena, expression_kind kind, const expression *const *operands, size_t count)
{
    const expression *neutral = expression_constant(kind == EXPRESSION_AND);
    const expression *last = neutral;
    size_t child_count = 0;
    size_t operand_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!operands[i] || operands[i]->kind == expression_kind_negate(neutral->kind))
            return operands[i];
        if (operands[i]->kind == neutral->kind)
            continue;
        last = operands[i];
        operand_count++;
        child_count += last->kind == kind ? last->child_count : 1;
    }
    if (operand_count <= 1)
        return last;

    const expression **children = arena_new(arena, const expression *, child_count);
    if (!children)
        return NULL;
    size_t filled = 0;
    for (size_t i = 0; i < count; i++) {
        if (operands[i]->kind == kind) {
            for (size_t j = 0; j < operands[i]->child_count; j++)
                children[filled++] = operands[i]->children[j];
        } else if (operands[i]->kind != neutral->kind) {
            children[filled++] = operands[i];
        }
    }
    return new_node(arena, (expression){.kind = kind, .children = children, .child_count = child_count});
}

const expression *expression_and(arena *arena, const expression *left, const expression *right)
{
    return expression_join(arena, EXPRESSION_AND, (const expression *[]){left, right}, 2);
}

const expression *expression_or(arena *arena, const expression *left, const expression *right)
{
    return expression_join(arena, EXPRESSION_OR, (const expression *[]){left, right}, 2);
}

const expression *expression_not(arena *arena, const expression *operand)
{
    if (!operand)
        return NULL;
    if (operand->kind == EXPRESSION_TRUE || operand->kind == EXPRESSION_FALSE)
        return expression_constant(operand->kind == EXPRESSION_FALSE);
    if (operand->kind == EXPRESSION_NOT)
        return operand->children[0];
    const expression **children = arena_new(arena, const expression *, 1);
    if (!children)
        return NULL;
    children[0] = operand;
    return new_node(arena, (expression){.kind = EXPRESSION_NOT, .children = children, .child_count = 1});
}

static const expression *new_unbound(arena *arena, expression node, const literal *literals, size_t count)
{
    node.literals = count ? arena_copy(arena, literals, count * sizeof *literals) : NULL;
    node.value_count = count;
    return count && !node.literals ? NULL : new_node(arena, node);
}

const expression *expression_on_path(arena *arena, expression_kind kind, const char *const *path, size_t path_length,
                                     const literal *literals, size_t count)
{
    expression node = {.kind = kind, .field_id = FIELD_NO_ID, .path_length = path_length};
    node.path = arena_copy(arena, path, path_length * sizeof *path);
    return node.path ? new_unbound(arena, node, literals, count) : NULL;
}

const expression *expression_on_id(arena *arena, expression_kind kind, int32_t field_id, const literal *literals,
                                   size_t count)
{
    return new_unbound(arena, (expression){.kind = kind, .field_id = field_id}, literals, count);
}

static int compare_values(const void *a, const void *b, void *layout)
{
    return predicate_order(*(const type_layout *)layout, a, b);
}

/* Gives how many are left. */
static size_t sort_distinct(type_layout layout, value *values, size_t count)
{
    size_t sorted = 1;
    while (sorted < count && predicate_order(layout, &values[sorted - 1], &values[sorted]) <= 0)
        sorted++;
    if (sorted < count)
        system_sort(values, count, sizeof *values, compare_values, &layout);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (layout_is_real(layout) && values[i].real == 0)
            values[i].real = 0;
        if (kept == 0 || predicate_order(layout, &values[kept - 1], &values[i]) != 0)
            values[kept++] = values[i];
    }
    return kept;
}

const expression *expression_like(arena *arena, const expression *model, expression_kind kind, const value *values,
                                  size_t count)
{
    type_layout layout = type_kind_layout(model->type->kind);
    value *sorted = count ? arena_copy(arena, values, count * sizeof *values) : NULL;
    if (count && !sorted)
        return NULL;
    expression node = *model;
    node.kind = kind;
    node.values = sorted;
    node.value_count = sort_distinct(layout, sorted, count);
    node.set = NULL;
    if (kind != EXPRESSION_IN && kind != EXPRESSION_NOT_IN)
        return new_node(arena, node);

    if (node.value_count == 0 && kind == EXPRESSION_IN)
        return expression_constant(false);
    if (node.value_count == 0)
        node.kind = EXPRESSION_NOT_NULL;
    else if (node.value_count == 1)
        node.kind = kind == EXPRESSION_IN ? EXPRESSION_EQ : EXPRESSION_NOT_EQ;
    else if (!(node.set = value_set_new(arena, layout, sorted, node.value_count)))
        return NULL;
    return new_node(arena, node);
}

bool expression_field_ids(arena *arena, const expression *bound, field_id_list *ids)
{
    if (!bound)
        return true;
    for (size_t i = 0; i < bound->child_count; i++) {
        if (!expression_field_ids(arena, bound->children[i], ids))
            return false;
    }
    if (!expression_is_predicate(bound))
        return true;
    for (size_t i = 0; i < ids->count; i++) {
        if (ids->items[i] == bound->field_id)
            return true;
    }
    return list_push(arena, ids, bound->field_id);
}
