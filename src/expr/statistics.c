/* Tests against statistics. Nulls, NaNs and the other values are judged apart, since bounds cover only the last. */
#include "expr/statistics.h"

#include <math.h>

#include "expr/order.h"

#define UUID_SIZE 16

/* A side that is NULL is open. */
typedef struct value_range {
    type_layout layout;
    const value *lower;
    const value *upper;
} value_range;

static verdict opposite(verdict outcome)
{
    return (verdict)(MATCHES_ALL - outcome);
}

static verdict verdict_of(bool may_match, bool may_miss)
{
    if (!may_match)
        return MATCHES_NONE;
    return may_miss ? MATCHES_SOME : MATCHES_ALL;
}

/* x < limit when `strict`, else x <= limit. */
static verdict test_below(value_range range, const value *limit, bool strict)
{
    int greatest_order = strict ? -1 : 0;
    bool may_match = !range.lower || predicate_order(range.layout, range.lower, limit) <= greatest_order;
    bool may_miss = !range.upper || predicate_order(range.layout, range.upper, limit) > greatest_order;
    return verdict_of(may_match, may_miss);
}

static verdict test_in(value_range range, const value *values, size_t count)
{
    size_t first = 0;
    for (size_t end = count; range.lower && first < end;) {
        size_t middle = first + (end - first) / 2;
        if (predicate_order(range.layout, &values[middle], range.lower) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    if (first == count || (range.upper && predicate_order(range.layout, &values[first], range.upper) > 0))
        return MATCHES_NONE;
    bool constant = range.lower && range.upper && predicate_order(range.layout, range.lower, range.upper) == 0;
    return constant ? MATCHES_ALL : MATCHES_SOME;
}

static int compare_start(const value *bound, slice prefix)
{
    return slice_compare(slice_of(bound->bytes.data, MIN(bound->bytes.size, prefix.size)), prefix);
}

static verdict test_prefix(value_range range, slice prefix)
{
    int lower_order = range.lower ? compare_start(range.lower, prefix) : -1;
    int upper_order = range.upper ? compare_start(range.upper, prefix) : 1;
    return verdict_of(lower_order <= 0 && upper_order >= 0, lower_order != 0 || upper_order != 0);
}

static verdict test_range(const expression *predicate, value_range range)
{
    switch (predicate->kind) {
    case EXPRESSION_LT:
    case EXPRESSION_LT_EQ:
        return test_below(range, predicate->values, predicate->kind == EXPRESSION_LT);
    case EXPRESSION_GT:
    case EXPRESSION_GT_EQ:
        return opposite(test_below(range, predicate->values, predicate->kind == EXPRESSION_GT_EQ));
    case EXPRESSION_EQ:
    case EXPRESSION_IN:
        return test_in(range, predicate->values, predicate->value_count);
    case EXPRESSION_NOT_EQ:
    case EXPRESSION_NOT_IN:
        return opposite(test_in(range, predicate->values, predicate->value_count));
    case EXPRESSION_STARTS_WITH:
        return test_prefix(range, predicate->values->bytes);
    case EXPRESSION_NOT_STARTS_WITH:
        return opposite(test_prefix(range, predicate->values->bytes));
    case EXPRESSION_NOT_NULL:
    case EXPRESSION_NOT_NAN:
        return MATCHES_ALL;
    default:
        return MATCHES_NONE;
    }
}

/* Java orders a UUID as two signed halves. A range that this does not invert is still true of the first half. */
static verdict test_uuid_range(const expression *predicate, value_range range)
{
    if (!range.lower || !range.upper || range.lower->bytes.size != UUID_SIZE || range.upper->bytes.size != UUID_SIZE)
        return test_range(predicate, (value_range){range.layout});
    if (slice_equal(range.lower->bytes, range.upper->bytes))
        return test_range(predicate, range);
    uint8_t greatest[UUID_SIZE];
    memset(greatest, 0xff, sizeof greatest);
    memcpy(greatest, range.upper->bytes.data, UUID_SIZE / 2);
    value lower = VALUE_BYTES(slice_of(range.lower->bytes.data, UUID_SIZE / 2));
    value upper = VALUE_BYTES(slice_of(greatest, sizeof greatest));
    return test_range(predicate, (value_range){range.layout, &lower, &upper});
}

static verdict test_others(const expression *predicate, type_layout layout, const field_statistics *statistics)
{
    value_range range = {layout};
    if (!statistics->lower.is_null)
        range.lower = &statistics->lower;
    if (!statistics->upper.is_null)
        range.upper = &statistics->upper;
    /* A writer that let NaN into one bound did not order the values, so the other is not trusted either. */
    bool has_nan = layout_is_real(layout) &&
                   ((range.lower && isnan(range.lower->real)) || (range.upper && isnan(range.upper->real)));
    if (predicate->value_count == 0 || has_nan ||
        (range.lower && range.upper && predicate_order(layout, range.lower, range.upper) > 0))
        range = (value_range){layout};
    return predicate->type->kind == TYPE_UUID ? test_uuid_range(predicate, range) : test_range(predicate, range);
}

static bool matches_nan(expression_kind kind)
{
    return kind == EXPRESSION_NOT_NULL || kind == EXPRESSION_IS_NAN || kind == EXPRESSION_GT ||
           kind == EXPRESSION_GT_EQ || kind == EXPRESSION_NOT_EQ || kind == EXPRESSION_NOT_IN;
}

verdict predicate_test(const expression *predicate, const field_statistics *statistics)
{
    type_layout layout = type_kind_layout(predicate->type->kind);
    bool may_match = false;
    bool may_miss = false;
    if (statistics->may_have_others) {
        verdict others = test_others(predicate, layout, statistics);
        may_match = others != MATCHES_NONE;
        may_miss = others != MATCHES_ALL;
    }
    if (statistics->may_have_nulls) {
        may_match |= predicate->kind == EXPRESSION_IS_NULL;
        may_miss |= predicate->kind != EXPRESSION_IS_NULL;
    }
    if (statistics->may_have_nans && layout_is_real(layout)) {
        may_match |= matches_nan(predicate->kind);
        may_miss |= !matches_nan(predicate->kind);
    }
    return verdict_of(may_match, may_miss);
}

field_statistics statistics_of_constant(const data_type *type, const value *item)
{
    bool is_nan = !item->is_null && layout_is_real(type_kind_layout(type->kind)) && isnan(item->real);
    return (field_statistics){item->is_null, is_nan, !item->is_null && !is_nan, *item, *item};
}

bool predicate_matches(const expression *predicate, const value *item)
{
    field_statistics statistics = statistics_of_constant(predicate->type, item);
    return predicate_test(predicate, &statistics) != MATCHES_NONE;
}

verdict expression_judge(const expression *bound, predicate_judge *judge, void *argument)
{
    if (expression_is_true(bound))
        return MATCHES_ALL;
    if (expression_is_predicate(bound))
        return judge(argument, bound);
    verdict decisive = bound->kind == EXPRESSION_AND ? MATCHES_NONE : MATCHES_ALL;
    verdict outcome = opposite(decisive); /* FALSE is an OR of nothing */
    for (size_t i = 0; i < bound->child_count; i++) {
        verdict child = expression_judge(bound->children[i], judge, argument);
        if (child == decisive)
            return decisive;
        if (child == MATCHES_SOME)
            outcome = MATCHES_SOME;
    }
    return outcome;
}

typedef struct source_judge {
    statistics_source *source;
    void *argument;
} source_judge;

static verdict judge_by_source(void *argument, const expression *predicate)
{
    const source_judge *judge = argument;
    field_statistics statistics = judge->source(judge->argument, predicate);
    return predicate_test(predicate, &statistics);
}

verdict expression_test(const expression *bound, statistics_source *source, void *argument)
{
    return expression_judge(bound, judge_by_source, &(source_judge){source, argument});
}

const expression *expression_simplify(arena *arena, const expression *bound, predicate_judge *judge, void *argument)
{
    if (!bound)
        return expression_constant(true);
    if (expression_is_predicate(bound)) {
        verdict outcome = judge(argument, bound);
        return outcome == MATCHES_SOME ? bound : expression_constant(outcome == MATCHES_ALL);
    }
    const expression *decisive = expression_constant(bound->kind == EXPRESSION_OR);
    const expression **children = NULL;
    for (size_t i = 0; i < bound->child_count; i++) {
        const expression *child = expression_simplify(arena, bound->children[i], judge, argument);
        if (!child || child == decisive)
            return child;
        if (child == bound->children[i])
            continue;
        if (!children && !(children = arena_copy(arena, bound->children, bound->child_count * sizeof(void *))))
            return NULL;
        children[i] = child;
    }
    return children ? expression_join(arena, bound->kind, children, bound->child_count) : bound;
}
