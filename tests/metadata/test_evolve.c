/* Schema and partition evolution, and replacement. */
#include "support/unit.h"

#include "arrow/value_text.h"
#include "metadata/evolve.h"
#include "metadata/subject.h"

static serac_status alter(subject *test, column_change change, serac_error *error)
{
    TRY(evolve_schema(&test->arena, test->table, &change, 1, &test->changes, error));
    return subject_commit(test, error);
}

static serac_status repartition(subject *test, const char *dropped, const char *added, serac_error *error)
{
    TRY(evolve_spec(&test->arena, test->table, subject_terms(test, dropped), subject_terms(test, added), &test->changes,
                    error));
    return subject_commit(test, error);
}

/* "path=id" for each column, or "name=id:transform" for each partition field. */
static const char *columns_of(subject *test)
{
    buffer text = {0};
    const schema *current = test->table->schema;
    for (size_t i = 0; i < current->column_count; i++)
        buffer_printf(&text, "%s%s=%d", i ? " " : "", current->columns[i].path, current->columns[i].field->id);
    return buffer_finish(&text, &test->arena);
}

static const char *partitions_of(subject *test)
{
    buffer text = {0};
    for (size_t i = 0; i < test->table->spec->field_count; i++) {
        const partition_field *item = &test->table->spec->fields[i];
        buffer_printf(&text, "%s%s=%d:%s", i ? " " : "", item->name, item->field_id,
                      transform_text(item->transform).text);
    }
    return buffer_finish(&text, &test->arena);
}

static void columns_change_at_any_depth_and_ids_are_never_reused(void **state)
{
    subject test = subject_create(2, "");
    column_change edits[] = {
        {COLUMN_DROP, "amount"},
        {COLUMN_ADD, NULL, {.name = "amount", .type = type_of(TYPE_STRING)}, .place = PLACE_FIRST},
        {COLUMN_ADD, "points", {.name = "w", .type = type_of(TYPE_INT)}},
        {COLUMN_RENAME, "origin.x", .text = "east"},
        {COLUMN_MOVE, "origin.east", .place = PLACE_AFTER, .sibling = "y"},
        {COLUMN_SET_TYPE, "points.z", .type = type_of(TYPE_LONG)},
        {COLUMN_SET_IDENTIFIERS, .paths = {(const char *[]){"id"}, 1}},
    };
    assert_ok(evolve_schema(&test.arena, test.table, edits, COUNT_OF(edits), &test.changes, error));
    assert_ok(subject_commit(&test, error));
    assert_string_equal(columns_of(&test), "amount=10 id=1 day=2 origin=4 origin.y=7 origin.east=6 points=5 "
                                           "points.element=8 points.element.z=9 points.element.w=11");
    assert_int_equal(schema_find_id(test.table->schema, 9)->field->type->kind, TYPE_LONG);
    assert_fails(alter(&test, (column_change){COLUMN_MAKE_OPTIONAL, "id"}, error), SERAC_INVALID, "identifier");
    assert_ok(alter(&test, (column_change){COLUMN_DROP, "points"}, error));
    assert_int_equal(test.table->last_column_id, 11);
    subject_free(&test);
}

static void changes_that_could_lose_values_are_refused(void **state)
{
    subject test = subject_create(2, "bucket(4, origin.x)");
    subject_append(&test, 1);
    assert_ok(subject_commit(&test, error));
    const struct {
        column_change change;
        const char *words;
    } cases[] = {
        {{COLUMN_SET_TYPE, "amount", .type = type_decimal(&test.arena, 8, 2)}, "precision can only grow"},
        {{COLUMN_SET_TYPE, "id", .type = type_of(TYPE_INT)}, "cannot change id from long to int"},
        {{COLUMN_SET_TYPE, "day", .type = type_of(TYPE_TIMESTAMP)}, "needs format version 3"},
        {{COLUMN_DROP, "origin"}, "partitioned by it"},
        {{COLUMN_DROP, "points.element"}, "only its type can change"},
        {{COLUMN_RENAME, "day", .text = "ID"}, "exists already"},
        {{COLUMN_MAKE_REQUIRED, "day"}, "may hold nulls"},
        {{COLUMN_ADD, NULL, {0, "n", type_of(TYPE_INT), true}}, "without a default"},
        {{COLUMN_ADD, NULL, {0, "n", type_of(TYPE_VARIANT)}}, "needs format version 3"},
        {{COLUMN_ADD, NULL, {0, "n", type_decimal(&test.arena, 50, 0)}}, "wrong parameters"},
        {{COLUMN_ADD, "day", {0, "n", type_of(TYPE_INT)}}, "not a struct"},
        {{COLUMN_MOVE, "day", .place = PLACE_AFTER, .sibling = "origin.x"}, "same struct"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_fails(alter(&test, cases[i].change, error), SERAC_INVALID, cases[i].words);
    subject_free(&test);
}

static void defaults_follow_a_promotion_unless_partitions_would_move(void **state)
{
    subject test = subject_create(3, "bucket(2, day)");
    column_change change = {
        COLUMN_ADD, NULL, {0, "due", type_of(TYPE_DATE), true, .initial_default = &VALUE_INTEGER(1)}};
    assert_ok(alter(&test, change, error));
    change = (column_change){COLUMN_SET_TYPE, "due", .type = type_of(TYPE_TIMESTAMP)};
    assert_ok(alter(&test, change, error));
    const field *due = schema_find_name(test.table->schema, "due")->field;
    assert_string_equal(value_text(due->type, due->initial_default).text, "1970-01-02T00:00:00");
    change.path = "day";
    assert_fails(alter(&test, change, error), SERAC_INVALID, "partitions would change");
    subject_free(&test);
}

static void properties_follow_a_renamed_column(void **state)
{
    subject test = subject_create(2, "");
    property settings[] = {{"schema.name-mapping.default", "[{\"field-id\":2,\"names\":[\"day\"]}]"},
                           {"write.metadata.metrics.column.day", "full"},
                           {"write.parquet.dict-encoding-enabled.column.day", "false"}};
    assert_ok(evolve_properties(&test.arena, test.table, &(properties){settings, 3}, NULL, &test.changes, error));
    assert_ok(subject_commit(&test, error));
    assert_ok(alter(&test, (column_change){COLUMN_RENAME, "day", .text = "sold"}, error));
    const name_mapping *mapping;
    assert_ok(table_metadata_name_mapping(&test.arena, test.table, &mapping, error));
    assert_int_equal(name_mapping_find(mapping, "day")->field_id, 2);
    assert_int_equal(name_mapping_find(mapping, "sold")->field_id, 2);
    assert_null(properties_get(&test.table->properties, "write.metadata.metrics.column.day", NULL));
    assert_non_null(properties_get(&test.table->properties, "write.metadata.metrics.column.sold", NULL));
    assert_non_null(properties_get(&test.table->properties, "write.parquet.dict-encoding-enabled.column.sold", NULL));
    subject_free(&test);
}

static void a_union_adds_and_widens_but_never_narrows(void **state)
{
    subject test = subject_create(2, "");
    field origin[] = {{0, "Y", type_of(TYPE_DOUBLE)}, {0, "height", type_of(TYPE_INT), true}};
    field columns[] = {{0, "id", type_of(TYPE_INT)}, {0, "origin", type_nested(&test.arena, TYPE_STRUCT, origin, 2)}};
    const data_type *row = type_nested(&test.arena, TYPE_STRUCT, columns, 2);
    assert_ok(evolve_schema_union(&test.arena, test.table, row, &test.changes, error));
    assert_ok(subject_commit(&test, error));
    assert_int_equal(schema_find_id(test.table->schema, 1)->field->type->kind, TYPE_LONG);
    assert_int_equal(schema_find_id(test.table->schema, 7)->field->type->kind, TYPE_DOUBLE);
    assert_string_equal(schema_find_id(test.table->schema, 10)->path, "origin.height");
    assert_false(schema_find_id(test.table->schema, 10)->field->required);
    assert_ok(evolve_schema_union(&test.arena, test.table, row, &test.changes, error));
    assert_int_equal(test.changes.updates.count, 0);
    subject_free(&test);
}

static void version_1_keeps_a_dropped_partition_field_as_void(void **state)
{
    subject test = subject_create(1, "month(day), id");
    assert_ok(repartition(&test, "month(day)", "", error));
    assert_string_equal(partitions_of(&test), "day_month=1000:void id=1001:identity");
    assert_ok(repartition(&test, "", "months(day)", error));
    assert_string_equal(partitions_of(&test), "day_month_1000=1000:void id=1001:identity day_month=1002:month");
    subject_free(&test);
}

static void version_2_gives_a_partition_field_its_old_id_back(void **state)
{
    subject test = subject_create(2, "month(day), id");
    assert_ok(repartition(&test, "day_month", "bucket(16, amount)", error));
    assert_ok(repartition(&test, "", "month(day)", error));
    assert_string_equal(partitions_of(&test), "id=1001:identity amount_bucket_16=1002:bucket[16] day_month=1000:month");
    assert_fails(repartition(&test, "", "id", error), SERAC_INVALID, "already");
    assert_fails(repartition(&test, "year(day)", "", error), SERAC_INVALID, "not partitioned by year of day");
    assert_ok(evolve_set_spec(&test.arena, test.table, subject_terms(&test, "month(day), id"), &test.changes, error));
    assert_ok(subject_commit(&test, error));
    assert_int_equal(test.table->spec->id, 0);
    subject_free(&test);
}

static void an_old_spec_may_name_a_dropped_column(void **state)
{
    subject test = subject_create(2, "amount");
    assert_ok(repartition(&test, "amount", "day", error));
    assert_ok(alter(&test, (column_change){COLUMN_DROP, "amount"}, error));
    const data_type *type;
    assert_ok(table_metadata_partition_type(&test.arena, test.table, table_metadata_spec(test.table, 0), &type, error));
    assert_int_equal(type->fields[0].type->kind, TYPE_DECIMAL);
    assert_ok(table_metadata_partition_union(&test.arena, test.table, &type, error));
    assert_int_equal(type->field_count, 1);
    assert_string_equal(type->fields[0].name, "day");
    subject_free(&test);
}

static void replacement_keeps_history_and_ids_by_name(void **state)
{
    subject test = subject_create(2, "id, day");
    subject_append(&test, 1);
    assert_ok(subject_commit(&test, error));
    field columns[] = {{0, "note", type_of(TYPE_STRING)}, {0, "day", type_of(TYPE_DATE)}};
    table_definition definition = {0};
    assert_ok(table_definition_bind(&test.arena, type_nested(&test.arena, TYPE_STRUCT, columns, 2),
                                    subject_terms(&test, "day, note"), NULL, &definition, error));
    assert_ok(changes_replace_table(&test.arena, test.table, &definition, &test.changes, error));
    assert_ok(subject_commit(&test, error));
    assert_string_equal(columns_of(&test), "note=10 day=2");
    assert_string_equal(partitions_of(&test), "day=1001:identity note=1002:identity");
    assert_null(test.table->current_snapshot);
    assert_int_equal(test.table->snapshots.count, 1);
    subject_free(&test);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_change_at_any_depth_and_ids_are_never_reused),
        cmocka_unit_test(changes_that_could_lose_values_are_refused),
        cmocka_unit_test(defaults_follow_a_promotion_unless_partitions_would_move),
        cmocka_unit_test(properties_follow_a_renamed_column),
        cmocka_unit_test(a_union_adds_and_widens_but_never_narrows),
        cmocka_unit_test(version_1_keeps_a_dropped_partition_field_as_void),
        cmocka_unit_test(version_2_gives_a_partition_field_its_old_id_back),
        cmocka_unit_test(an_old_spec_may_name_a_dropped_column),
        cmocka_unit_test(replacement_keeps_history_and_ids_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
