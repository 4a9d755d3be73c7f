/* A set of integers matches its own values and no others, whether they lie close together or far apart. */
#include "support/unit.h"

#include "arrow/builder.h"
#include "base/random.h"
#include "expr/value_set.h"

#define VALUES ((size_t)100)
#define ROWS (3 * VALUES + 2)

/* The rows are each value between its neighbours, and then the least and the greatest number. */
static void check(const data_type *type, int64_t least, int64_t most, uint64_t largest_step, uint64_t *seed)
{
    arena memory = {0};
    value values[VALUES];
    value rows[ROWS] = {[ROWS - 2] = VALUE_INTEGER(least), VALUE_INTEGER(most)};
    int64_t number = (int64_t[]){least, -50, most - (int64_t)((largest_step + 2) * VALUES)}[random_next(seed) % 3];
    for (size_t i = 0; i < VALUES; i++) {
        number += 2 + (int64_t)(random_next(seed) % largest_step);
        values[i] = VALUE_INTEGER(number);
        for (size_t k = 0; k < 3; k++)
            rows[3 * i + k] = VALUE_INTEGER(number + (int64_t)k - 1);
    }
    vector *column;
    uint8_t matches[ROWS];
    assert_ok(vector_of_values(type, rows, ROWS, &column, error));
    value_set_match_integers(value_set_new(&memory, column->layout, values, VALUES), column, matches);
    for (size_t row = 0; row < ROWS; row++)
        assert_int_equal(bitmap_get(matches, row), row < 3 * VALUES && row % 3 == 1);
    vector_release(column);
    arena_free(&memory);
}

static void only_the_values_of_the_set_match(void **state)
{
    for (uint64_t seed = 1, round = 0; round < 200; round++) {
        check(type_of(TYPE_INT), INT32_MIN, INT32_MAX, UINT64_C(1) << round % 24, &seed);
        check(type_of(TYPE_LONG), INT64_MIN, INT64_MAX, UINT64_C(1) << round % 56, &seed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_the_values_of_the_set_match)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
