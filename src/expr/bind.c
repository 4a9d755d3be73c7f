/* Binding. NOT travels down as a flag, so that a predicate which is null for every row becomes FALSE under either
 * sign. */
#include "base/limits.h"
#include "expr/literal.h"
#include "expr/order.h"
#include "types/schema.h"

typedef struct binder {
    arena *arena;
    arena scratch;
    const schema *schema;
} binder;

static serac_status find_column(binder *state, const expression *predicate, const schema_column **column,
                                serac_error *error)
{
    if (predicate->field_id != FIELD_NO_ID) {
        *column = schema_find_id(state->schema, predicate->field_id);
        if (!*column)
            return fail(error, SERAC_INVALID, "the filter tests field %" PRId32 ", which is not a column",
                        predicate->field_id);
        return SERAC_OK;
    }
    const char *path = "";
    for (size_t i = 0; i < predicate->path_length; i++)
        TRY_ALLOC(path = arena_printf(&state->scratch, "%s%s%s", path, i ? "." : "", predicate->path[i]), error);
    return schema_resolve(state->schema, path, column, error);
}

static serac_status check_predicate(expression_kind kind, size_t value_count, const schema_column *column,
                                    serac_error *error)
{
    type_kind type = column->field->type->kind;
    if (column->repeated)
        return fail(error, SERAC_INVALID, "it lies inside a list or a map");
    if (kind < EXPRESSION_IN && value_count != (kind >= EXPRESSION_LT))
        return fail(error, SERAC_INVALID, "the test has %zu literals", value_count);
    if ((kind == EXPRESSION_IS_NAN || kind == EXPRESSION_NOT_NAN) && type != TYPE_FLOAT && type != TYPE_DOUBLE)
        return fail(error, SERAC_INVALID, "only a float or a double can be NaN");
    if ((kind == EXPRESSION_STARTS_WITH || kind == EXPRESSION_NOT_STARTS_WITH) && type != TYPE_STRING)
        return fail(error, SERAC_INVALID, "only a string can be tested for a prefix");
    return SERAC_OK;
}

/* What a comparison becomes when its literal is not a value of the type. NOT_NULL stands for "every value". */
static const expression_kind inexact_comparisons[][EXPRESSION_NOT_EQ - EXPRESSION_LT + 1] = {
    /* <, <=, >, >=, =, != */
    [LITERAL_BETWEEN] = {EXPRESSION_LT_EQ, EXPRESSION_LT_EQ, EXPRESSION_GT, EXPRESSION_GT, EXPRESSION_FALSE,
                         EXPRESSION_NOT_NULL},
    [LITERAL_BELOW_ALL] = {EXPRESSION_FALSE, EXPRESSION_FALSE, EXPRESSION_NOT_NULL, EXPRESSION_NOT_NULL,
                           EXPRESSION_FALSE, EXPRESSION_NOT_NULL},
    [LITERAL_ABOVE_ALL] = {EXPRESSION_NOT_NULL, EXPRESSION_NOT_NULL, EXPRESSION_FALSE, EXPRESSION_FALSE,
                           EXPRESSION_FALSE, EXPRESSION_NOT_NULL},
    [LITERAL_NAN] = {EXPRESSION_NOT_NAN, EXPRESSION_NOT_NULL, EXPRESSION_FALSE, EXPRESSION_IS_NAN, EXPRESSION_IS_NAN,
                     EXPRESSION_NOT_NAN},
};

static const expression *bind_comparison(arena *arena, const expression *model, expression_kind kind,
                                         placed_literal placed)
{
    if (placed.place == LITERAL_NULL)
        kind = EXPRESSION_FALSE;
    else if (placed.place != LITERAL_EXACT)
        kind = inexact_comparisons[placed.place][kind - EXPRESSION_LT];
    if (kind == EXPRESSION_FALSE)
        return expression_constant(false);
    return expression_like(arena, model, kind, &placed.floor, kind >= EXPRESSION_LT);
}

static literal literal_at(const expression *predicate, size_t index)
{
    return predicate->type ? (literal){predicate->type, predicate->values[index]} : predicate->literals[index];
}

static serac_status bind_list(binder *state, const expression *predicate, const expression *model, expression_kind kind,
                              const expression **bound, serac_error *error)
{
    value *values;
    TRY_ALLOC(values = arena_new(&state->scratch, value, predicate->value_count), error);
    size_t count = 0;
    bool has_null = false;
    bool has_nan = false;
    for (size_t i = 0; i < predicate->value_count; i++) {
        placed_literal placed;
        TRY(literal_convert(state->arena, literal_at(predicate, i), model->type, &placed, error));
        has_null |= placed.place == LITERAL_NULL;
        has_nan |= placed.place == LITERAL_NAN;
        if (placed.place == LITERAL_EXACT)
            values[count++] = placed.floor;
    }
    arena *arena = state->arena;
    bool negated = kind == EXPRESSION_NOT_IN;
    *bound = negated && has_null ? expression_constant(false) : expression_like(arena, model, kind, values, count);
    if (has_nan && negated)
        *bound = expression_and(arena, *bound, expression_like(arena, model, EXPRESSION_NOT_NAN, NULL, 0));
    else if (has_nan)
        *bound = expression_or(arena, *bound, expression_like(arena, model, EXPRESSION_IS_NAN, NULL, 0));
    return SERAC_OK;
}

static serac_status bind_predicate(binder *state, const expression *predicate, expression_kind kind,
                                   const schema_column *column, const expression **bound, serac_error *error)
{
    TRY(check_predicate(kind, predicate->value_count, column, error));
    const char **path;
    TRY_ALLOC(path = arena_new(state->arena, const char *, 1), error);
    TRY_ALLOC(path[0] = arena_strdup(state->arena, column->path), error);
    expression model = {.field_id = column->field->id, .path = path, .path_length = 1};
    TRY_ALLOC(model.type = type_copy(state->arena, column->field->type), error);

    if (kind >= EXPRESSION_IN)
        return bind_list(state, predicate, &model, kind, bound, error);
    placed_literal placed = {LITERAL_EXACT};
    if (predicate->value_count)
        TRY(literal_convert(state->arena, literal_at(predicate, 0), model.type, &placed, error));
    *bound = bind_comparison(state->arena, &model, kind, placed);
    return SERAC_OK;
}

static serac_status bind_node(binder *state, const expression *node, bool negated, size_t depth,
                              const expression **bound, serac_error *error)
{
    if (depth > LIMIT_NESTING)
        return fail(error, SERAC_LIMIT, "the filter is nested more than %d deep", LIMIT_NESTING);
    if (node->kind == EXPRESSION_NOT)
        return bind_node(state, node->children[0], !negated, depth + 1, bound, error);
    expression_kind kind = negated ? expression_kind_negate(node->kind) : node->kind;
    if (expression_is_predicate(node)) {
        const schema_column *column;
        TRY(find_column(state, node, &column, error));
        TRY(error_prefix(error, bind_predicate(state, node, kind, column, bound, error), "cannot filter on %s",
                         column->path));
    } else if (kind == EXPRESSION_TRUE || kind == EXPRESSION_FALSE) {
        *bound = expression_constant(kind == EXPRESSION_TRUE);
    } else {
        const expression **children;
        TRY_ALLOC(children = arena_new(&state->scratch, const expression *, node->child_count), error);
        for (size_t i = 0; i < node->child_count; i++)
            TRY(bind_node(state, node->children[i], negated, depth + 1, &children[i], error));
        *bound = expression_join(state->arena, kind, children, node->child_count);
    }
    TRY_ALLOC(*bound, error);
    return SERAC_OK;
}

serac_status expression_bind(arena *arena, const expression *filter, const data_type *row_type,
                             const expression **bound, serac_error *error)
{
    if (expression_is_true(filter)) {
        *bound = expression_constant(true);
        return SERAC_OK;
    }
    binder state = {arena};
    serac_status status = schema_new(&state.scratch, 0, row_type, NULL, 0, &state.schema, error);
    if (status == SERAC_OK)
        status = bind_node(&state, filter, false, 0, bound, error);
    arena_free(&state.scratch);
    return status;
}
