/* Two writers that add existing files to one table at the same time. */
#include "support/unit.h"

#include "commit/ledger.h"
#include "io/location.h"
#include "table/migration/migration.h"

static ledger books;
static arena memory;

static int set_up(void **state)
{
    books = ledger_new();
    ledger_create(&books, "t", 2, "", "merge-on-read", "serializable");
    return 0;
}

static int tear_down(void **state)
{
    ledger_free(&books);
    arena_free(&memory);
    return 0;
}

/* The data folder of a new table with these rows. */
static migration_source folder_of(const char *name, const char *rows)
{
    ledger_create(&books, name, 2, "", "merge-on-read", "serializable");
    serac_table *table = ledger_open(&books, name);
    assert_ok(ledger_append(table, rows, error));
    migration_source source = {location_join(&memory, table->metadata->location, "data"), FORMAT_PARQUET};
    serac_table_close(table);
    return source;
}

/* The second writer has read the table before the first commits. */
static serac_status race(migration_source first, migration_source second, bool allow_duplicates, serac_error *failure)
{
    serac_table *winner = ledger_open(&books, "t");
    serac_table *loser = ledger_open(&books, "t");
    migration_options options = {.allow_duplicates = allow_duplicates};
    migration_result result;
    assert_ok(table_add_files(winner, &first, &options, &result, error));
    serac_status status = table_add_files(loser, &second, &options, &result, failure);
    serac_table_close(winner);
    serac_table_close(loser);
    return status;
}

static void assert_rows(const char *expected)
{
    serac_table *table = ledger_open(&books, "t");
    assert_string_equal(ledger_text(table).text, expected);
    serac_table_close(table);
}

static void the_same_file_is_added_once(void **state)
{
    migration_source folders[] = {folder_of("a", "1=10"), folder_of("b", "2=20")};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        serac_error failure;
        migration_source bare = {location_local_path(folders[i].folder), FORMAT_PARQUET};
        assert_int_equal(race(folders[i], bare, false, &failure), SERAC_CONFLICT);
        assert_non_null(strstr(failure.message, "added-files-are-new"));
    }
    assert_rows("1=10 2=20");
}

static void other_files_are_no_conflict(void **state)
{
    assert_ok(race(folder_of("a", "1=10"), folder_of("b", "2=20"), false, error));
    assert_rows("1=10 2=20");
}

static void duplicates_that_were_allowed_are_no_conflict(void **state)
{
    migration_source folder = folder_of("a", "1=10");
    assert_ok(race(folder, folder, true, error));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_same_file_is_added_once, set_up, tear_down),
        cmocka_unit_test_setup_teardown(other_files_are_no_conflict, set_up, tear_down),
        cmocka_unit_test_setup_teardown(duplicates_that_were_allowed_are_no_conflict, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
