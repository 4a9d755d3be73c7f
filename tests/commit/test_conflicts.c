/* A writer makes a change, a rival commits first, and then the writer commits. */
#include "support/unit.h"

#include <stdio.h>

#include "commit/ledger.h"
#include "serac/evolve.h"
#include "table/refs.h"

#define COPY "copy-on-write"
#define DELTA "merge-on-read"

static ledger books;
static int table_count;

static int set_up(void **state)
{
    books = ledger_new();
    return 0;
}

static int tear_down(void **state)
{
    ledger_free(&books);
    return 0;
}

typedef struct pair {
    serac_table *writer;
    serac_table *rival;
} pair;

/* Two handles on a new table of two partitions, with one file each. */
static pair open_pair(int format_version, const char *mode, const char *isolation)
{
    char name[16];
    snprintf(name, sizeof name, "t%d", table_count++);
    ledger_create(&books, name, format_version, "truncate(4, id)", mode, isolation);
    serac_table *writer = ledger_open(&books, name);
    assert_ok(ledger_append(writer, "0=1 1=1 2=1 4=1 5=1", error));
    return (pair){writer, ledger_open(&books, name)};
}

static void close_pair(pair handles)
{
    serac_table_close(handles.writer);
    serac_table_close(handles.rival);
}

/* The first letter chooses the change. */
static serac_status make_change(serac_table *table, const char *change, serac_error *error)
{
    const char *rest = strchr(change, ' ') + 1;
    switch (change[0]) {
    case 'a':
        return ledger_append(table, rest, error);
    case 'u':
        return ledger_upsert(table, rest, error);
    case 'd':
        return ledger_delete(table, rest, error);
    case 'e':
        return ledger_delete_by_equality(table, rest[0] - '0', error);
    case 'r':
        return ledger_replace_partitions(table, rest, ISOLATION_SERIALIZABLE, error);
    default:
        return ledger_compact(table, error);
    }
}

static const struct race {
    int format_version;
    const char *mode;
    const char *isolation;
    const char *writer;
    const char *rival;
    const char *validation; /* that refuses the writer, or NULL */
    const char *rows;
} races[] = {
    {1, COPY, "serializable", "append 3=1", "delete id < 4", NULL, "3=1 4=1 5=1"},
    {1, COPY, "serializable", "upsert 0=2", "upsert 4=3", NULL, "0=2 1=1 2=1 4=3 5=1"},
    {2, COPY, "snapshot", "upsert 0=2", "upsert 1=3", "removed-files-exist", "0=1 1=3 2=1 4=1 5=1"},
    {2, COPY, "snapshot", "delete id = 0", "equality 1", "no-deletes-for-removed-files", "0=1 2=1 4=1 5=1"},
    {2, COPY, "serializable", "upsert 3=2", "append 3=1", "no-new-data", "0=1 1=1 2=1 3=1 4=1 5=1"},
    {2, COPY, "snapshot", "upsert 3=2", "append 3=1", NULL, "0=1 1=1 2=1 3=3* 4=1 5=1"},
    {2, COPY, "serializable", "delete id < 4", "append 3=1", NULL, "4=1 5=1"},
    {2, DELTA, "serializable", "delete id = 0", "delete id = 1", NULL, "2=1 4=1 5=1"},
    {3, DELTA, "serializable", "delete id = 0", "delete id = 1", "one-vector-for-a-file", "0=1 2=1 4=1 5=1"},
    {3, DELTA, "serializable", "upsert 0=2", "upsert 4=3", NULL, "0=2 1=1 2=1 4=3 5=1"},
    {2, DELTA, "snapshot", "upsert 0=2", "delete id = 0", "no-new-deletes", "1=1 2=1 4=1 5=1"},
    {2, DELTA, "snapshot", "upsert 0=2", "equality 0", "no-new-deletes", "1=1 2=1 4=1 5=1"},
    {2, DELTA, "snapshot", "upsert 0=2", "equality 1", NULL, "0=2 2=1 4=1 5=1"},
    {2, DELTA, "snapshot", "upsert 0=2", "delete id < 4", "referenced-files-exist", "4=1 5=1"},
    {2, DELTA, "snapshot", "delete id = 0", "delete id < 4", NULL, "4=1 5=1"},
    {2, DELTA, "snapshot", "delete id = 0", "compact all", "referenced-rows-unmoved", "0=1 1=1 2=1 4=1 5=1"},
    {2, DELTA, "serializable", "compact all", "equality 1", NULL, "0=1 2=1 4=1 5=1"},
    {3, DELTA, "serializable", "compact all", "delete id = 1", "no-deletes-for-removed-files", "0=1 2=1 4=1 5=1"},
    {3, DELTA, "serializable", "compact all", "append 3=1", NULL, "0=1 1=1 2=1 3=1 4=1 5=1"},
    {2, COPY, "serializable", "replace 3=7", "append 6=1", NULL, "3=7 4=1 5=1 6=1"},
    {2, COPY, "serializable", "replace 3=7", "delete id < 4", "no-removed-data", "4=1 5=1"},
};

static void run_race(const struct race *race)
{
    pair handles = open_pair(race->format_version, race->mode, race->isolation);
    size_t files_before = ledger_file_count(handles.writer);
    assert_ok(table_begin(handles.writer, error));
    assert_ok(make_change(handles.writer, race->writer, error));
    size_t files_written = ledger_file_count(handles.writer) - files_before;
    assert_ok(make_change(handles.rival, race->rival, error));
    size_t files_of_both = ledger_file_count(handles.writer);

    serac_error error = {0};
    serac_status status = serac_table_commit(handles.writer, &error);
    if (status != (race->validation ? SERAC_CONFLICT : SERAC_OK) ||
        (race->validation && !strstr(error.message, race->validation)))
        fail_msg("%s against %s gave status %d: %s", race->writer, race->rival, status, error.message);
    if (race->validation) {
        char rival_id[24];
        snprintf(rival_id, sizeof rival_id, "%" PRId64, serac_table_snapshot_id(handles.rival, NULL));
        assert_non_null(strstr(error.message, rival_id));
        /* Compaction cleans up after itself, which it can do only outside a transaction. */
        assert_true(race->writer[0] == 'c' || ledger_file_count(handles.writer) == files_of_both - files_written);
    }
    assert_ok(table_refresh(handles.rival, error));
    assert_string_equal(ledger_text(handles.rival).text, race->rows);
    close_pair(handles);
}

static void only_real_conflicts_fail_and_they_name_the_snapshot(void **state)
{
    for (size_t i = 0; i < COUNT_OF(races); i++)
        run_race(&races[i]);
}

static void a_retry_takes_new_numbers_and_reuses_its_files(void **state)
{
    pair handles = open_pair(3, COPY, "serializable");
    assert_ok(table_begin(handles.writer, error));
    assert_ok(ledger_append(handles.writer, "8=1", error));
    assert_ok(ledger_append(handles.rival, "9=1 10=1", error));
    size_t files = ledger_file_count(handles.writer);
    assert_ok(serac_table_commit(handles.writer, error));

    const snapshot *made = handles.writer->metadata->current_snapshot;
    assert_int_equal(made->parent_id, serac_table_snapshot_id(handles.rival, NULL));
    assert_int_equal(made->sequence_number, 3);
    assert_int_equal(made->first_row_id, 7);
    assert_string_equal(properties_get(&made->summary, "total-records", ""), "8");
    assert_int_equal(ledger_file_count(handles.writer), files + 1); /* the metadata file */
    assert_true(ledger_row_ids_differ(handles.writer));
    close_pair(handles);
}

static void a_later_step_is_validated_against_commits_before_the_first(void **state)
{
    pair handles = open_pair(2, DELTA, "serializable");
    assert_ok(table_begin(handles.writer, error));
    assert_ok(ledger_append(handles.writer, "8=1", error));
    assert_ok(ledger_upsert(handles.writer, "3=1 8=2", error));
    assert_string_equal(ledger_text(handles.writer).text, "0=1 1=1 2=1 3=1 4=1 5=1 8=2");
    assert_ok(ledger_append(handles.rival, "3=1", error));
    assert_fails(serac_table_commit(handles.writer, error), SERAC_CONFLICT, "no-new-data");
    close_pair(handles);
}

static void row_ids_of_an_uncommitted_snapshot_are_not_reused(void **state)
{
    pair handles = open_pair(3, COPY, "serializable");
    assert_ok(table_begin(handles.writer, error));
    assert_ok(ledger_append(handles.writer, "8=1 9=1", error));
    assert_ok(ledger_upsert(handles.writer, "8=2", error));
    assert_ok(ledger_append(handles.rival, "3=1", error));
    assert_fails(serac_table_commit(handles.writer, error), SERAC_CONFLICT, "renumbers");
    close_pair(handles);
}

static void a_rollback_by_a_rival_conflicts_and_keeps_the_sequence(void **state)
{
    pair handles = open_pair(2, DELTA, "snapshot");
    int64_t first = serac_table_snapshot_id(handles.writer, NULL);
    assert_ok(ledger_append(handles.writer, "8=1", error));
    assert_ok(table_rollback_to_snapshot(handles.rival, first, &(head_move){0}, error));
    assert_fails(ledger_upsert(handles.writer, "0=2", error), SERAC_CONFLICT, "no longer leads back");
    assert_ok(ledger_append(handles.writer, "9=1", error));
    assert_int_equal(handles.writer->metadata->current_snapshot->sequence_number, 3);
    close_pair(handles);
}

static void an_evolution_does_not_fail_a_write_in_flight(void **state)
{
    pair handles = open_pair(1, COPY, "serializable");
    assert_ok(table_begin(handles.writer, error));
    assert_ok(ledger_upsert(handles.writer, "0=2 8=1", error));
    assert_ok(serac_table_set_partitioning(handles.rival, "bucket(2, id)", error));
    assert_ok(serac_table_set_properties(handles.rival, (const char *[]){"format-version", "3", NULL}, NULL, error));
    assert_ok(serac_table_commit(handles.writer, error));
    assert_string_equal(ledger_text(handles.writer).text, "0=2 1=1 2=1 4=1 5=1 8=1");
    assert_true(ledger_row_ids_differ(handles.writer));
    close_pair(handles);
}

static void changes_without_partitions_reach_every_partition(void **state)
{
    pair handles = open_pair(2, COPY, "snapshot");
    assert_ok(serac_table_set_partitioning(handles.rival, "", error));
    assert_ok(ledger_delete_by_equality(handles.rival, 1, error));
    assert_fails(ledger_upsert(handles.writer, "0=2", error), SERAC_CONFLICT, "no-deletes-for-removed-files");
    assert_ok(ledger_replace_partitions(handles.rival, "9=1", ISOLATION_SERIALIZABLE, error));
    assert_string_equal(ledger_text(handles.rival).text, "9=1");
    close_pair(handles);
}

static void position_delete_files_do_not_enter_an_upgraded_table(void **state)
{
    pair handles = open_pair(2, DELTA, "serializable");
    assert_ok(serac_table_set_properties(handles.rival, (const char *[]){"format-version", "3", NULL}, NULL, error));
    assert_fails(ledger_delete(handles.writer, "id = 0", error), SERAC_INVALID, "no new position delete files");
    close_pair(handles);
}

static void a_table_made_again_is_another_table(void **state)
{
    pair handles = open_pair(2, COPY, "serializable");
    assert_ok(serac_catalog_drop_table(books.catalog, handles.writer->name.name, error));
    ledger_create(&books, handles.writer->name.name, 2, "", COPY, "serializable");
    assert_fails(ledger_append(handles.writer, "8=1", error), SERAC_CONFLICT, "dropped");
    close_pair(handles);
}

static void several_tables_change_together_or_not_at_all(void **state)
{
    pair first = open_pair(2, COPY, "serializable");
    pair second = open_pair(2, COPY, "serializable");
    serac_table *both[] = {second.writer, first.writer};
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < 2; i++) {
            assert_ok(table_refresh(both[i], error));
            assert_ok(table_begin(both[i], error));
            assert_ok(ledger_upsert(both[i], "0=9", error));
        }
        assert_ok(ledger_upsert(second.rival, round ? "4=2" : "0=2", error));
        assert_int_equal(tables_commit(both, 2, NULL), round ? SERAC_OK : SERAC_CONFLICT);
        assert_ok(table_refresh(first.rival, error));
        assert_int_equal(ledger_read(first.rival).amounts[0], round ? 9 : 1);
    }
    assert_string_equal(ledger_text(second.writer).text, "0=9 1=1 2=1 4=2 5=1");
    close_pair(first);
    close_pair(second);
}

static void a_failed_step_and_a_rollback_leave_nothing(void **state)
{
    pair handles = open_pair(3, DELTA, "serializable");
    size_t files = ledger_file_count(handles.writer);
    assert_ok(table_begin(handles.writer, error));
    assert_ok(ledger_delete(handles.writer, "id = 1", error));
    assert_fails(ledger_upsert(handles.writer, "0=2 7=1 7=2", error), SERAC_INVALID, "id = 7");
    assert_string_equal(ledger_text(handles.writer).text, "0=1 2=1 4=1 5=1");
    table_rollback(handles.writer);
    assert_string_equal(ledger_text(handles.writer).text, "0=1 1=1 2=1 4=1 5=1");
    assert_int_equal(ledger_file_count(handles.writer), files);
    close_pair(handles);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_real_conflicts_fail_and_they_name_the_snapshot),
        cmocka_unit_test(a_retry_takes_new_numbers_and_reuses_its_files),
        cmocka_unit_test(a_later_step_is_validated_against_commits_before_the_first),
        cmocka_unit_test(row_ids_of_an_uncommitted_snapshot_are_not_reused),
        cmocka_unit_test(a_rollback_by_a_rival_conflicts_and_keeps_the_sequence),
        cmocka_unit_test(an_evolution_does_not_fail_a_write_in_flight),
        cmocka_unit_test(changes_without_partitions_reach_every_partition),
        cmocka_unit_test(position_delete_files_do_not_enter_an_upgraded_table),
        cmocka_unit_test(a_table_made_again_is_another_table),
        cmocka_unit_test(several_tables_change_together_or_not_at_all),
        cmocka_unit_test(a_failed_step_and_a_rollback_leave_nothing),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
