/* The public functions that change a table. */
#include "support/unit.h"

#include <stdio.h>

#include "arrow/export.h"
#include "commit/ledger.h"
#include "data/deletes/position_writer.h"
#include "data/write/writer.h"
#include "serac/evolve.h"
#include "serac/row_delta.h"
#include "table/read/scan.h"
#include "types/metadata_columns.h"

static ledger books;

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

static struct ArrowArrayStream *exported(const serac_table *table, const char *rows, struct ArrowArrayStream *stream)
{
    assert_ok(arrow_export_stream(ledger_stream(table, rows), stream, error));
    return stream;
}

#define ROWS(table, text) exported(table, text, &(struct ArrowArrayStream){0})

static void rows_change_through_arrow_streams(void **state)
{
    field columns[] = {{1, "id", type_of(TYPE_LONG)}, {2, "amount", type_of(TYPE_LONG)}};
    struct ArrowSchema schema;
    assert_ok(arrow_export_type(&(data_type){TYPE_STRUCT, .fields = columns, .field_count = 2}, &schema, error));
    serac_table_create_options definition = {sizeof definition, "truncate(4, id)", "amount DESC"};
    serac_table *table = NULL;
    assert_ok(serac_table_create(books.catalog, "streams", &schema, &definition, &table, error));
    schema.release(&schema);

    serac_write_options noted = {sizeof noted, .summary = (const char *[]){"job", "7", NULL}};
    assert_ok(serac_table_append(table, ROWS(table, "0=1 1=1 4=1 5=1 8=1"), &noted, error));
    assert_string_equal(properties_get(&table->metadata->current_snapshot->summary, "job", ""), "7");
    assert_ok(serac_table_overwrite(table, ROWS(table, "2=2"), "id = 1", NULL, error));
    assert_ok(serac_table_overwrite_partitions(table, ROWS(table, "6=3"), NULL, error));
    assert_ok(serac_table_upsert(table, ROWS(table, "0=4 9=4"), (const char *[]){"ID", NULL}, NULL, error));
    assert_ok(serac_table_delete(table, "amount = 1", NULL, error));
    assert_string_equal(ledger_text(table).text, "0=4 2=2 6=3 9=4");

    assert_fails(serac_table_upsert(table, ROWS(table, "0=1"), NULL, NULL, error), SERAC_INVALID, "identifier fields");
    assert_fails(serac_table_delete(table, NULL, NULL, error), SERAC_INVALID, "filter");
    assert_fails(serac_table_overwrite(table, ROWS(table, "0=1"), "id =", NULL, error), SERAC_INVALID,
                 "expected an expression");
    assert_ok(serac_table_delete(table, "true", &(serac_write_options){sizeof noted, "side"}, error));
    assert_int_not_equal(serac_table_snapshot_id(table, "side"), serac_table_snapshot_id(table, NULL));

    serac_table *copy = NULL;
    assert_ok(serac_table_open_file(books.context, serac_table_metadata_location(table), NULL, &copy, error));
    assert_string_equal(ledger_text(copy).text, "0=4 2=2 6=3 9=4");
    assert_fails(serac_table_append(copy, ROWS(copy, "1=1"), NULL, error), SERAC_INVALID, "only be read");
    serac_table_close(copy);
    serac_table_close(table);
}

static serac_status count_rows(void *count, vector *batch, serac_error *error)
{
    *(size_t *)count += batch->length;
    return SERAC_OK;
}

static void an_upsert_keeps_row_ids_even_a_part_at_a_time(void **state)
{
    ledger_create(&books, "parts", 3, "", "merge-on-read", "serializable");
    ledger small = books;
    serac_context_options options = {sizeof options, 1, 64 << 20};
    char uri[300];
    snprintf(uri, sizeof uri, "sqlite:///%s/catalog.db", books.folder);
    assert_ok(serac_context_new(&options, &small.context, error));
    assert_ok(serac_catalog_open(small.context, &(serac_catalog_options){sizeof(serac_catalog_options), uri},
                                 &small.catalog, error));
    serac_table *table = ledger_open(&small, "parts");

    vector *batches[300];
    for (size_t i = 0; i < COUNT_OF(batches); i++) {
        batches[i] = vector_new_batch(2, 4096);
        batches[i]->children[0] = vector_new(type_of(TYPE_LONG), 4096, 0);
        batches[i]->children[1] = vector_retain(batches[i]->children[0]);
        for (size_t row = 0; row < 4096; row++)
            ((int64_t *)batches[i]->children[0]->data)[row] = (int64_t)(row * COUNT_OF(batches) + i);
    }
    string_list keys = {(const char *[]){"id"}, 1};
    write_result result;
    for (size_t round = 0; round < 2; round++) {
        vector *ends[] = {batches[0], batches[COUNT_OF(batches) - 1]};
        batch_stream *rows = NULL;
        assert_ok(stream_of_batches(table->metadata->schema->type, round ? batches : ends,
                                    round ? COUNT_OF(batches) : COUNT_OF(ends), &rows, error));
        assert_ok(table_upsert(table, rows, &keys, NULL, &result, error));
        stream_close(rows);
    }
    assert_int_equal(result.rows_deleted, 2 * 4096);
    size_t kept_ids = 0;
    literal first_new_id = {type_of(TYPE_LONG), VALUE_INTEGER(result.rows_deleted)};
    arena memory = {0};
    scan_request request = {.filter = expression_on_id(&memory, EXPRESSION_LT, FIELD_ID_ROW_ID, &first_new_id, 1)};
    batch_stream *kept = NULL;
    assert_ok(table_read(table, &request, &kept, error));
    assert_ok(stream_for_each(kept, count_rows, &kept_ids, error));
    assert_int_equal(kept_ids, result.rows_deleted);
    stream_close(kept);
    arena_free(&memory);
    for (size_t i = 0; i < COUNT_OF(batches); i++)
        vector_release(batches[i]);
    serac_table_close(table);
    serac_catalog_close(small.catalog);
    serac_context_free(small.context);
}

static serac_status write_batch(void *writer, vector *batch, serac_error *error)
{
    return data_writer_write(writer, batch, 0, error);
}

/* Writes one file as another engine would, and describes it. */
static serac_file write_file(arena *memory, serac_table *table, const char *text, serac_file_content content)
{
    data_writer_options options = {.equality_ids = (const int32_t[]){1},
                                   .equality_id_count = content != SERAC_FILE_DATA};
    data_writer *writer = NULL;
    data_file_list files = {0};
    batch_stream *rows = ledger_stream(table, text);
    assert_ok(data_writer_new(table->io, table->metadata, &options, &writer, error));
    assert_ok(stream_for_each(rows, write_batch, writer, error));
    assert_ok(data_writer_finish(writer, &files, error));
    static const char *const partition[] = {"0"};
    static const char *const keys[] = {"id", NULL};
    serac_file file = {
        sizeof file, content, arena_strdup(memory, files.items->file_path), NULL, files.items->record_count, partition,
        1,           keys};
    data_writer_free(writer);
    stream_close(rows);
    return file;
}

static serac_file write_positions(arena *memory, serac_table *table, const char *target, size_t count)
{
    data_file data = DATA_FILE_EMPTY;
    data.file_path = target;
    data.partition = &VALUE_INTEGER(0);
    data.partition_count = 1;
    position_writer *writer = NULL;
    data_file_list files = {0};
    assert_ok(position_writer_new(table->io, table->metadata, GRANULARITY_FILE, &writer, error));
    assert_ok(position_writer_add(writer, &data, (const int64_t[]){0, 1}, count, error));
    assert_ok(position_writer_finish(writer, &files, error));
    serac_file file = {sizeof file,
                       SERAC_FILE_POSITION_DELETES,
                       arena_strdup(memory, files.items->file_path),
                       file_format_name(files.items->file_format),
                       (int64_t)count,
                       .referenced_data_file = target,
                       .content_offset = files.items->content_offset,
                       .content_size = files.items->content_size_in_bytes};
    position_writer_free(writer);
    return file;
}

static serac_status commit_files(serac_table *table, const serac_file *first, const serac_file *second,
                                 serac_error *error)
{
    serac_row_delta delta = {sizeof delta, (const serac_file *[]){first, second, NULL}};
    return serac_table_commit_row_delta(table, &delta, NULL, error);
}

static void an_engine_commits_its_own_files(void **state)
{
    for (int version = 2; version <= 3; version++) {
        arena memory = {0};
        const char *name = version == 2 ? "delta2" : "delta3";
        ledger_create(&books, name, version, "truncate(4, id)", "merge-on-read", "serializable");
        serac_table *table = ledger_open(&books, name);
        serac_file data = write_file(&memory, table, "0=1 1=1 2=1 3=1", SERAC_FILE_DATA);
        serac_file positions = write_positions(&memory, table, data.location, 1);
        serac_file respelled = data;
        respelled.location = arena_printf(&memory, "%.*s//%s", (int)(strrchr(data.location, '/') - data.location),
                                          data.location, strrchr(data.location, '/') + 1);
        assert_fails(commit_files(table, &data, &data, error), SERAC_INVALID, "has that file already");
        assert_fails(commit_files(table, &data, &respelled, error), SERAC_INVALID, "has that file already");
        assert_ok(commit_files(table, &positions, &data, error));
        assert_fails(commit_files(table, &data, NULL, error), SERAC_INVALID, "has that file already");
        assert_fails(commit_files(table, &positions, NULL, error), SERAC_INVALID, "has that file already");
        assert_string_equal(ledger_text(table).text, "1=1 2=1 3=1");

        positions = write_positions(&memory, table, data.location, 2);
        assert_ok(commit_files(table, &positions, NULL, error));
        serac_file keys = write_file(&memory, table, "3=0", SERAC_FILE_EQUALITY_DELETES);
        serac_file replacement = write_file(&memory, table, "3=9", SERAC_FILE_DATA);
        assert_ok(commit_files(table, &keys, &replacement, error));
        assert_string_equal(ledger_text(table).text, "2=1 3=9");

        serac_row_delta twice = {sizeof twice, .removed = (const char *[]){data.location, data.location, NULL}};
        assert_fails(serac_table_commit_row_delta(table, &twice, NULL, error), SERAC_INVALID, "twice");
        assert_fails(commit_files(table, &keys, NULL, error), SERAC_INVALID, "has that file already");

        serac_table *stale = ledger_open(&books, name);
        serac_row_delta removal = {sizeof removal, .removed = (const char *[]){data.location, NULL}};
        assert_ok(serac_table_commit_row_delta(table, &removal, NULL, error));
        assert_string_equal(ledger_text(table).text, "3=9");
        positions = write_positions(&memory, stale, data.location, 2);
        assert_fails(commit_files(table, &positions, NULL, error), SERAC_NOT_FOUND, "not a data file");
        assert_fails(commit_files(stale, &positions, NULL, error), SERAC_CONFLICT, "referenced-files-exist");
        assert_ok(io_stat(table->io, positions.location, &(file_info){0}, error));
        serac_table_close(stale);
        serac_table_close(table);
        arena_free(&memory);
    }
}

static void evolutions_join_a_transaction_and_conflict_with_their_own_kind(void **state)
{
    ledger_create(&books, "evolving", 2, "", "copy-on-write", "serializable");
    serac_table *table = ledger_open(&books, "evolving");
    serac_table *rival = ledger_open(&books, "evolving");
    for (int round = 0; round < 2; round++) {
        assert_ok(serac_table_begin(table, error));
        assert_ok(serac_table_set_partitioning(table, round ? "id" : "bucket(2, id)", error));
        assert_ok(serac_table_set_sort_order(table, "amount", error));
        assert_ok(ledger_append(table, "1=1", error));
        assert_ok(round ? serac_table_set_partitioning(rival, "amount", error) : ledger_append(rival, "2=1", error));
        assert_int_equal(serac_table_commit(table, NULL), round ? SERAC_CONFLICT : SERAC_OK);
    }
    assert_ok(serac_table_refresh(table, error));
    assert_string_equal(table->metadata->spec->fields->name, "amount");
    assert_string_equal(ledger_text(table).text, "1=1 2=1");
    serac_table_close(table);
    serac_table_close(rival);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_change_through_arrow_streams),
        cmocka_unit_test(an_upsert_keeps_row_ids_even_a_part_at_a_time),
        cmocka_unit_test(an_engine_commits_its_own_files),
        cmocka_unit_test(evolutions_join_a_transaction_and_conflict_with_their_own_kind),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
