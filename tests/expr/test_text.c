/* Parsing, binding and the REST form, by example. */
#include "support/unit.h"

#include "expr/evaluate.h"
#include "expr/json.h"
#include "expr/projection.h"
#include "expr/text.h"
#include "sql/filter.h"
#include "types/partition_spec.h"
#include "types/schema_json.h"

static arena memory;
static const schema *table;

static int set_up(void **state)
{
    static const char *const columns[][2] = {
        {"i", "int"},    {"l", "long"},       {"f", "float"},   {"d", "double"}, {"m", "decimal(5,2)"}, {"s", "string"},
        {"day", "date"}, {"ts", "timestamp"}, {"b", "boolean"}, {"x", "binary"}, {"u", "uuid"},         {"a b", "int"},
    };
    field *fields = arena_new(&memory, field, COUNT_OF(columns) + 1);
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        fields[i] = (field){(int32_t)i + 1, columns[i][0]};
        assert_ok(type_parse(&memory, columns[i][1], &fields[i].type, error));
    }
    field *inner = arena_copy(&memory, &(field){21, "y", type_of(TYPE_INT)}, sizeof(field));
    fields[COUNT_OF(columns)] = (field){20, "point", type_nested(&memory, TYPE_STRUCT, inner, 1)};
    assert_ok(schema_new(&memory, 0, type_nested(&memory, TYPE_STRUCT, fields, COUNT_OF(columns) + 1), NULL, 0, &table,
                         error));
    return 0;
}

static int tear_down(void **state)
{
    arena_free(&memory);
    return 0;
}

static serac_status try_bind(const char *text, const expression **bound, serac_error *error)
{
    const expression *unbound;
    TRY(sql_filter_parse(NULL, &memory, text, &unbound, error));
    return expression_bind(&memory, unbound, table->type, bound, error);
}

static const expression *bound_of(const char *text)
{
    const expression *bound = NULL;
    assert_ok(try_bind(text, &bound, error));
    return bound;
}

static short_text expression_text(const expression *filter)
{
    buffer out = {0};
    expression_append_text(&out, filter);
    return short_text_finish(&out);
}

static void filters_bind_to_their_exact_meaning(void **state)
{
    static const char *const cases[][2] = {
        {"I = 1 and 2 < l or not (s <> 'it''s')", "(i = 1 AND l > 2) OR s = 'it's'"},
        {"i < 2.5", "i <= 2"},
        {"i >= -2.5", "i > -3"},
        {"i = 2.5", "false"},
        {"NOT i = 2.5", "i IS NOT NULL"},
        {"i < 3000000000", "i IS NOT NULL"},
        {"l >= -9223372036854775808", "l >= -9223372036854775808"},
        {"l > 1e30", "false"},
        {"m = 1.5", "m = 1.50"},
        {"m = 1e-1", "m = 0.10"},
        {"m <= 1.239", "m <= 1.23"},
        {"m > 1000", "false"},
        {"f = 0.1", "false"},
        {"f = 0.1F", "f = 0.1"},
        {"i > 2 * 3 AND day < DATE '2024-03-01' - 1", "i > 6 AND day < '2024-02-29'"},
        {"f = 1e-1", "false"},
        {"d = 'NaN'", "d IS NAN"},
        {"d < 'NaN'", "d IS NOT NAN"},
        {"d IN (1, 'NaN')", "d = 1.0 OR d IS NAN"},
        {"i = NULL", "false"},
        {"NOT (i = NULL)", "false"},
        {"i IN (3, NULL, 1, 3)", "i IN (1, 3)"},
        {"i NOT IN (3, NULL)", "false"},
        {"i NOT BETWEEN 1 AND 5", "i < 1 OR i > 5"},
        {"i IS DISTINCT FROM 1", "i != 1 OR i IS NULL"},
        {"i <=> NULL", "i IS NULL"},
        {"b", "b = true"},
        {"b IS NOT TRUE", "b != true OR b IS NULL"},
        {"s LIKE 'a\\_b%'", "s STARTS WITH 'a_b'"},
        {"s NOT LIKE 'ab'", "s != 'ab'"},
        {"NOT starts_with(s, 'a') AND isnan(d)", "s NOT STARTS WITH 'a' AND d IS NAN AND d IS NOT NULL"},
        {"ts = '2024-06-15'", "ts = '2024-06-15T00:00:00'"},
        {"ts > TIMESTAMP '2024-06-15 02:00:00+02:00'", "ts > '2024-06-15T00:00:00'"},
        {"day < TIMESTAMP '1969-12-31 10:00:00'", "day <= '1969-12-31'"},
        {"day < '1969-12-31 23:00:00-05:00'", "day < '1969-12-31'"},
        {"ts = '1969-12-31 02:00:00.0000019+02:00'", "ts = '1969-12-31T02:00:00.000001'"},
        {"m = '2.754'", "false"},
        {"m >= '2.754'", "m > 2.75"},
        {"i < '3000000000'", "i IS NOT NULL"},
        {"l = 9007199254740992e0", "l >= 9007199254740992 AND l <= 9007199254740993"},
        {"l > 9007199254740992e0", "l > 9007199254740993"},
        {"l NOT IN (1, 9007199254740992e0)", "l != 1 AND (l < 9007199254740992 OR l > 9007199254740993)"},
        {"x = X'0A' OR x = 'a'", "x = X'0a' OR x = X'61'"},
        {"`a b` = 1 AND \"point\".y = '2'", "a b = 1 AND point.y = 2"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(expression_text(bound_of(cases[i][0])).text, cases[i][1]);
}

static void bad_filters_name_the_cause(void **state)
{
    static const char *const cases[][2] = {
        {"i = ", "the end"},
        {"i = 1 i", "found i\nline 1: i = 1 i\n              ^"},
        {"s = 'open", "never closed"},
        {"i = l", "a literal"},
        {"dey = 1", "day"},
        {"s = 1", "cannot be compared"},
        {"i = 'one'", "filter on i"},
        {"s LIKE '%a'", "prefix"},
        {"i IS NAN", "NaN"},
        {"lower(s) = 'a'", "isnan()"},
        {"point = 1", "compared"},
        {"i = 1x", "a number"},
        {"i = '1e2'", "filter on i"},
        {"s LIKE 'a\\'", "backslash"},
        {"s = UUID '00000000-0000-0000-0000-000000000000'", "compared"},
    };
    const expression *bound;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_fails(try_bind(cases[i][0], &bound, error), SERAC_INVALID, cases[i][1]);
}

static void deep_nesting_is_refused_and_long_lists_work(void **state)
{
    buffer text = {0};
    const expression *bound;
    for (int i = 0; i < 100000; i++)
        buffer_append_byte(&text, '(');
    assert_fails(try_bind(buffer_string(&text), &bound, error), SERAC_LIMIT, "1000 levels");

    text.size = 0;
    for (int i = 0; i < 100000; i++)
        buffer_printf(&text, "%s%d", i ? "," : "l IN (", 2 * i);
    buffer_append_byte(&text, ')');
    bound = bound_of(buffer_string(&text));
    vector *column = vector_new(type_of(TYPE_LONG), 1000, 0);
    for (int64_t i = 0; i < 1000; i++)
        ((int64_t *)column->data)[i] = 199500 + i;
    uint8_t matches[128];
    assert_ok(predicate_evaluate(&(evaluator){0}, bound, column, matches, error));
    assert_int_equal(bitmap_count(matches, 1000), 250);
    vector_release(column);
    buffer_free(&text);
}

static void projections_follow_the_transforms(void **state)
{
    static const char *const cases[][4] = {
        /* spec, filter, inclusive, strict */
        {"month(day)", "day < '1970-03-01'", "day_month <= 1", "day_month < 2"},
        {"hour(ts)", "ts = '1969-12-31 23:59:59'", "ts_hour IN (-1, 0)", "false"},
        {"bucket(16, i)", "i = 34", "i_bucket = 3", "false"},
        {"bucket(16, i)", "NOT i = 34", "true", "i_bucket != 3"},
        {"truncate(2, s)", "s LIKE 'abc%'", "s_trunc = 'ab'", "false"},
        {"truncate(2, s)", "s NOT LIKE 'abc%' OR s IN ('x')", "true", "s_trunc != 'ab'"},
        {"i", "i != 1 AND l = 2", "i != 1", "false"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        term_list terms = {0};
        const partition_spec *spec;
        assert_ok(terms_parse_partition(&memory, slice_from_string(cases[i][0]), &terms, error));
        assert_ok(partition_spec_bind(&memory, &terms, table, &spec, error));
        for (projection_mode mode = PROJECT_INCLUSIVE; mode <= PROJECT_STRICT; mode++) {
            const expression *projected;
            assert_ok(expression_project(&memory, bound_of(cases[i][1]), spec, mode, &projected, error));
            assert_string_equal(expression_text(projected).text, cases[i][2 + mode]);
        }
    }
}

static verdict verdict_on(const char *filter, field_statistics statistics, value lower, value upper)
{
    statistics.lower = lower;
    statistics.upper = upper;
    return predicate_test(bound_of(filter), &statistics);
}

static void statistics_prove_only_what_they_know(void **state)
{
    value one = VALUE_REAL(1);
    assert_int_equal(verdict_on("d > 5", statistics_of_counts(2, 0, 1), one, one), MATCHES_SOME);
    assert_int_equal(verdict_on("d > 5", statistics_of_counts(2, 0, -1), one, one), MATCHES_SOME);
    assert_int_equal(verdict_on("d > 5", statistics_of_counts(2, 0, 0), one, one), MATCHES_NONE);
    assert_int_equal(verdict_on("d > 0", statistics_of_counts(2, 1, 0), one, one), MATCHES_SOME);
    assert_int_equal(verdict_on("d > 0", statistics_of_counts(2, -1, 0), one, one), MATCHES_SOME);
    assert_int_equal(verdict_on("d > 0", statistics_of_counts(2, 0, 0), one, one), MATCHES_ALL);
    assert_int_equal(verdict_on("d = 0", statistics_of_counts(2, 0, 0), VALUE_REAL(-0.0), VALUE_REAL(-0.0)),
                     MATCHES_ALL);
    assert_int_equal(verdict_on("i = 1", statistics_of_counts(2, 2, -1), VALUE_NULL, VALUE_NULL), MATCHES_NONE);
    assert_int_equal(verdict_on("i = 1", STATISTICS_UNKNOWN, VALUE_NULL, VALUE_NULL), MATCHES_SOME);

    /* Java's signed order puts 80... below 01... */
    value high = VALUE_BYTES(slice_from_string("\x80................"));
    value low = VALUE_BYTES(slice_from_string("\x01................"));
    high.bytes.size = 16;
    low.bytes.size = 16;
    assert_int_equal(verdict_on("u = 'ff000000-0000-0000-0000-000000000000'", STATISTICS_UNKNOWN, high, low),
                     MATCHES_SOME);
}

static serac_status try_json(const char *text, const expression **bound, serac_error *error)
{
    json_t *json;
    TRY(json_parse(slice_from_string(text), &json, error));
    serac_status status = expression_from_json(&memory, json, table->type, bound, error);
    json_decref(json);
    return status;
}

static void rest_expressions_keep_their_own_null_rules(void **state)
{
    static const char *const cases[][2] = {
        {"true", "true"},
        {"{\"type\": \"not-eq\", \"term\": \"i\", \"value\": 1}", "i != 1 OR i IS NULL"},
        {"{\"type\": \"not\", \"child\": {\"type\": \"lt\", \"term\": \"i\", \"value\": 1}}", "i >= 1 OR i IS NULL"},
        {"{\"type\": \"lt\", \"left\": 1, \"right\": {\"type\": \"reference\", \"id\": 4}}",
         "d > 1.0 AND d IS NOT NAN AND d IS NOT NULL"},
        {"{\"type\": \"in\", \"child\": {\"type\": \"reference\", \"name\": \"day\"}, \"values\": [\"2024-06-15\"]}",
         "day = '2024-06-15' AND day IS NOT NULL"},
    };
    const expression *bound;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_ok(try_json(cases[i][0], &bound, error));
        assert_string_equal(expression_text(bound).text, cases[i][1]);
    }
    assert_fails(try_json("{\"type\": \"like\"}", &bound, error), SERAC_INVALID, "type");
    assert_fails(try_json("{\"type\": \"is-null\", \"term\": {\"type\": \"transform\"}}", &bound, error),
                 SERAC_UNSUPPORTED, "transform");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(filters_bind_to_their_exact_meaning),
        cmocka_unit_test(bad_filters_name_the_cause),
        cmocka_unit_test(deep_nesting_is_refused_and_long_lists_work),
        cmocka_unit_test(projections_follow_the_transforms),
        cmocka_unit_test(statistics_prove_only_what_they_know),
        cmocka_unit_test(rest_expressions_keep_their_own_null_rules),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
