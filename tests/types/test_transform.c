/* Transforms against the spec's test values, and on vectors against single values. */
#include "support/unit.h"

#include "arrow/builder.h"
#include "arrow/value_text.h"
#include "base/calendar.h"
#include "base/random.h"
#include "types/schema_json.h"
#include "types/transform.h"

static const data_type *parsed_type(arena *scratch, const char *text)
{
    const data_type *type;
    assert_ok(type_parse(scratch, text, &type, error));
    return type;
}

static transform parsed_transform(arena *scratch, const char *text)
{
    transform function;
    assert_ok(transform_parse(scratch, text, &function, error));
    return function;
}

static value apply(arena *scratch, transform function, const data_type *type, const char *input)
{
    value item;
    assert_ok(value_parse(scratch, type, slice_from_string(input), &item, error));
    assert_true(transform_accepts(function, type));
    return transform_value(function, type, item);
}

static void buckets_follow_the_hashes_of_the_spec(void **state)
{
    static const struct {
        const char *type;
        const char *input;
        int32_t hash;
    } cases[] = {
        {"int", "34", 2017239379},
        {"long", "34", 2017239379},
        {"decimal(9, 2)", "14.20", -500754589},
        {"date", "2017-11-16", -653330422},
        {"time", "22:31:08", -662762989},
        {"timestamp", "2017-11-16T22:31:08", -2047944441},
        {"timestamptz", "2017-11-16T14:31:08.000001-08:00", -1207196810},
        {"timestamp_ns", "2017-11-16T22:31:08.000001001", -1207196810},
        {"string", "iceberg", 1210000089},
        {"uuid", "f79c3e09-677c-4bbd-a479-3f349cb785e7", 1488055340},
        {"fixed[4]", "00010203", -188683207},
        {"binary", "00010203", -188683207},
    };
    arena scratch = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        value bucket = apply(&scratch, (transform){TRANSFORM_BUCKET, INT32_MAX}, parsed_type(&scratch, cases[i].type),
                             cases[i].input);
        assert_int_equal(bucket.integer, cases[i].hash & INT32_MAX);
    }
    arena_free(&scratch);
}

static void times_floor_and_truncation_rounds_down(void **state)
{
    static const char *const cases[][4] = {
        {"hour", "timestamp", "1969-12-31T23:59:59", "1969-12-31-23"},
        {"day", "timestamptz", "1969-12-31T23:59:59Z", "1969-12-31"},
        {"month", "timestamp_ns", "1969-12-31T23:59:59.999999999", "1969-12"},
        {"year", "date", "1969-12-31", "1969"},
        {"month", "date", "2024-02-29", "2024-02"},
        {"truncate[10]", "int", "-1", "-10"},
        {"truncate[10]", "long", "19", "10"},
        {"truncate[50]", "decimal(9,2)", "10.65", "10.50"},
        {"truncate[50]", "decimal(9,2)", "-0.01", "-0.50"},
        {"truncate[2]", "string", "é漢字", "é漢"},
        {"truncate[2]", "binary", "e6bca2", "5rw="},
        {"void", "int", "1", "null"},
    };
    arena scratch = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        transform function = parsed_transform(&scratch, cases[i][0]);
        const data_type *type = parsed_type(&scratch, cases[i][1]);
        value result = apply(&scratch, function, type, cases[i][2]);
        buffer text = {0};
        transform_append_human(&text, function, transform_result_type(function, type), &result);
        assert_string_equal(buffer_finish(&text, &scratch), cases[i][3]);
    }
    arena_free(&scratch);
}

static void months_agree_with_the_calendar_on_any_day(void **state)
{
    uint64_t seed = 1;
    for (int64_t i = -150000; i < 250000; i++) {
        int64_t day = i < 150000 ? i : (int32_t)random_next(&seed);
        civil_date date = calendar_date(day);
        value month = transform_value((transform){TRANSFORM_MONTH}, type_of(TYPE_DATE), VALUE_INTEGER(day));
        assert_int_equal(month.integer, (date.year - 1970LL) * 12 + date.month - 1);
    }
}

static vector *random_column(const data_type *type, size_t length, bool with_nulls, uint64_t *seed)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyz012345";
    builder rows;
    assert_ok(builder_init(&rows, type, error));
    for (size_t i = 0; i < length; i++) {
        int64_t number = (int64_t)random_next(seed) >> (random_next(seed) % 64);
        value item = VALUE_INTEGER(rows.layout == LAYOUT_INT32 ? (int32_t)number : number);
        if (rows.layout == LAYOUT_DECIMAL)
            item = VALUE_DECIMAL(number);
        if (rows.layout == LAYOUT_BYTES || rows.layout == LAYOUT_FIXED)
            item = VALUE_BYTES(slice_of(letters + (number & 15), rows.width ? (size_t)rows.width : i % 9));
        builder_append(&rows, with_nulls && i % 7 == 0 ? VALUE_NULL : item);
    }
    vector *column;
    assert_ok(builder_finish(&rows, &column, error));
    builder_free(&rows);
    return column;
}

static vector *encoded_column(const data_type *type, size_t distinct, uint64_t *seed)
{
    vector *dictionary = random_column(type, distinct, false, seed);
    vector *column = vector_new_encoded(dictionary, 100);
    vector_release(dictionary);
    assert_true(vector_add_validity(column));
    for (size_t i = 0; i < column->length; i++) {
        ((int32_t *)column->data)[i] = (int32_t)(random_next(seed) % distinct);
        bitmap_set(column->validity, i, i % 5 != 0);
    }
    vector_count_nulls(column);
    return column;
}

static void assert_vector_agrees(transform function, const data_type *type, vector *column)
{
    vector *results;
    assert_ok(transform_vector(function, type, column, &results, error));
    assert_int_equal(results->null_count, function.kind == TRANSFORM_VOID ? column->length : column->null_count);
    for (size_t row = 0; row < column->length; row++) {
        value expected = transform_value(function, type, vector_primitive(column, row));
        value actual = vector_primitive(results, row);
        assert_int_equal(value_compare(transform_result_type(function, type), &expected, &actual), 0);
    }
    vector_release(results);
    vector_release(column);
}

static void vectors_give_what_single_values_give(void **state)
{
    static const char *const types[] = {"int",    "long",      "decimal(38,3)",  "date",
                                        "time",   "timestamp", "timestamptz_ns", "uuid",
                                        "string", "fixed[3]",  "binary"};
    static const char *const functions[] = {"identity", "bucket[7]", "truncate[3]", "year",
                                            "month",    "day",       "hour",        "void"};
    arena scratch = {0};
    uint64_t seed = 2;
    for (size_t i = 0; i < COUNT_OF(types) * COUNT_OF(functions); i++) {
        const data_type *type = parsed_type(&scratch, types[i % COUNT_OF(types)]);
        transform function = parsed_transform(&scratch, functions[i / COUNT_OF(types)]);
        if (!transform_accepts(function, type))
            continue;
        assert_vector_agrees(function, type, random_column(type, 200, true, &seed));
        assert_vector_agrees(function, type, encoded_column(type, 9, &seed));
        assert_vector_agrees(function, type, encoded_column(type, 300, &seed));
    }
    arena_free(&scratch);
}

static void unknown_names_are_kept_and_bad_parameters_refused(void **state)
{
    arena scratch = {0};
    transform function = parsed_transform(&scratch, "zorder[3]");
    assert_int_equal(function.kind, TRANSFORM_UNKNOWN);
    assert_string_equal(transform_text(function).text, "zorder[3]");
    assert_fails(transform_parse(&scratch, "bucket[0]", &function, error), SERAC_INVALID, "positive");
    assert_fails(transform_parse(&scratch, "truncate", &function, error), SERAC_INVALID, "positive");
    arena_free(&scratch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(buckets_follow_the_hashes_of_the_spec),
        cmocka_unit_test(times_floor_and_truncation_rounds_down),
        cmocka_unit_test(months_agree_with_the_calendar_on_any_day),
        cmocka_unit_test(vectors_give_what_single_values_give),
        cmocka_unit_test(unknown_names_are_kept_and_bad_parameters_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
