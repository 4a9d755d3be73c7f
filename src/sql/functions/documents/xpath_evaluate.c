/* Evaluates XPath's steps and predicates. Nodes lie in document order, so each axis is a part of one range of them. */
#include <stdlib.h>

#include "base/text.h"
#include "sql/functions/documents/xpath.h"

/* Predicates within predicates multiply the work. Every step takes memory, so this bounds the time too. */
#define MOST_BYTES (1 << 30)

static serac_status evaluate(const xpath_context *context, const xpath_expr *expr, xpath_value *result,
                             serac_error *error);

static serac_status evaluate_as(const xpath_context *context, const xpath_expr *expr, xpath_type type,
                                xpath_value *result, serac_error *error)
{
    TRY(evaluate(context, expr, result, error));
    return xpath_convert(context->arena, result, type, error);
}

static bool passes_test(const xpath_expr *step, const xml_part *node)
{
    const char *colon = step->counts_prefix ? NULL : strchr(node->name, ':');
    return (step->kinds >> node->kind & 1) && (!step->text || text_equal(step->text, colon ? colon + 1 : node->name));
}

static serac_status consider(arena *arena, const xpath_expr *step, const xml_part *node, xpath_nodes *found,
                             serac_error *error)
{
    TRY_ALLOC(!passes_test(step, node) || list_push(arena, found, node), error);
    return SERAC_OK;
}

static serac_status walk_up(arena *arena, const xpath_expr *step, const xml_part *node, xpath_nodes *found,
                            serac_error *error)
{
    if (step->axis == AXIS_SELF || step->axis == AXIS_ANCESTOR_OR_SELF)
        TRY(consider(arena, step, node, found, error));
    for (bool goes_on = step->axis != AXIS_SELF; goes_on && node->up; goes_on = step->axis != AXIS_PARENT) {
        node -= node->up;
        TRY(consider(arena, step, node, found, error));
    }
    return SERAC_OK;
}

/* Gives the nodes of an axis from the nearest on. */
static serac_status walk_axis(const xpath_context *context, const xpath_expr *step, const xml_part *node,
                              xpath_nodes *found, serac_error *error)
{
    xpath_axis axis = step->axis;
    if (axis <= AXIS_ANCESTOR_OR_SELF || axis >= AXIS_PARENT)
        return walk_up(context->arena, step, node, found, error);
    bool is_sibling = axis == AXIS_PRECEDING_SIBLING || axis == AXIS_FOLLOWING_SIBLING;
    const xml_part *around = is_sibling ? node - node->up : context->document;
    if (is_sibling && node->kind == XML_ATTRIBUTE)
        return SERAC_OK;
    if (axis <= AXIS_PRECEDING_SIBLING) {
        for (const xml_part *other = node; other > around; other--) {
            if (other + other->span <= node && other->kind != XML_ATTRIBUTE &&
                (!is_sibling || other - other->up == around))
                TRY(consider(context->arena, step, other, found, error));
        }
        return SERAC_OK;
    }
    if (axis == AXIS_DESCENDANT_OR_SELF)
        TRY(consider(context->arena, step, node, found, error));
    bool follows = axis >= AXIS_FOLLOWING;
    const xml_part *end = follows ? around + around->span : node + node->span;
    for (const xml_part *other = node + (follows ? node->span : 1); other < end;
         other += is_sibling || axis <= AXIS_CHILD ? other->span : 1) {
        if ((other->kind == XML_ATTRIBUTE) == (axis == AXIS_ATTRIBUTE))
            TRY(consider(context->arena, step, other, found, error));
    }
    return SERAC_OK;
}

static serac_status apply_predicates(const xpath_context *outer, const xpath_expr *expr, xpath_nodes *nodes,
                                     serac_error *error)
{
    for (size_t i = 1; i < expr->operands.count; i++) {
        xpath_context context = {outer->arena, outer->document, .size = nodes->count};
        nodes->count = 0;
        for (context.position = 1; context.position <= context.size; context.position++) {
            xpath_value test;
            context.node = nodes->items[context.position - 1];
            TRY(evaluate(&context, expr->operands.items[i], &test, error));
            if (test.type == XPATH_REAL)
                test.number = test.number == (double)context.position;
            TRY(xpath_convert(context.arena, &test, XPATH_TRUTH, error));
            if (test.number != 0)
                nodes->items[nodes->count++] = context.node;
        }
    }
    return SERAC_OK;
}

static int compare_places(const void *a, const void *b)
{
    const xml_part *left = *(const xml_part *const *)a;
    const xml_part *right = *(const xml_part *const *)b;
    return (left > right) - (left < right);
}

static void put_in_order(xpath_nodes *nodes)
{
    size_t count = nodes->count;
    if (count)
        qsort(nodes->items, count, sizeof(void *), compare_places);
    nodes->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (nodes->count == 0 || nodes->items[i] != nodes->items[nodes->count - 1])
            nodes->items[nodes->count++] = nodes->items[i];
    }
}

/* A set never holds many more than the document's nodes, however often each is reached. */
static serac_status add_nodes(const xpath_context *context, xpath_nodes *nodes, const xpath_nodes *more,
                              serac_error *error)
{
    if (nodes->count > 2 * (size_t)context->document->span)
        put_in_order(nodes);
    for (size_t i = 0; i < more->count; i++)
        TRY_ALLOC(list_push(context->arena, nodes, more->items[i]), error);
    return SERAC_OK;
}

static serac_status evaluate_step(const xpath_context *context, const xpath_expr *step, xpath_value *result,
                                  serac_error *error)
{
    xpath_value from;
    xpath_nodes found = {0};
    TRY(evaluate_as(context, step->operands.items[0], XPATH_NODES, &from, error));
    for (size_t i = 0; i < from.nodes.count; i++) {
        found.count = 0;
        TRY(walk_axis(context, step, from.nodes.items[i], &found, error));
        TRY(apply_predicates(context, step, &found, error));
        TRY(add_nodes(context, &result->nodes, &found, error));
    }
    put_in_order(&result->nodes);
    return SERAC_OK;
}

static serac_status evaluate_call(const xpath_context *context, const xpath_expr *call, xpath_value *result,
                                  serac_error *error)
{
    const xpath_expr *const *operands = call->operands.items;
    size_t count = call->operands.count;
    bool is_or = text_equal(call->text, "or");
    if (count == 2 && (is_or || text_equal(call->text, "and"))) {
        TRY(evaluate_as(context, operands[0], XPATH_TRUTH, result, error));
        return (result->number != 0) == is_or ? SERAC_OK
                                              : evaluate_as(context, operands[1], XPATH_TRUTH, result, error);
    }
    xpath_value *args = arena_new(context->arena, xpath_value, count + 1);
    TRY_ALLOC(args, error);
    for (size_t i = 0; i < count; i++)
        TRY(evaluate(context, operands[i], &args[i], error));
    if (!text_equal(call->text, "|"))
        return xpath_call(context, call->text, args, count, result, error);
    for (size_t i = 0; i < count; i++) {
        TRY(xpath_convert(context->arena, &args[i], XPATH_NODES, error));
        TRY(add_nodes(context, &result->nodes, &args[i].nodes, error));
    }
    put_in_order(&result->nodes);
    return SERAC_OK;
}

static serac_status evaluate(const xpath_context *context, const xpath_expr *expr, xpath_value *result,
                             serac_error *error)
{
    *result = (xpath_value){XPATH_NODES};
    if (context->arena->size > MOST_BYTES)
        return fail(error, SERAC_LIMIT, "the XPath needs more than 1 GB for one document");
    switch (expr->operation) {
    case XPATH_NUMBER:
        *result = (xpath_value){XPATH_REAL, .number = expr->number};
        return SERAC_OK;
    case XPATH_STRING:
        *result = (xpath_value){XPATH_TEXT, .text = slice_from_string(expr->text)};
        return SERAC_OK;
    case XPATH_STEP:
        return evaluate_step(context, expr, result, error);
    case XPATH_FILTER:
        TRY(evaluate_as(context, expr->operands.items[0], XPATH_NODES, result, error));
        return apply_predicates(context, expr, &result->nodes, error);
    case XPATH_CALL:
        return evaluate_call(context, expr, result, error);
    default:
        TRY_ALLOC(list_push(context->arena, &result->nodes,
                            expr->operation == XPATH_ROOT ? context->document : context->node),
                  error);
        return SERAC_OK;
    }
}

serac_status xpath_evaluate(arena *arena, const xpath_expr *path, const xml_part *document, xpath_type type,
                            xpath_value *result, serac_error *error)
{
    return evaluate_as(&(xpath_context){arena, document, document, 1, 1}, path, type, result, error);
}
