/* Normalised keys order rows as value_compare() does. */
#include "support/unit.h"

#include <math.h>

#include "arrow/builder.h"
#include "arrow/sort.h"
#include "base/random.h"

#define ROWS 600
#define COLUMNS 3
#define ROUNDS 60

static const data_type types[] = {
    {TYPE_BOOLEAN},
    {TYPE_INT},
    {TYPE_LONG},
    {TYPE_FLOAT},
    {TYPE_DOUBLE},
    {TYPE_DECIMAL, .precision = 38},
    {TYPE_FIXED, .length = 2},
    {TYPE_BINARY},
};

typedef struct sample {
    const data_type *types[COLUMNS];
    vector *values[COLUMNS];
    sort_column columns[COLUMNS];
    sort_keys keys;
} sample;

/* Few distinct values, so that later columns and long prefixes decide. */
static value draw(const data_type *type, uint64_t *seed, uint8_t bytes[24])
{
    static const double reals[] = {NAN, -NAN, INFINITY, -INFINITY, 0.0, -0.0, 1.5, -1.5};
    uint64_t bits = random_next(seed);
    int64_t small = (int64_t)(bits % 7) - 3;
    memset(bytes, 0, 24);
    bytes[bits >> 8 & 1] = (uint8_t)small;
    bytes[17] = bits >> 9 & 1;
    if (bits >> 60 == 0)
        return VALUE_NULL;
    switch (type->kind) {
    case TYPE_BOOLEAN:
        return VALUE_INTEGER(small > 0);
    case TYPE_INT:
        return VALUE_INTEGER(small * (INT32_MAX / 3));
    case TYPE_LONG:
        return VALUE_INTEGER(small * (INT64_MAX / 3));
    case TYPE_DECIMAL:
        return VALUE_DECIMAL(small * decimal_power_of_ten(bytes[17] * 37));
    case TYPE_FIXED:
        return VALUE_BYTES(slice_of(bytes, 2));
    case TYPE_BINARY:
        return VALUE_BYTES(slice_of(bytes, (bits >> 16) % 3 * 9));
    default:
        return VALUE_REAL(reals[bits % COUNT_OF(reals)]);
    }
}

static void fill(sample *rows, uint64_t seed)
{
    for (size_t i = 0; i < COLUMNS; i++) {
        builder column;
        uint8_t bytes[24];
        rows->types[i] = &types[random_next(&seed) % COUNT_OF(types)];
        assert_ok(builder_init(&column, rows->types[i], error));
        for (size_t row = 0; row < ROWS; row++)
            builder_append(&column, draw(rows->types[i], &seed, bytes));
        assert_ok(builder_finish(&column, &rows->values[i], error));
        builder_free(&column);
        uint64_t bits = random_next(&seed);
        rows->columns[i] = (sort_column){rows->values[i], bits & 1, bits & 2};
    }
    assert_ok(sort_keys_build(&rows->keys, rows->columns, COLUMNS, error));
}

static void release(sample *rows)
{
    for (size_t i = 0; i < COLUMNS; i++)
        vector_release(rows->values[i]);
    sort_keys_free(&rows->keys);
}

static int compare_rows(const sample *rows, size_t left, size_t right)
{
    for (size_t i = 0; i < COLUMNS; i++) {
        value a = vector_primitive(rows->values[i], left);
        value b = vector_primitive(rows->values[i], right);
        int order = value_compare(rows->types[i], &a, &b);
        bool reversed = a.is_null || b.is_null ? !rows->columns[i].nulls_first : rows->columns[i].descending;
        if (order != 0)
            return reversed ? -order : order;
    }
    return 0;
}

static void rows_come_in_order_and_ties_keep_theirs(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < ROUNDS; seed++) {
        sample rows = {0};
        uint32_t order[ROWS];
        fill(&rows, seed);
        assert_ok(sort_keys_order(&rows.keys, order, error));
        for (size_t i = 1; i < ROWS; i++) {
            int step = compare_rows(&rows, order[i - 1], order[i]);
            assert_true(step < 0 || (step == 0 && order[i - 1] < order[i]));
        }
        release(&rows);
    }
}

static void a_rank_counts_the_splitters_below(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < ROUNDS; seed++) {
        sample rows = {0};
        key_splitters splitters = {0};
        fill(&rows, seed);
        sort_keys first = rows.keys;
        first.count = 1 + seed;
        assert_ok(key_splitters_choose(&splitters, &first, seed % 20, error));
        for (size_t row = 0; row < ROWS; row++) {
            slice key = sort_key(&rows.keys, row);
            size_t less = 0;
            size_t equal = 0;
            for (size_t i = 0; i < splitters.count; i++) {
                less += slice_compare(splitters.keys[i], key) < 0;
                equal += slice_equal(splitters.keys[i], key);
            }
            assert_int_equal(key_splitters_rank(&splitters, key, false), less);
            assert_int_equal(key_splitters_rank(&splitters, key, true), less + equal);
        }
        key_splitters_free(&splitters);
        release(&rows);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_come_in_order_and_ties_keep_theirs),
        cmocka_unit_test(a_rank_counts_the_splitters_below),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
