/* Changes that must not be committed, and deletions that must not happen. */
#include "support/unit.h"

#include "commit/ledger.h"
#include "manifest/manifest_list.h"
#include "table/maintenance/cleanup/expire.h"
#include "table/maintenance/cleanup/moving_table.h"
#include "table/refs.h"

#define ROWS "0=1 1=1 4=1"

static ledger books;
static serac_table *table;
static arena memory;

static int set_up(void **state)
{
    books = ledger_new();
    ledger_create(&books, "t", 2, "truncate(4, id)", "merge-on-read", "serializable");
    table = ledger_open(&books, "t");
    assert_ok(ledger_append(table, ROWS, error));
    return 0;
}

static int tear_down(void **state)
{
    serac_table_close(table);
    ledger_free(&books);
    arena_free(&memory);
    return 0;
}

/* A list of one file in the first partition, which was never written. */
static data_file_list described(file_content content)
{
    static const value first_partition = {0};
    data_file file = DATA_FILE_EMPTY;
    file.content = content;
    file.file_path = "/described.parquet";
    file.file_format = FORMAT_PARQUET;
    file.partition = &first_partition;
    file.partition_count = 1;
    data_file_list files = {0};
    assert_true(list_push(&memory, &files, file));
    return files;
}

static void assert_refused(snapshot_change change, serac_status status, const char *words)
{
    size_t files = ledger_file_count(table);
    assert_fails(table_commit_snapshot(table, &change, NULL, error), status, words);
    assert_int_equal(ledger_file_count(table), files);
}

static void a_change_must_be_what_its_kind_says(void **state)
{
    data_file_list data = described(CONTENT_DATA);
    assert_refused((snapshot_change){CHANGE_APPEND, .added = described(CONTENT_POSITION_DELETES)}, SERAC_INVALID,
                   "only a row delta");
    assert_refused((snapshot_change){CHANGE_APPEND, .removed = data}, SERAC_INVALID, "cannot remove");
    assert_refused((snapshot_change){CHANGE_ROW_DELETE, .added = data}, SERAC_INVALID, "cannot add data");
    assert_refused((snapshot_change){CHANGE_REWRITE_FILES, .added = data}, SERAC_INVALID, "must remove some");
    assert_refused((snapshot_change){CHANGE_APPEND, "side", "audit"}, SERAC_INVALID, "cannot both");
}

static void files_must_fit_the_table(void **state)
{
    data_file_list data = described(CONTENT_DATA);
    data.items->partition_count = 0;
    assert_refused((snapshot_change){CHANGE_APPEND, .added = data}, SERAC_INVALID, "its spec has 1 fields");
    data.items->spec_id = 7;
    assert_refused((snapshot_change){CHANGE_APPEND, .added = data}, SERAC_INVALID, "no partition spec 7");

    serac_table_close(table);
    ledger_create(&books, "old", 1, "truncate(4, id)", "copy-on-write", "serializable");
    table = ledger_open(&books, "old");
    assert_refused((snapshot_change){CHANGE_ROW_DELETE, .added = described(CONTENT_POSITION_DELETES)}, SERAC_INVALID,
                   "cannot hold delete files");
}

static void a_tag_takes_no_writes(void **state)
{
    snapshot_ref tag = {"kept", .snapshot_id = SNAPSHOT_NONE, .is_tag = true};
    assert_ok(table_set_ref(table, &tag, REF_CREATE, error));
    assert_refused((snapshot_change){CHANGE_APPEND, "kept"}, SERAC_INVALID, "is a tag");
}

static void what_is_removed_must_be_there_and_be_replaced(void **state)
{
    assert_refused((snapshot_change){CHANGE_OVERWRITE, .removed = described(CONTENT_DATA)}, SERAC_CONFLICT,
                   "is to be removed");
    const char *path = "/gone.avro";
    snapshot_change change = {CHANGE_REWRITE_MANIFESTS, .removed_manifests = {&path, 1}};
    assert_refused(change, SERAC_CONFLICT, "is to be replaced");
    manifest_list manifests = {0};
    assert_ok(manifest_list_read(&memory, table->io, table->metadata->current_snapshot, &manifests, error));
    path = manifests.items->manifest_path;
    assert_refused(change, SERAC_INVALID, "than those they replace");
}

static void a_delete_of_whole_files_does_not_take_part_of_a_rivals(void **state)
{
    serac_table *stale = ledger_open(&books, "t");
    assert_ok(ledger_append(table, "2=1 3=1", error));
    assert_fails(ledger_delete(stale, "id < 3", error), SERAC_CONFLICT, "only a part");
    serac_table_close(stale);
}

static void a_snapshot_is_published_once(void **state)
{
    int64_t staged[2];
    for (size_t i = 0; i < COUNT_OF(staged); i++)
        assert_ok(
            table_commit_snapshot(table, &(snapshot_change){CHANGE_APPEND, .wap_id = "audit"}, &staged[i], error));
    assert_ok(ledger_append(table, "8=1", error));
    serac_table *stale = ledger_open(&books, "t");
    assert_ok(table_cherry_pick(table, staged[0], &(head_move){0}, error));
    assert_fails(table_cherry_pick(stale, staged[0], &(head_move){0}, error), SERAC_INVALID, "on the branch already");
    assert_fails(table_cherry_pick(stale, staged[1], &(head_move){0}, error), SERAC_INVALID, "published already");
    serac_table_close(stale);
}

static void one_commit_takes_each_table_once_and_one_catalog(void **state)
{
    ledger elsewhere = ledger_connect(&books);
    serac_table *others[] = {ledger_open(&books, "t"), ledger_open(&elsewhere, "t")};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        assert_ok(table_begin(table, error));
        assert_ok(table_begin(others[i], error));
        assert_ok(ledger_append(table, "8=1", error));
        assert_fails(tables_commit((serac_table *[]){table, others[i]}, 2, error),
                     i ? SERAC_UNSUPPORTED : SERAC_INVALID, i ? "several catalogs" : "twice");
        serac_table_close(others[i]);
    }
    ledger_disconnect(&elsewhere);
    assert_ok(tables_commit(&table, 0, error));
    assert_ok(table_refresh(table, error));
    assert_string_equal(ledger_text(table).text, ROWS);
}

static void a_refused_change_deletes_only_the_files_that_it_owns(void **state)
{
    snapshot_change change = {CHANGE_ROW_DELETE, .added = described(CONTENT_DATA)};
    const char *path = change.added.items->file_path = arena_printf(&memory, "%s/borrowed.parquet", books.folder);
    assert_ok(io_write_all(table->io, path, WRITE_NEW, slice_from_string("rows"), error));
    assert_refused(change, SERAC_INVALID, "cannot add data");
    assert_ok(io_stat(table->io, path, &(file_info){0}, error));
    change.owns_added = true;
    assert_refused(change, SERAC_INVALID, "cannot add data");
    assert_fails(io_stat(table->io, path, &(file_info){0}, error), SERAC_NOT_FOUND, "borrowed");
}

static const expire_options expire_all = {{.has_older_than = true, .older_than_ms = INT64_MAX}};

static void nothing_is_deleted_in_a_transaction(void **state)
{
    assert_ok(ledger_delete(table, "id < 4", error));
    assert_ok(table_begin(table, error));
    assert_fails(table_expire_snapshots(table, &expire_all, &(expire_result){0}, error), SERAC_INVALID,
                 "in a transaction");
}

static void a_reader_whose_snapshot_expired_is_told_so(void **state)
{
    serac_table *stale = ledger_open(&books, "t");
    assert_ok(ledger_delete(table, "id < 4", error));
    assert_ok(table_expire_snapshots(table, &expire_all, &(expire_result){0}, error));
    assert_fails(blame_expiry(stale, ledger_try_read(stale, &(balances){0}, error), error), SERAC_CONFLICT,
                 "expired while");
    serac_table_close(stale);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_change_must_be_what_its_kind_says),
        TEST(files_must_fit_the_table),
        TEST(a_tag_takes_no_writes),
        TEST(what_is_removed_must_be_there_and_be_replaced),
        TEST(a_delete_of_whole_files_does_not_take_part_of_a_rivals),
        TEST(a_snapshot_is_published_once),
        TEST(one_commit_takes_each_table_once_and_one_catalog),
        TEST(a_refused_change_deletes_only_the_files_that_it_owns),
        TEST(nothing_is_deleted_in_a_transaction),
        TEST(a_reader_whose_snapshot_expired_is_told_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
