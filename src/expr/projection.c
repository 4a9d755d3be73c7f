/* Only the inclusive projection of a predicate is worked out. Its strict projection follows: every row of a partition
 * matches when the partition is not null and no row of it can match the negation. */
#include "expr/projection.h"

#include <stdlib.h>

#include "base/calendar.h"
#include "base/text.h"
#include "expr/order.h"
#include "types/partition_spec.h"

/* One predicate on its way through one partition field. */
typedef struct projector {
    arena *arena;
    const expression *predicate;
    transform function;
    expression model; /* names the partition field */
} projector;

static value lowest_integer(const data_type *type)
{
    return VALUE_INTEGER(type_kind_layout(type->kind) == LAYOUT_INT32 ? INT32_MIN : INT64_MIN);
}

/* The next value up or down, where the type has one. */
static value step_value(const data_type *type, value item, int direction)
{
    type_layout layout = type_kind_layout(type->kind);
    int64_t lowest = lowest_integer(type).integer;
    if (layout == LAYOUT_DECIMAL)
        item.decimal += direction;
    else if (!layout_is_bytes(layout) && item.integer != (direction < 0 ? lowest : -(lowest + 1)))
        item.integer += direction;
    return item;
}

/* Java up to 0.10 put a time before 1970 one partition too high. */
static bool may_be_stored_one_higher(const projector *state, value result)
{
    transform_kind kind = state->function.kind;
    bool unchanged = kind == TRANSFORM_DAY && state->predicate->type->kind == TYPE_DATE;
    return kind >= TRANSFORM_YEAR && kind <= TRANSFORM_HOUR && !unchanged && result.integer < 0;
}

/* Whether the transform's result wraps around, as it does at the far ends of some types. */
static bool wraps(const projector *state, value item)
{
    const data_type *type = state->predicate->type;
    if (state->function.kind == TRANSFORM_TRUNCATE && (type->kind == TYPE_INT || type->kind == TYPE_LONG))
        return transform_value(state->function, type, item).integer > item.integer;
    if (state->function.kind != TRANSFORM_HOUR || type_is_nano_timestamp(type))
        return false;
    int64_t hours = floor_divide(item.integer, MICROS_PER_HOUR);
    return hours != (int32_t)hours;
}

static const expression *include_range(const projector *state, expression_kind kind)
{
    const data_type *type = state->predicate->type;
    value limit = state->predicate->values[0];
    if (kind == EXPRESSION_LT || kind == EXPRESSION_GT)
        limit = step_value(type, limit, kind == EXPRESSION_LT ? -1 : 1);
    if (!transform_preserves_order(state->function) || wraps(state, limit))
        return expression_constant(true);
    value result = transform_value(state->function, type, limit);
    if (kind == EXPRESSION_GT || kind == EXPRESSION_GT_EQ)
        return expression_like(state->arena, &state->model, EXPRESSION_GT_EQ, &result, 1);

    if (may_be_stored_one_higher(state, result))
        result.integer++;
    const expression *below = expression_like(state->arena, &state->model, EXPRESSION_LT_EQ, &result, 1);
    if (state->function.kind != TRANSFORM_TRUNCATE || !wraps(state, lowest_integer(type)))
        return below;
    value wrapped = transform_value(state->function, type, lowest_integer(type));
    return expression_or(state->arena, below, expression_like(state->arena, &state->model, EXPRESSION_EQ, &wrapped, 1));
}

static const expression *include_values(const projector *state)
{
    const expression *predicate = state->predicate;
    value *results = arena_new(state->arena, value, 2 * predicate->value_count);
    if (!results)
        return NULL;
    size_t count = 0;
    for (size_t i = 0; i < predicate->value_count; i++) {
        value result = transform_value(state->function, predicate->type, predicate->values[i]);
        results[count++] = result;
        if (may_be_stored_one_higher(state, result))
            results[count++] = VALUE_INTEGER(result.integer + 1);
    }
    return expression_like(state->arena, &state->model, EXPRESSION_IN, results, count);
}

static const expression *include_prefix(const projector *state, expression_kind kind)
{
    const value *prefix = state->predicate->values;
    if (state->function.kind != TRANSFORM_TRUNCATE || !utf8_is_valid(prefix->bytes))
        return expression_constant(true);
    value cut = transform_value(state->function, state->predicate->type, *prefix);
    if (cut.bytes.size == prefix->bytes.size)
        return expression_like(state->arena, &state->model, kind, prefix, 1);
    if (kind == EXPRESSION_NOT_STARTS_WITH)
        return expression_constant(true);
    return expression_like(state->arena, &state->model, EXPRESSION_EQ, &cut, 1);
}

/* The inclusive projection of the predicate as if its kind were `kind`. */
static const expression *include(const projector *state, expression_kind kind)
{
    switch (kind) {
    case EXPRESSION_LT:
    case EXPRESSION_LT_EQ:
    case EXPRESSION_GT:
    case EXPRESSION_GT_EQ:
        return include_range(state, kind);
    case EXPRESSION_EQ:
    case EXPRESSION_IN:
        return include_values(state);
    case EXPRESSION_STARTS_WITH:
    case EXPRESSION_NOT_STARTS_WITH:
        return include_prefix(state, kind);
    default:
        return expression_constant(true);
    }
}

/* Of what include() gives: TRUE, a comparison, or an OR of two. A null partition matches neither that nor this. */
static const expression *negate(arena *arena, const expression *projected)
{
    if (!projected || projected->kind == EXPRESSION_TRUE)
        return expression_not(arena, projected);
    if (projected->kind == EXPRESSION_OR)
        return expression_and(arena, negate(arena, projected->children[0]), negate(arena, projected->children[1]));
    expression negated = *projected;
    negated.kind = expression_kind_negate(projected->kind);
    return arena_copy(arena, &negated, sizeof negated);
}

static const expression *project_through(arena *arena, const expression *predicate, const partition_field *target,
                                         projection_mode mode)
{
    projector state = {arena, predicate, target->transform, *predicate};
    state.model.field_id = target->field_id;
    state.model.path = &target->name;
    state.model.type = transform_result_type(target->transform, predicate->type);
    if (target->transform.kind == TRANSFORM_IDENTITY || predicate->value_count == 0)
        return arena_copy(arena, &state.model, sizeof state.model);
    if (mode == PROJECT_INCLUSIVE)
        return include(&state, predicate->kind);
    return negate(arena, include(&state, expression_kind_negate(predicate->kind)));
}

static const expression *project(arena *arena, const expression *bound, const partition_spec *spec,
                                 projection_mode mode)
{
    if (expression_is_predicate(bound)) {
        const expression *projected = expression_constant(mode == PROJECT_INCLUSIVE);
        for (size_t i = 0; i < spec->field_count; i++) {
            const partition_field *target = &spec->fields[i];
            if (target->source_id != bound->field_id || target->transform.kind >= TRANSFORM_VOID ||
                !transform_accepts(target->transform, bound->type))
                continue;
            const expression *one = project_through(arena, bound, target, mode);
            projected = (mode == PROJECT_INCLUSIVE ? expression_and : expression_or)(arena, projected, one);
        }
        return projected;
    }
    if (bound->child_count == 0)
        return bound;
    const expression **children = arena_new(arena, const expression *, bound->child_count);
    if (!children)
        return NULL;
    for (size_t i = 0; i < bound->child_count; i++)
        children[i] = project(arena, bound->children[i], spec, mode);
    return expression_join(arena, bound->kind, children, bound->child_count);
}

serac_status expression_project(arena *arena, const expression *bound, const partition_spec *spec, projection_mode mode,
                                const expression **projected, serac_error *error)
{
    TRY_ALLOC(*projected = project(arena, bound ? bound : expression_constant(true), spec, mode), error);
    return SERAC_OK;
}

typedef struct tuple_judge {
    const partition_spec *spec;
    const value *tuple;
} tuple_judge;

static verdict judge_by_tuple(void *argument, const expression *predicate)
{
    const tuple_judge *judge = argument;
    size_t position = 0;
    while (judge->spec->fields[position].field_id != predicate->field_id)
        position++;
    return predicate_matches(predicate, &judge->tuple[position]) ? MATCHES_ALL : MATCHES_NONE;
}

bool projection_matches(const expression *projected, const partition_spec *spec, const value *tuple)
{
    return expression_judge(projected, judge_by_tuple, &(tuple_judge){spec, tuple}) == MATCHES_ALL;
}

typedef struct projected_predicate {
    const expression *predicate;
    const expression *inclusive;
    const expression *strict;
} projected_predicate;

struct partition_filter {
    const expression *bound;
    const partition_spec *spec;
    LIST(projected_predicate) projections; /* of the predicates that have any, by address */
};

static int compare_addresses(const void *a, const void *b)
{
    uintptr_t left = (uintptr_t)((const projected_predicate *)a)->predicate;
    uintptr_t right = (uintptr_t)((const projected_predicate *)b)->predicate;
    return (left > right) - (left < right);
}

static bool project_predicates(arena *arena, const expression *node, partition_filter *filter)
{
    for (size_t i = 0; i < node->child_count; i++) {
        if (!project_predicates(arena, node->children[i], filter))
            return false;
    }
    if (!expression_is_predicate(node))
        return true;
    projected_predicate both = {node, project(arena, node, filter->spec, PROJECT_INCLUSIVE),
                                project(arena, node, filter->spec, PROJECT_STRICT)};
    if (!both.inclusive || !both.strict)
        return false;
    bool says_nothing = both.inclusive->kind == EXPRESSION_TRUE && both.strict->kind == EXPRESSION_FALSE;
    return says_nothing || list_push(arena, &filter->projections, both);
}

serac_status partition_filter_new(arena *arena, const expression *bound, const partition_spec *spec,
                                  const partition_filter **filter, serac_error *error)
{
    partition_filter *made;
    TRY_ALLOC(made = arena_new(arena, partition_filter, 1), error);
    *made = (partition_filter){bound ? bound : expression_constant(true), spec};
    TRY_ALLOC(project_predicates(arena, made->bound, made), error);
    if (made->projections.count > 1)
        qsort(made->projections.items, made->projections.count, sizeof(projected_predicate), compare_addresses);
    *filter = made;
    return SERAC_OK;
}

typedef struct file_judge {
    const partition_filter *filter;
    const value *tuple;
    statistics_source *source;
    void *argument;
} file_judge;

static verdict judge_file(void *argument, const expression *predicate)
{
    const file_judge *judge = argument;
    const partition_filter *filter = judge->filter;
    const projected_predicate *both = NULL;
    if (filter->projections.count)
        both = bsearch(&(projected_predicate){predicate}, filter->projections.items, filter->projections.count,
                       sizeof *both, compare_addresses);
    if (both && !projection_matches(both->inclusive, filter->spec, judge->tuple))
        return MATCHES_NONE;
    if (both && projection_matches(both->strict, filter->spec, judge->tuple))
        return MATCHES_ALL;
    if (!judge->source)
        return MATCHES_SOME;
    field_statistics statistics = judge->source(judge->argument, predicate);
    return predicate_test(predicate, &statistics);
}

verdict partition_filter_test(const partition_filter *filter, const value *tuple, statistics_source *source,
                              void *argument)
{
    return expression_judge(filter->bound, judge_file, &(file_judge){filter, tuple, source, argument});
}

const expression *partition_filter_residual(arena *arena, const partition_filter *filter, const value *tuple,
                                            statistics_source *source, void *argument)
{
    return expression_simplify(arena, filter->bound, judge_file, &(file_judge){filter, tuple, source, argument});
}
