#include "support/unit.h"

#include "metadata/subject.h"

subject subject_create(int format_version, const char *partition_by)
{
    subject test = {.now_ms = 1000};
    arena *own = &test.arena;
    field origin[] = {{0, "x", type_of(TYPE_INT)}, {0, "y", type_of(TYPE_FLOAT)}};
    field point[] = {{0, "z", type_of(TYPE_INT)}};
    field element[] = {{0, "item", type_nested(own, TYPE_STRUCT, point, 1)}};
    field columns[] = {{0, "id", type_of(TYPE_LONG), true},
                       {0, "day", type_of(TYPE_DATE)},
                       {0, "amount", type_decimal(own, 10, 2)},
                       {0, "origin", type_nested(own, TYPE_STRUCT, origin, 2)},
                       {0, "points", type_nested(own, TYPE_LIST, element, 1)}};
    table_definition definition = {.location = "/warehouse/t/"};
    assert_true(properties_set(own, &definition.properties, "format-version", arena_printf(own, "%d", format_version)));
    assert_ok(table_definition_bind(own, type_nested(own, TYPE_STRUCT, columns, COUNT_OF(columns)),
                                    subject_terms(&test, partition_by), NULL, &definition, error));
    assert_ok(changes_create_table(own, &definition, &test.changes, error));
    assert_ok(subject_commit(&test, error));
    return test;
}

void subject_free(subject *test)
{
    table_metadata_release(test->table);
    arena_free(&test->arena);
}

term_list *subject_terms(subject *test, const char *text)
{
    term_list *terms = arena_new(&test->arena, term_list, 1);
    assert_ok(terms_parse_partition(&test->arena, slice_from_string(text), terms, error));
    return terms;
}

void subject_add(subject *test, metadata_update update)
{
    assert_ok(changes_add(&test->arena, &test->changes, update, error));
}

void subject_append(subject *test, int64_t snapshot_id)
{
    const table_metadata *table = test->table;
    int64_t waiting = (int64_t)test->changes.updates.count / 2;
    snapshot *added = arena_new(&test->arena, snapshot, 1);
    *added = (snapshot){.id = snapshot_id,
                        .parent_id = table->current_snapshot ? table->current_snapshot->id : SNAPSHOT_NONE,
                        .sequence_number = table->format_version > 1 ? table->last_sequence_number + 1 + waiting : 0,
                        .timestamp_ms = test->now_ms,
                        .manifest_list = "/warehouse/t/metadata/list.avro",
                        .operation = OPERATION_APPEND,
                        .schema_id = table->schema->id,
                        .first_row_id = table->format_version > 2 ? table->next_row_id + 10 * waiting : METADATA_UNSET,
                        .added_rows = 10};
    subject_add(test, (metadata_update){UPDATE_ADD_SNAPSHOT, .snapshot = added});
    subject_add(test, (metadata_update){UPDATE_SET_SNAPSHOT_REF, .ref = {MAIN_BRANCH, snapshot_id}});
}

static void assert_text_is_stable(const table_metadata *table)
{
    buffer first = {0};
    buffer second = {0};
    const table_metadata *parsed;
    table_metadata_append_json(&first, table);
    assert_ok(table_metadata_parse(buffer_slice(&first), NULL, &parsed, error));
    assert_true(schema_equal(parsed->schema, table->schema));
    table_metadata_append_json(&second, parsed);
    assert_string_equal(buffer_string(&first), buffer_string(&second));
    table_metadata_release(parsed);
    buffer_free(&first);
    buffer_free(&second);
}

static serac_status apply_received(const subject *test, const table_metadata **next, serac_error *error)
{
    arena received = {0};
    metadata_changes changes;
    json_t *json = changes_to_json(&test->changes);
    serac_status status = changes_from_json(&received, json, &changes, error);
    if (status == SERAC_OK)
        status = table_metadata_apply(test->table, &changes, test->now_ms, next, error);
    json_decref(json);
    arena_free(&received);
    return status;
}

serac_status subject_commit(subject *test, serac_error *error)
{
    const table_metadata *next = NULL;
    TRY(changes_derive_requirements(&test->arena, test->table, &test->changes, error));
    serac_status status = apply_received(test, &next, error);
    test->changes = (metadata_changes){0};
    TRY(status);
    if (next != test->table)
        TRY(table_metadata_set_location(next, arena_printf(&test->arena, "%d.json", test->commit_count++), error));
    table_metadata_release(test->table);
    test->table = next;
    test->now_ms += 1000;
    assert_text_is_stable(next);
    return SERAC_OK;
}
