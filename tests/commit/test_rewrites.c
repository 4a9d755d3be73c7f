/* A rewrite that read an older version of the table commits after a rival. */
#include "support/unit.h"

#include "commit/ledger.h"
#include "metadata/evolve.h"
#include "table/maintenance/compact/compact.h"
#include "table/refs.h"

#define ROWS "0=1 1=1 4=1 5=1"

typedef struct race {
    ledger books;
    serac_table *stale;
    serac_table *rival;
} race;

static race start(int format_version)
{
    race made = {ledger_new()};
    ledger_create(&made.books, "t", format_version, "truncate(4, id)", "merge-on-read", "serializable");
    made.rival = ledger_open(&made.books, "t");
    assert_ok(ledger_append(made.rival, ROWS, error));
    return made;
}

static void finish(race *both, const char *expected_rows)
{
    assert_ok(table_refresh(both->rival, error));
    assert_string_equal(ledger_text(both->rival).text, expected_rows);
    serac_table_close(both->stale);
    serac_table_close(both->rival);
    ledger_free(&both->books);
}

static serac_status set_spec(void *text, arena *arena, const table_metadata *base, metadata_changes *changes,
                             serac_error *error)
{
    term_list terms = {0};
    TRY(terms_parse_partition(arena, slice_from_string(text), &terms, error));
    return evolve_set_spec(arena, base, &terms, changes, error);
}

static void rows_that_change_spec_do_not_escape_an_equality_delete(void **state)
{
    (void)state;
    race both = start(2);
    assert_ok(table_commit_action(both.rival, set_spec, "id", error));
    both.stale = ledger_open(&both.books, "t");
    assert_ok(table_commit_action(both.rival, set_spec, "truncate(4, id)", error));
    assert_ok(ledger_delete_by_equality(both.rival, 1, error));
    size_t file_count = ledger_file_count(both.rival);
    assert_fails(ledger_compact(both.stale, error), SERAC_CONFLICT, "no-deletes-for-removed-files");
    assert_int_equal(ledger_file_count(both.rival), file_count);
    finish(&both, "0=1 4=1 5=1");
}

static void partial_progress_commits_the_groups_that_do_not_conflict(void **state)
{
    (void)state;
    race both = start(2);
    both.stale = ledger_open(&both.books, "t");
    assert_ok(ledger_delete(both.rival, "id = 1", error));
    property settings[] = {{"rewrite-all", "true"}, {"partial-progress.enabled", "true"}};
    compact_options options = {.settings = {settings, COUNT_OF(settings)}};
    compact_result result;
    assert_ok(table_rewrite_data_files(both.stale, &options, &result, error));
    assert_int_equal(result.failed_files, 1);
    assert_int_equal(result.rewritten_files, 1);
    finish(&both, "0=1 4=1 5=1");
}

static void a_compaction_does_not_undo_converted_deletes(void **state)
{
    (void)state;
    for (int version = 2; version <= 3; version++) {
        race both = start(version);
        both.stale = ledger_open(&both.books, "t");
        assert_ok(ledger_delete_by_equality(both.rival, 1, error));
        assert_ok(table_convert_equality_deletes(both.rival, &(compact_options){0}, &(compact_result){0}, error));
        assert_fails(ledger_compact(both.stale, error), SERAC_CONFLICT, "no-deletes-for-removed-files");
        finish(&both, "0=1 4=1 5=1");
    }
}

static void a_conversion_does_not_drop_deletes_that_compacted_files_need(void **state)
{
    (void)state;
    race both = start(2);
    serac_table *compactor = ledger_open(&both.books, "t");
    assert_ok(ledger_delete_by_equality(both.rival, 1, error));
    both.stale = ledger_open(&both.books, "t");
    assert_ok(ledger_compact(compactor, error));
    serac_table_close(compactor);
    assert_fails(table_convert_equality_deletes(both.stale, &(compact_options){0}, &(compact_result){0}, error),
                 SERAC_CONFLICT, "referenced-files-exist");
    finish(&both, "0=1 4=1 5=1");
}

static void a_conversion_does_not_drop_deletes_that_a_rollback_needs(void **state)
{
    race both = start(2);
    assert_ok(ledger_delete_by_equality(both.rival, 1, error));
    int64_t uncompacted = serac_table_snapshot_id(both.rival, NULL);
    assert_ok(ledger_compact(both.rival, error));
    both.stale = ledger_open(&both.books, "t");
    assert_ok(table_rollback_to_snapshot(both.rival, uncompacted, &(head_move){0}, error));
    assert_fails(table_convert_equality_deletes(both.stale, &(compact_options){0}, &(compact_result){0}, error),
                 SERAC_CONFLICT, "no longer leads back");
    finish(&both, "0=1 4=1 5=1");
}

static void rewritten_position_deletes_do_not_stop_a_compaction(void **state)
{
    (void)state;
    race both = start(2);
    assert_ok(ledger_delete(both.rival, "id = 1", error));
    both.stale = ledger_open(&both.books, "t");
    compact_options options = {.settings = {&(property){"rewrite-all", "true"}, 1}};
    assert_ok(table_rewrite_position_deletes(both.rival, &options, &(compact_result){0}, error));
    assert_ok(ledger_compact(both.stale, error));
    finish(&both, "0=1 4=1 5=1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_that_change_spec_do_not_escape_an_equality_delete),
        cmocka_unit_test(partial_progress_commits_the_groups_that_do_not_conflict),
        cmocka_unit_test(a_compaction_does_not_undo_converted_deletes),
        cmocka_unit_test(a_conversion_does_not_drop_deletes_that_compacted_files_need),
        cmocka_unit_test(a_conversion_does_not_drop_deletes_that_a_rollback_needs),
        cmocka_unit_test(rewritten_position_deletes_do_not_stop_a_compaction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
