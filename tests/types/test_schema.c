/* Schemas and what is bound to them: single values, terms, specs, sort orders and name mappings. */
#include "support/unit.h"

#include "arrow/value_text.h"
#include "types/name_mapping.h"
#include "types/partition_spec.h"
#include "types/schema_json.h"
#include "types/single_value.h"
#include "types/sort_order.h"

/* JSON with single quotes. */
static const char orders_json[] =
    "{'type':'struct','schema-id':3,'identifier-field-ids':[1],'fields':["
    "{'id':1,'name':'id','required':true,'type':'long','doc':'the key'},"
    "{'id':2,'name':'shipped','required':false,'type':'timestamptz','write-default':'2017-11-16T22:31:08.123456+00:00'}"
    ","
    "{'id':3,'name':'last name','required':false,'type':'string'},"
    "{'id':4,'name':'origin','required':false,'type':{'type':'struct','fields':["
    "{'id':7,'name':'x','required':true,'type':'decimal(9, 2)','initial-default':'14.20'},"
    "{'id':8,'name':'shape','required':false,'type':'geography(srid:4326, karney)'}]},'initial-default':{}},"
    "{'id':5,'name':'points','required':false,'type':{'type':'list','element-id':9,'element-required':true,'element':"
    "{'type':'struct','fields':[{'id':10,'name':'y','required':false,'type':'fixed[2]','write-default':'00ff'},"
    "{'id':11,'name':'z','required':false,'type':'geometry(a,b)'}]}}},"
    "{'id':6,'name':'tags','required':false,'type':{'type':'map','key-id':12,'key':'uuid','value-id':13,"
    "'value-required':false,'value':'float'},"
    "'write-default':{'keys':['f79c3e09-677c-4bbd-a479-3f349cb785e7'],'values':[1.5]}}]}";

static arena scratch;

static json_t *parse_quoted(const char *text)
{
    char *copy = arena_strdup(&scratch, text);
    for (char *quote = strchr(copy, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    json_t *json;
    assert_ok(json_parse(slice_from_string(copy), &json, error));
    return json;
}

static serac_status read_schema(const char *text, const schema **result, serac_error *error)
{
    json_t *json = parse_quoted(text);
    serac_status status = schema_from_json(&scratch, json, result, error);
    json_decref(json);
    return status;
}

static const schema *orders(void)
{
    const schema *result;
    assert_ok(read_schema(orders_json, &result, error));
    return result;
}

static void assert_json(json_t *actual, const char *expected_text)
{
    json_t *expected = parse_quoted(expected_text);
    if (!json_equal(actual, expected))
        fail_msg("%s", json_dumps(actual, 0));
    json_decref(actual);
    json_decref(expected);
}

static void json_comes_back_as_it_went_in(void **state)
{
    assert_json(schema_to_json(orders()), orders_json);
    const field *origin = schema_find_id(orders(), 4)->field;
    assert_string_equal(value_text(origin->type, origin->initial_default).text, "{\"x\":14.20,\"shape\":null}");
}

static void columns_are_found_by_id_and_by_path(void **state)
{
    const schema *table = orders();
    assert_int_equal(table->highest_field_id, 13);
    assert_string_equal(schema_find_id(table, 10)->path, "points.element.y");
    assert_true(schema_find_id(table, 10)->repeated);
    assert_true(schema_find_id(table, 7)->nullable);
    assert_int_equal(schema_find_name(table, "ORIGIN.X")->field->id, 7);
    assert_int_equal(schema_find_name(table, "points.y")->field->id, 10);
    assert_null(schema_find_id(table, 14));
    const schema_column *column;
    assert_fails(schema_resolve(table, "shiped", &column, error), SERAC_INVALID, "did you mean shipped?");
}

static void bad_schemas_are_refused_by_cause(void **state)
{
    static const struct {
        const char *fields;
        serac_status status;
        const char *words;
    } cases[] = {
        {"'int'},{'id':1,'name':'b','required':true,'type':'int'}]", SERAC_INVALID, "both have the field id 1"},
        {"'int'},{'id':2,'name':'a','required':true,'type':'int'}]", SERAC_INVALID, "two columns are named a"},
        {"'double'}],'identifier-field-ids':[1]", SERAC_INVALID, "a cannot be an identifier field"},
        {"'interval'}]", SERAC_UNSUPPORTED, "field a: the type interval"},
        {"'decimal(39,2)'}]", SERAC_INVALID, "wrong parameters"},
        {"'int','write-default':3000000000}]", SERAC_INVALID, "write-default"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const schema *result;
        const char *text = arena_printf(
            &scratch, "{'type':'struct','fields':[{'id':1,'name':'a','required':true,'type':%s}", cases[i].fields);
        assert_fails(read_schema(text, &result, error), cases[i].status, cases[i].words);
    }
}

static void fresh_ids_number_a_struct_before_its_insides(void **state)
{
    int32_t last_id = 0;
    const data_type *type;
    assert_ok(type_assign_ids(&scratch, orders()->type, NULL, &last_id, &type, error));
    assert_true(type_equal(type, orders()->type));
    assert_int_equal(last_id, 13);
}

static void selection_keeps_parents_and_cuts_defaults(void **state)
{
    const data_type *type;
    assert_ok(type_select(&scratch, orders()->type, (int32_t[]){11, 7, 13}, 3, &type, error));
    assert_int_equal(type->field_count, 3);
    assert_string_equal(value_text(type->fields[0].type, type->fields[0].initial_default).text, "{\"x\":14.20}");
    assert_int_equal(type->fields[1].type->fields[0].type->field_count, 1);
    assert_int_equal(type->fields[2].type->field_count, 2);
}

static void bounds_are_decoded_by_length(void **state)
{
    static const struct {
        const char *type;
        slice bytes;
        const char *expected;
    } cases[] = {
        {"long", {(const uint8_t *)"\xfe\xff\xff\xff", 4}, "-2"},
        {"double", {(const uint8_t *)"\x00\x00\xc0\x3f", 4}, "1.5"},
        {"timestamp", {(const uint8_t *)"\x01\x00\x00\x00", 4}, "1970-01-02T00:00:00"},
        {"decimal(9,0)", {(const uint8_t *)"\xfe\x0c", 2}, "-500"},
        {"timestamp_ns", {(const uint8_t *)"\xff\xff\xff\x7f", 4}, NULL},
        {"int", {(const uint8_t *)"\x01\x00", 2}, NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const data_type *type;
        value item;
        assert_ok(type_parse(&scratch, cases[i].type, &type, error));
        assert_int_equal(single_value_decode(type, cases[i].bytes, &item), cases[i].expected != NULL);
        if (cases[i].expected)
            assert_string_equal(value_text(type, &item).text, cases[i].expected);
    }
    buffer bytes = {0};
    single_value_append(&bytes, type_decimal(&scratch, 9, 0), &VALUE_DECIMAL(-500));
    assert_string_equal(buffer_finish(&bytes, &scratch), "\xfe\x0c");
}

static serac_status bind_spec(const char *text, const partition_spec **spec, serac_error *error)
{
    term_list terms;
    TRY(terms_parse_partition(&scratch, slice_from_string(text), &terms, error));
    return partition_spec_bind(&scratch, &terms, orders(), spec, error);
}

static void every_spelling_of_a_spec_means_the_same(void **state)
{
    static const char *const spellings[] = {
        "month(shipped), bucket(8, id), truncate(1, `last name`), origin.x",
        " ( MONTHS(Shipped),system.bucket(id,8), truncate(\"last name\", 1), identity(origin . `x`) ) ",
    };
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        const partition_spec *spec;
        assert_ok(bind_spec(spellings[i], &spec, error));
        buffer text = {0};
        partition_spec_append_text(&text, spec, orders());
        assert_string_equal(buffer_finish(&text, &scratch), spellings[0]);

        field fields[4];
        for (size_t j = 0; j < COUNT_OF(fields); j++)
            fields[j] = partition_field_result(&spec->fields[j], schema_find_id(orders(), spec->fields[j].source_id));
        const data_type *type = type_nested(&scratch, TYPE_STRUCT, fields, COUNT_OF(fields));
        value tuple[] = {VALUE_INTEGER(653), VALUE_NULL, value_from_string("a/b"), VALUE_DECIMAL(5)};
        partition_spec_append_path(&text, spec, type, tuple);
        assert_string_equal(buffer_finish(&text, &scratch),
                            "shipped_month=2024-06/id_bucket=null/last+name_trunc=a%2Fb/origin.x=0.05");
    }
}

static void bad_specs_are_refused_by_cause(void **state)
{
    static const char *const cases[][2] = {
        {"week(shipped)", "no transform named week"}, {"bucket(id)", "a positive number at character 10"},
        {"month(id)", "does not apply to id"},        {"points.y", "inside a list"},
        {"day(shipped), hour(shipped)", "redundant"}, {"day(shipped) AS id", "name of another column"},
        {"id,", "a column name at the end"},          {"origin", "does not apply"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const partition_spec *spec;
        assert_fails(bind_spec(cases[i][0], &spec, error), SERAC_INVALID, cases[i][1]);
    }
}

static void sort_orders_take_the_null_order_of_their_direction(void **state)
{
    term_list terms;
    const sort_order *order;
    assert_ok(terms_parse_sort(&scratch, slice_from_string("day(shipped) desc, id NULLS LAST"), &terms, error));
    assert_ok(sort_order_bind(&scratch, &terms, orders(), &order, error));
    assert_json(
        sort_order_to_json(order),
        "{'order-id':1,'fields':[{'transform':'day','source-id':2,'direction':'desc','null-order':'nulls-last'},"
        "{'transform':'identity','source-id':1,'direction':'asc','null-order':'nulls-last'}]}");
}

static void a_mapping_keeps_old_names_and_moves_reused_ones(void **state)
{
    const name_mapping *mapping;
    assert_ok(name_mapping_parse(
        &scratch, "[{\"field-id\":1,\"names\":[\"key\"]},{\"field-id\":90,\"names\":[\"tags\"]}]", &mapping, error));
    assert_ok(name_mapping_update(&scratch, mapping, orders()->type, &mapping, error));
    assert_int_equal(name_mapping_find(mapping, "key")->field_id, 1);
    assert_int_equal(name_mapping_find(mapping, "id")->field_id, 1);
    assert_int_equal(name_mapping_find(mapping, "tags")->field_id, 6);

    int32_t last_id = 100;
    const data_type *file_type;
    assert_ok(type_assign_ids(&scratch, orders()->type, NULL, &last_id, &file_type, error));
    assert_ok(name_mapping_apply(&scratch, mapping, file_type, &file_type, error));
    assert_true(type_equal(file_type, orders()->type));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json_comes_back_as_it_went_in),
        cmocka_unit_test(columns_are_found_by_id_and_by_path),
        cmocka_unit_test(bad_schemas_are_refused_by_cause),
        cmocka_unit_test(fresh_ids_number_a_struct_before_its_insides),
        cmocka_unit_test(selection_keeps_parents_and_cuts_defaults),
        cmocka_unit_test(bounds_are_decoded_by_length),
        cmocka_unit_test(every_spelling_of_a_spec_means_the_same),
        cmocka_unit_test(bad_specs_are_refused_by_cause),
        cmocka_unit_test(sort_orders_take_the_null_order_of_their_direction),
        cmocka_unit_test(a_mapping_keeps_old_names_and_moves_reused_ones),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&scratch);
    return failures;
}
