/* Random filters on random columns, against SQL's three-valued logic worked out a row at a time. */
#include "support/unit.h"

#include <math.h>

#include "arrow/builder.h"
#include "arrow/value_text.h"
#include "base/random.h"
#include "expr/evaluate.h"
#include "expr/json.h"
#include "expr/projection.h"
#include "expr/range_kernels.h"
#include "types/partition_spec.h"
#include "types/schema_json.h"

#define ROUNDS 20000
#define MOST_ROWS 150
#define POOL_SIZE 8

static const struct domain {
    const char *type;
    const char *values[POOL_SIZE];
    const char *transforms[4];
} domains[] = {
    {"int",
     {"-2147483648", "-11", "-10", "-1", "0", "9", "10", "2147483647"},
     {"identity", "bucket[3]", "truncate[10]", "void"}},
    {"long",
     {"-9223372036854775808", "-9223372036854775807", "-1", "0", "1", "6", "7", "9223372036854775807"},
     {"identity", "bucket[2]", "truncate[7]", "truncate[1]"}},
    {"float",
     {"-Infinity", "-1.5", "-0.0", "0.0", "1e-45", "0.1", "Infinity", "NaN"},
     {"identity", "identity", "void", "future"}},
    {"double",
     {"-Infinity", "-1.5", "-0.0", "0.0", "5e-324", "0.1", "Infinity", "NaN"},
     {"identity", "identity", "void", "future"}},
    {"decimal(4,2)",
     {"-99.99", "-0.51", "-0.50", "0", "0.49", "0.50", "10.65", "99.99"},
     {"identity", "bucket[3]", "truncate[50]", "void"}},
    {"date",
     {"1968-12-31", "1969-12-01", "1969-12-31", "1970-01-01", "1970-01-31", "1970-02-01", "2024-12-31", "2025-01-01"},
     {"year", "month", "day", "bucket[4]"}},
    {"timestamp",
     {"1969-12-30 23:59:59.999999", "1969-12-31", "1969-12-31 23:59:59.999999", "1970-01-01",
      "1970-01-01 00:59:59.999999", "1970-01-01 01:00:00", "2024-06-15", "2024-07-01"},
     {"year", "month", "day", "hour"}},
    {"string", {"", "a", "ab", "abc", "abd", "b", "é", "éé€"}, {"identity", "bucket[3]", "truncate[1]", "truncate[2]"}},
    {"binary", {"", "00", "0000", "7f", "80", "80ff", "ff", "ffff"}, {"identity", "bucket[3]", "truncate[1]", "void"}},
    {"uuid",
     {"00000000-0000-0000-0000-000000000000", "00000000-0000-0000-8000-000000000000",
      "00000000-0000-0001-0000-000000000000", "7fffffff-0000-0000-0000-000000000000",
      "80000000-0000-0000-0000-000000000000", "80000000-0000-0000-0000-000000000001",
      "f79c3e09-677c-4bbd-a479-3f349cb785e7", "ffffffff-ffff-ffff-ffff-ffffffffffff"},
     {"identity", "bucket[3]", "bucket[2]", "void"}},
    {"boolean",
     {"false", "true", "false", "true", "false", "true", "false", "true"},
     {"identity", "void", "void", "void"}},
};

typedef enum truth {
    IS_FALSE,
    IS_UNKNOWN,
    IS_TRUE
} truth;

typedef struct sample {
    arena arena;
    uint64_t random;
    const struct domain *domain;
    field column;
    data_type row_type;
    value pool[POOL_SIZE + 1]; /* the last is null */
    size_t picks[MOST_ROWS];
    size_t row_count;
    const expression *unbound;
    const expression *bound;
} sample;

static size_t below(sample *test, size_t limit)
{
    return (size_t)(random_next(&test->random) % limit);
}

static bool is_real(const sample *test)
{
    return test->column.type->kind == TYPE_FLOAT || test->column.type->kind == TYPE_DOUBLE;
}

static bool is_nan(const sample *test, const value *item)
{
    return is_real(test) && !item->is_null && isnan(item->real);
}

static const expression *random_filter(sample *test, int depth)
{
    size_t shape = depth ? below(test, 5) : 4;
    if (shape == 0)
        return expression_not(&test->arena, random_filter(test, depth - 1));
    if (shape <= 2) {
        const expression *left = random_filter(test, depth - 1);
        return (shape == 1 ? expression_and : expression_or)(&test->arena, left, random_filter(test, depth - 1));
    }
    expression_kind kind = EXPRESSION_IS_NULL + below(test, EXPRESSION_NOT_IN - EXPRESSION_IS_NULL + 1);
    bool prefix = kind == EXPRESSION_STARTS_WITH || kind == EXPRESSION_NOT_STARTS_WITH;
    if (((kind == EXPRESSION_IS_NAN || kind == EXPRESSION_NOT_NAN) && !is_real(test)) ||
        (prefix && test->column.type->kind != TYPE_STRING))
        return random_filter(test, 0);
    literal literals[4];
    size_t count = kind >= EXPRESSION_IN ? 1 + below(test, COUNT_OF(literals)) : kind >= EXPRESSION_LT;
    for (size_t i = 0; i < count; i++)
        literals[i] = (literal){test->column.type, test->pool[below(test, 20) ? below(test, POOL_SIZE) : POOL_SIZE]};
    return expression_on_id(&test->arena, kind, test->column.id, literals, count);
}

static void draw_sample(sample *test, uint64_t seed)
{
    *test = (sample){.random = seed, .column = {1, "c"}};
    test->domain = &domains[below(test, COUNT_OF(domains))];
    assert_ok(type_parse(&test->arena, test->domain->type, &test->column.type, error));
    test->row_type = (data_type){.kind = TYPE_STRUCT, .fields = &test->column, .field_count = 1};
    for (size_t i = 0; i < POOL_SIZE; i++)
        assert_ok(value_parse(&test->arena, test->column.type, slice_from_string(test->domain->values[i]),
                              &test->pool[i], error));
    test->pool[POOL_SIZE] = VALUE_NULL;
    test->row_count = 1 + below(test, below(test, 2) ? 3 : MOST_ROWS);
    for (size_t row = 0; row < test->row_count; row++)
        test->picks[row] = below(test, POOL_SIZE + 1);
    test->unbound = random_filter(test, 3);
    assert_ok(expression_bind(&test->arena, test->unbound, &test->row_type, &test->bound, error));
}

static truth compare(const sample *test, expression_kind kind, const value *item, const value *other)
{
    if (item->is_null || other->is_null)
        return IS_UNKNOWN;
    int order = is_real(test) && item->real == other->real ? 0 : value_compare(test->column.type, item, other);
    bool holds = (order < 0 && (kind == EXPRESSION_LT || kind == EXPRESSION_LT_EQ)) ||
                 (order > 0 && (kind == EXPRESSION_GT || kind == EXPRESSION_GT_EQ)) ||
                 (order == 0 && (kind == EXPRESSION_LT_EQ || kind == EXPRESSION_GT_EQ || kind == EXPRESSION_IN)) ||
                 (kind == EXPRESSION_STARTS_WITH && slice_starts_with(item->bytes, other->bytes));
    return holds ? IS_TRUE : IS_FALSE;
}

static truth oracle(const sample *test, const expression *node, expression_kind kind, const value *item)
{
    truth result = kind == EXPRESSION_AND ? IS_TRUE : IS_FALSE;
    for (size_t i = 0; i < node->child_count; i++) {
        truth child = oracle(test, node->children[i], node->children[i]->kind, item);
        result = kind == EXPRESSION_AND ? MIN(result, child) : MAX(result, child);
    }
    switch (kind) {
    case EXPRESSION_AND:
    case EXPRESSION_OR:
        return result;
    case EXPRESSION_NOT:
        return IS_TRUE - result;
    case EXPRESSION_IS_NULL:
        return item->is_null ? IS_TRUE : IS_FALSE;
    case EXPRESSION_IS_NAN:
        return item->is_null ? IS_UNKNOWN : 2 * is_nan(test, item);
    case EXPRESSION_EQ:
        return oracle(test, node, EXPRESSION_IN, item);
    case EXPRESSION_NOT_NULL:
    case EXPRESSION_NOT_NAN:
    case EXPRESSION_NOT_EQ:
    case EXPRESSION_NOT_IN:
    case EXPRESSION_NOT_STARTS_WITH:
        return IS_TRUE - oracle(test, node, (expression_kind)(kind - 1), item);
    default:
        for (size_t i = 0; i < node->value_count; i++)
            result = MAX(result, compare(test, kind, item, &node->literals[i].item));
        return result;
    }
}

static bool should_match(const sample *test, size_t row)
{
    return oracle(test, test->unbound, test->unbound->kind, &test->pool[test->picks[row]]) == IS_TRUE;
}

static vector *make_column(sample *test, bool encoded)
{
    builder values;
    vector *column = NULL;
    assert_ok(builder_init(&values, test->column.type, error));
    for (size_t i = 0; i < (encoded ? POOL_SIZE : test->row_count); i++)
        builder_append(&values, test->pool[encoded ? i : test->picks[i]]);
    assert_ok(builder_finish(&values, &column, error));
    builder_free(&values);
    if (!encoded)
        return column;
    vector *codes = vector_new_encoded(column, test->row_count);
    vector_release(column);
    assert_true(vector_add_validity(codes));
    for (size_t row = 0; row < test->row_count; row++) {
        ((int32_t *)codes->data)[row] = (int32_t)(test->picks[row] % POOL_SIZE);
        bitmap_set(codes->validity, row, test->picks[row] != POOL_SIZE);
    }
    vector_count_nulls(codes);
    return codes;
}

static serac_status only_column(void *argument, const expression *predicate, vector **column, serac_error *cause)
{
    *column = vector_retain(argument);
    return SERAC_OK;
}

static void check_evaluation(sample *test, const expression *bound)
{
    vector *column = make_column(test, test->column.type->kind != TYPE_BOOLEAN && below(test, 2));
    uint8_t matches[(MOST_ROWS + 63) / 64 * 8];
    memset(matches, 0xa5, sizeof matches);
    evaluator scratch = {0};
    assert_ok(expression_evaluate(&scratch, bound, only_column, column, test->row_count, matches, error));
    for (size_t row = 0; row < bitmap_size(test->row_count) * 8; row++)
        assert_int_equal(bitmap_get(matches, row), row < test->row_count && should_match(test, row));
    evaluator_free(&scratch);
    vector_release(column);
}

static void batches_match_as_sql_says(void **state)
{
    for (uint64_t seed = 0; seed < ROUNDS; seed++) {
        sample test;
        draw_sample(&test, seed);
        check_evaluation(&test, test.bound);
        arena_free(&test.arena);
    }
}

static void json_keeps_the_rows(void **state)
{
    for (uint64_t seed = 0; seed < ROUNDS / 4; seed++) {
        sample test;
        draw_sample(&test, seed);
        json_t *json = expression_to_json(test.bound);
        const expression *again;
        assert_ok(expression_from_json(&test.arena, json, &test.row_type, &again, error));
        check_evaluation(&test, again);
        json_decref(json);
        arena_free(&test.arena);
    }
}

static field_statistics given_statistics(void *statistics, const expression *predicate)
{
    return *(const field_statistics *)statistics;
}

static field_statistics statistics_of_sample(sample *test)
{
    int64_t nulls = 0;
    int64_t nans = 0;
    value lower = VALUE_NULL;
    value upper = VALUE_NULL;
    for (size_t row = 0; row < test->row_count; row++) {
        const value *item = &test->pool[test->picks[row]];
        nulls += item->is_null;
        nans += is_nan(test, item);
        if (item->is_null || is_nan(test, item))
            continue;
        if (lower.is_null || value_compare(test->column.type, item, &lower) < 0)
            lower = *item;
        if (value_compare(test->column.type, item, &upper) > 0)
            upper = *item;
    }
    field_statistics statistics = statistics_of_counts(below(test, 5) ? (int64_t)test->row_count : -1,
                                                       below(test, 5) ? nulls : -1, below(test, 5) ? nans : -1);
    statistics.lower = below(test, 5) ? lower : VALUE_NULL;
    statistics.upper = below(test, 5) ? upper : VALUE_NULL;
    return statistics;
}

static void statistics_never_contradict_the_rows(void **state)
{
    size_t decided = 0;
    for (uint64_t seed = 0; seed < ROUNDS; seed++) {
        sample test;
        draw_sample(&test, seed);
        field_statistics statistics = statistics_of_sample(&test);
        verdict outcome = expression_test(test.bound, given_statistics, &statistics);
        decided += outcome != MATCHES_SOME;
        for (size_t row = 0; row < test.row_count; row++) {
            assert_true(outcome == MATCHES_SOME || should_match(&test, row) == (outcome == MATCHES_ALL));
            statistics = statistics_of_constant(test.column.type, &test.pool[test.picks[row]]);
            assert_int_equal(expression_test(test.bound, given_statistics, &statistics),
                             should_match(&test, row) ? MATCHES_ALL : MATCHES_NONE);
        }
        arena_free(&test.arena);
    }
    assert_true(decided > ROUNDS / 5);
}

static void check_partition(sample *test, const partition_spec *spec, const partition_filter *filter, size_t row)
{
    const value *item = &test->pool[test->picks[row]];
    value tuple = transform_value(spec->fields->transform, test->column.type, *item);
    const expression *inclusive;
    const expression *strict;
    assert_ok(expression_project(&test->arena, test->bound, spec, PROJECT_INCLUSIVE, &inclusive, error));
    assert_ok(expression_project(&test->arena, test->bound, spec, PROJECT_STRICT, &strict, error));
    if (should_match(test, row))
        assert_true(projection_matches(inclusive, spec, &tuple));
    else
        assert_false(projection_matches(strict, spec, &tuple));
    const expression *residual = partition_filter_residual(&test->arena, filter, &tuple, NULL, NULL);
    field_statistics statistics = statistics_of_constant(test->column.type, item);
    assert_int_equal(expression_test(residual, given_statistics, &statistics) == MATCHES_ALL, should_match(test, row));
}

static void partitions_never_contradict_the_rows(void **state)
{
    for (uint64_t seed = 0; seed < ROUNDS; seed++) {
        sample test;
        draw_sample(&test, seed);
        partition_field part = {1, 1000, "p"};
        assert_ok(transform_parse(&test.arena, test.domain->transforms[below(&test, 4)], &part.transform, error));
        partition_spec spec = {0, &part, 1};
        const partition_filter *filter;
        assert_ok(partition_filter_new(&test.arena, test.bound, &spec, &filter, error));
        for (size_t row = 0; row < MIN(test.row_count, 12); row++)
            check_partition(&test, &spec, filter, row);
        arena_free(&test.arena);
    }
}

static void both_kernels_agree(void **state)
{
    for (uint64_t seed = 0; seed < ROUNDS / 4; seed++) {
        sample test;
        draw_sample(&test, seed);
        vector *column = make_column(&test, false);
        value lowest = test.pool[below(&test, POOL_SIZE)];
        value highest = test.pool[below(&test, POOL_SIZE)];
        if (column->layout >= LAYOUT_INT32 && column->layout <= LAYOUT_DOUBLE) {
            uint8_t portable[(MOST_ROWS + 63) / 64 * 8];
            range_match_portable(column->layout, column->data, column->length, lowest, highest, portable);
            for (size_t row = 0; row < column->length; row++) {
                value item = vector_primitive(column, row);
                bool inside = !is_nan(&test, &item) && !is_nan(&test, &highest) &&
                              compare(&test, EXPRESSION_GT_EQ, &item, &lowest) == IS_TRUE &&
                              compare(&test, EXPRESSION_LT_EQ, &item, &highest) == IS_TRUE;
                assert_true(item.is_null || bitmap_get(portable, row) == inside);
            }
            uint8_t chosen[sizeof portable];
            range_match(column->layout, column->data, column->length, lowest, highest, chosen);
            assert_memory_equal(portable, chosen, bitmap_size(column->length));
        }
        vector_release(column);
        arena_free(&test.arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(batches_match_as_sql_says),
        cmocka_unit_test(json_keeps_the_rows),
        cmocka_unit_test(statistics_never_contradict_the_rows),
        cmocka_unit_test(partitions_never_contradict_the_rows),
        cmocka_unit_test(both_kernels_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
