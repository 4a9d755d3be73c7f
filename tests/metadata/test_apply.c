/* Requirements, snapshots and the logs. */
#include "support/unit.h"

#include "metadata/evolve.h"
#include "metadata/subject.h"

static void commit_append(subject *test, int64_t snapshot_id)
{
    subject_append(test, snapshot_id);
    assert_ok(subject_commit(test, error));
}

static void commit_property(subject *test, const char *key, const char *text)
{
    properties set = {0};
    assert_true(properties_set(&test->arena, &set, key, text));
    assert_ok(evolve_properties(&test->arena, test->table, &set, NULL, &test->changes, error));
    assert_ok(subject_commit(test, error));
}

static void each_stale_requirement_is_a_conflict(void **state)
{
    static const struct {
        metadata_requirement requirement;
        const char *words;
    } cases[] = {
        {{REQUIRE_CREATE}, "table already exists"},
        {{REQUIRE_TABLE_UUID, "other"}, "UUID does not match"},
        {{REQUIRE_REF_SNAPSHOT_ID, "main", SNAPSHOT_NONE}, "branch main was created concurrently"},
        {{REQUIRE_REF_SNAPSHOT_ID, "main", 6}, "branch main has changed"},
        {{REQUIRE_REF_SNAPSHOT_ID, "audit", 7}, "audit is missing"},
        {{REQUIRE_LAST_ASSIGNED_FIELD_ID, .number = 5}, "last assigned field id changed"},
        {{REQUIRE_CURRENT_SCHEMA_ID, .number = 1}, "current schema changed"},
        {{REQUIRE_LAST_ASSIGNED_PARTITION_ID, .number = 999}, "last assigned partition id changed"},
        {{REQUIRE_DEFAULT_SPEC_ID, .number = 1}, "default partition spec changed"},
        {{REQUIRE_DEFAULT_SORT_ORDER_ID, .number = 1}, "default sort order changed"},
    };
    subject test = subject_create(2, "day");
    commit_append(&test, 7);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_ok(changes_require(&test.arena, &test.changes, cases[i].requirement, error));
        assert_fails(subject_commit(&test, error), SERAC_CONFLICT, cases[i].words);
    }
    subject_free(&test);
}

static void a_commit_that_changes_nothing_gives_its_base(void **state)
{
    subject test = subject_create(2, "");
    commit_property(&test, "owner", "ada");
    const table_metadata *before = table_metadata_retain(test.table);
    commit_property(&test, "owner", "ada");
    assert_ptr_equal(test.table, before);
    table_metadata_release(before);
    subject_free(&test);
}

static void numbers_go_on_after_a_rollback_and_stale_ones_conflict(void **state)
{
    subject test = subject_create(3, "");
    commit_append(&test, INT64_MAX);
    commit_append(&test, 2);
    subject_add(&test, (metadata_update){UPDATE_SET_SNAPSHOT_REF, .ref = {MAIN_BRANCH, INT64_MAX}});
    assert_ok(subject_commit(&test, error));
    assert_int_equal(test.table->current_snapshot->id, INT64_MAX);
    assert_int_equal(test.table->last_sequence_number, 2);
    assert_int_equal(test.table->next_row_id, 20);
    assert_null(table_metadata_snapshot_at(test.table, 1999));
    assert_int_equal(table_metadata_snapshot_at(test.table, 3999)->id, 2);
    assert_int_equal(table_metadata_snapshot_at(test.table, 4000)->id, INT64_MAX);

    subject_append(&test, 3);
    ((snapshot *)test.changes.updates.items[0].snapshot)->sequence_number = 2;
    assert_fails(subject_commit(&test, error), SERAC_CONFLICT, "sequence number 2");
    subject_append(&test, 3);
    ((snapshot *)test.changes.updates.items[0].snapshot)->first_row_id = 10;
    assert_fails(subject_commit(&test, error), SERAC_CONFLICT, "first-row-id");
    subject_append(&test, 3);
    ((snapshot *)test.changes.updates.items[0].snapshot)->parent_id = 3;
    assert_fails(subject_commit(&test, error), SERAC_INVALID, "its own ancestor");
    subject_free(&test);
}

static void time_never_runs_back(void **state)
{
    subject test = subject_create(1, "");
    commit_append(&test, 1);
    test.now_ms = 5;
    commit_append(&test, 2);
    assert_int_equal(test.table->last_updated_ms, 2000);
    assert_int_equal(test.table->snapshot_log.items[1].timestamp_ms, 2000);
    subject_free(&test);
}

static void the_snapshot_log_has_no_intermediate_entries_and_no_gaps(void **state)
{
    subject test = subject_create(2, "");
    commit_append(&test, 1);
    commit_append(&test, 2);
    subject_append(&test, 3);
    commit_append(&test, 4);
    assert_int_equal(test.table->snapshot_log.count, 3);

    statistics_file file = {2, "2.stats"};
    subject_add(&test, (metadata_update){UPDATE_SET_STATISTICS, .statistics = &file});
    subject_add(&test, (metadata_update){UPDATE_SET_SNAPSHOT_REF, .ref = {"v2", 2, true}});
    assert_ok(subject_commit(&test, error));
    subject_add(&test, (metadata_update){UPDATE_REMOVE_SNAPSHOTS, .ids = {(int64_t[]){2, 99}, 2}});
    assert_ok(subject_commit(&test, error));
    assert_int_equal(test.table->snapshots.count, 3);
    assert_int_equal(test.table->snapshot_log.count, 1);
    assert_int_equal(test.table->statistics.count, 0);
    assert_null(table_metadata_ref(test.table, "v2"));
    subject_free(&test);
}

static void the_metadata_log_keeps_the_newest_files(void **state)
{
    subject test = subject_create(2, "");
    commit_property(&test, "write.metadata.previous-versions-max", "2");
    for (int64_t id = 1; id <= 3; id++)
        commit_append(&test, id);
    assert_int_equal(test.table->metadata_log.count, 2);
    assert_string_equal(test.table->metadata_log.items[0].metadata_file, "2.json");
    assert_string_equal(test.table->metadata_log.items[1].metadata_file, "3.json");
    subject_free(&test);
}

static void versions_only_rise_and_the_uuid_stays(void **state)
{
    subject test = subject_create(1, "day");
    commit_append(&test, 1);
    commit_property(&test, "format-version", "3");
    assert_int_equal(test.table->format_version, 3);
    assert_null(properties_get(&test.table->properties, "format-version", NULL));
    subject_add(&test, (metadata_update){UPDATE_UPGRADE_FORMAT_VERSION, .number = 2});
    assert_fails(subject_commit(&test, error), SERAC_INVALID, "cannot downgrade");
    subject_add(&test, (metadata_update){UPDATE_UPGRADE_FORMAT_VERSION, .number = 4});
    assert_fails(subject_commit(&test, error), SERAC_UNSUPPORTED, "format version 4");
    subject_add(&test, (metadata_update){UPDATE_ASSIGN_UUID, .text = "f79c3e09-677c-4bbd-a479-3f349cb785e7"});
    assert_fails(subject_commit(&test, error), SERAC_INVALID, "never change");
    subject_free(&test);
}

static void a_new_version_shares_the_snapshots_of_its_base(void **state)
{
    subject test = subject_create(2, "");
    commit_append(&test, 1);
    const snapshot *first = test.table->current_snapshot;
    commit_append(&test, 2);
    assert_ptr_equal(table_metadata_parent(test.table, test.table->current_snapshot), first);
    assert_true(table_metadata_is_ancestor(test.table, 1, 2));
    assert_false(table_metadata_is_ancestor(test.table, 2, 1));
    subject_free(&test);
}

static serac_status define_view(subject *test, const view_metadata **view, const char *dialect, const char *sql,
                                serac_error *error)
{
    view_definition definition = {test->table->schema, .location = "/warehouse/v"};
    metadata_changes changes = {0};
    const view_metadata *next;
    assert_true(list_push(&test->arena, &definition.version.representations, (view_representation){dialect, sql}));
    assert_true(properties_set(&test->arena, &definition.properties, "version.history.num-entries", "2"));
    TRY(changes_define_view(&test->arena, *view, &definition, &changes, error));
    TRY(view_metadata_apply(*view, &changes, 0, &next, error));
    view_metadata_release(*view);
    *view = next;
    return SERAC_OK;
}

static void views_reuse_and_expire_versions(void **state)
{
    subject test = subject_create(2, "");
    const view_metadata *view = NULL;
    assert_ok(define_view(&test, &view, "duckdb", "SELECT 1", error));
    assert_ok(define_view(&test, &view, "duckdb", "SELECT 2", error));
    assert_ok(define_view(&test, &view, "duckdb", "SELECT 1", error));
    assert_int_equal(view->version->id, 1);
    assert_ok(define_view(&test, &view, "duckdb", "SELECT 3", error));
    assert_int_equal(view->schemas.count, 1);
    assert_int_equal(view->versions.count, 2);
    assert_int_equal(view->version_log.count, 1);
    assert_string_equal(view_version_sql(view->version, "DuckDB"), "SELECT 3");
    assert_fails(define_view(&test, &view, "spark", "SELECT 3", error), SERAC_INVALID, "lose its duckdb dialect");
    view_metadata_release(view);
    subject_free(&test);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_stale_requirement_is_a_conflict),
        cmocka_unit_test(a_commit_that_changes_nothing_gives_its_base),
        cmocka_unit_test(numbers_go_on_after_a_rollback_and_stale_ones_conflict),
        cmocka_unit_test(time_never_runs_back),
        cmocka_unit_test(the_snapshot_log_has_no_intermediate_entries_and_no_gaps),
        cmocka_unit_test(the_metadata_log_keeps_the_newest_files),
        cmocka_unit_test(versions_only_rise_and_the_uuid_stays),
        cmocka_unit_test(a_new_version_shares_the_snapshots_of_its_base),
        cmocka_unit_test(views_reuse_and_expire_versions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
