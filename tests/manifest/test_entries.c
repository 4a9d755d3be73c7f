#include "support/unit.h"

#include <math.h>

#include "avro/container.h"
#include "avro/schema.h"
#include "manifest/manifest_list.h"
#include "manifest/reader.h"
#include "manifest/schemas.h"
#include "manifest/writer.h"
#include "support/workbench.h"

#define SNAPSHOT_ID INT64_C(9000000000000000001)

static manifest_entry entry_of(entry_status status, int64_t sequence_number, int64_t records, int64_t first_row_id)
{
    manifest_entry entry = {status, status == ENTRY_ADDED ? MANIFEST_NULL : 5, sequence_number, sequence_number,
                            DATA_FILE_EMPTY};
    entry.file.file_path = "data";
    entry.file.record_count = records;
    entry.file.first_row_id = first_row_id;
    return entry;
}

static manifest_file write_manifest(workbench *bench, const manifest_entry *entries, size_t count)
{
    manifest_writer *writer;
    manifest_file manifest;
    assert_ok(manifest_writer_new(bench->io, bench->table, workbench_path(bench), entries[0].file.spec_id,
                                  MANIFEST_DATA, SNAPSHOT_ID, &writer, error));
    for (size_t i = 0; i < count; i++)
        assert_ok(manifest_writer_put(writer, &entries[i], error));
    assert_ok(manifest_writer_finish(writer, &bench->arena, &manifest, error));
    manifest_writer_free(writer);
    return manifest;
}

/* Writes a list for sequence number 7 and first row id 1000, and reads it back. */
static manifest_list through_list(workbench *bench, const manifest_file *manifests, size_t count, int64_t *added_rows)
{
    snapshot made = {.id = SNAPSHOT_ID, .manifest_list = workbench_path(bench)};
    manifest_list_header header = {bench->table->format_version, made.id, MANIFEST_NULL, 7, 1000};
    manifest_list read = {0};
    assert_ok(manifest_list_write(bench->io, made.manifest_list, &header, manifests, count, added_rows, error));
    assert_ok(manifest_list_read(&bench->arena, bench->io, &made, &read, error));
    assert_int_equal(read.count, count);
    return read;
}

static manifest_entry *read_entries(workbench *bench, const manifest_file *manifest,
                                    const manifest_read_options *options)
{
    manifest_entry_list entries = {0};
    assert_ok(manifest_read(&bench->arena, bench->io, bench->table, manifest, options, &entries, error));
    return entries.items;
}

static void only_added_entries_inherit_sequence_numbers(void **state)
{
    workbench_table(*state, 2);
    manifest_entry entries[] = {entry_of(ENTRY_ADDED, MANIFEST_NULL, 1, -1), entry_of(ENTRY_ADDED, 4, 1, -1),
                                entry_of(ENTRY_EXISTING, 3, 1, -1), entry_of(ENTRY_DELETED, 1, 1, -1)};
    entries[1].file_sequence_number = MANIFEST_NULL;
    manifest_file written = write_manifest(*state, entries, COUNT_OF(entries));
    const manifest_file *listed = through_list(*state, &written, 1, NULL).items;
    assert_true(listed->sequence_number == 7 && listed->min_sequence_number == 3);

    const manifest_entry *read = read_entries(*state, listed, NULL);
    const int64_t expected[][3] = {{SNAPSHOT_ID, 7, 7}, {SNAPSHOT_ID, 4, 7}, {5, 3, 3}, {5, 1, 1}};
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        assert_int_equal(read[i].snapshot_id, expected[i][0]);
        assert_int_equal(read[i].sequence_number, expected[i][1]);
        assert_int_equal(read[i].file_sequence_number, expected[i][2]);
    }
}

static void a_version_1_manifest_keeps_sequence_number_0_in_a_later_table(void **state)
{
    workbench_table(*state, 1);
    manifest_entry entries[] = {entry_of(ENTRY_ADDED, MANIFEST_NULL, 1, -1), entry_of(ENTRY_EXISTING, 0, 1, -1)};
    manifest_file written = write_manifest(*state, entries, COUNT_OF(entries));
    const manifest_file *old = through_list(*state, &written, 1, NULL).items;
    workbench_table(*state, 2);
    const manifest_entry *read = read_entries(*state, through_list(*state, old, 1, NULL).items, NULL);
    assert_true(read[0].sequence_number == 0 && read[1].sequence_number == 0 && read[1].file.content == CONTENT_DATA);
}

/* The figures are those of the spec's example of row lineage. */
static void row_ids_are_assigned_to_manifests_and_inherited_by_files(void **state)
{
    workbench_table(*state, 3);
    manifest_entry first[] = {entry_of(ENTRY_EXISTING, 1, 25, 800), entry_of(ENTRY_ADDED, -1, 50, -1),
                              entry_of(ENTRY_DELETED, 1, 9, -1), entry_of(ENTRY_ADDED, -1, 50, -1)};
    manifest_entry second = entry_of(ENTRY_EXISTING, 1, 100, -1);
    manifest_file manifests[] = {write_manifest(*state, &second, 1), write_manifest(*state, first, COUNT_OF(first)),
                                 write_manifest(*state, &second, 1)};
    manifests[0].first_row_id = 925;
    int64_t added_rows;
    const manifest_file *listed = through_list(*state, manifests, COUNT_OF(manifests), &added_rows).items;
    assert_true(listed[0].first_row_id == 925 && listed[1].first_row_id == 1000 && listed[2].first_row_id == 1125);
    assert_int_equal(added_rows, 225);

    const manifest_entry *read = read_entries(*state, &listed[1], NULL);
    const int64_t expected[] = {800, 1000, MANIFEST_NULL, 1050};
    for (size_t i = 0; i < COUNT_OF(first); i++)
        assert_int_equal(read[i].file.first_row_id, expected[i]);
    assert_int_equal(read_entries(*state, &listed[2], NULL)->file.first_row_id, 1125);
}

static void summaries_bound_all_but_nulls_and_nans(void **state)
{
    workbench_table(*state, 2);
    const value tuples[][3] = {{value_from_string("b"), VALUE_REAL(0.0), VALUE_DECIMAL(-500)},
                               {value_from_string(""), VALUE_REAL(NAN), VALUE_DECIMAL(3)},
                               {VALUE_NULL, VALUE_REAL(-0.0), VALUE_DECIMAL(2)}};
    manifest_entry entries[COUNT_OF(tuples)];
    for (size_t i = 0; i < COUNT_OF(tuples); i++) {
        entries[i] = entry_of(ENTRY_ADDED, MANIFEST_NULL, 1, -1);
        entries[i].file.spec_id = 1;
        entries[i].file.partition = tuples[i];
        entries[i].file.partition_count = 3;
    }
    manifest_file written = write_manifest(*state, entries, COUNT_OF(entries));
    const field_summary *summaries = through_list(*state, &written, 1, NULL).items->partitions;
    assert_true(summaries[0].contains_null && summaries[0].lower_bound.data && summaries[0].lower_bound.size == 0);
    assert_true(slice_equal(summaries[0].upper_bound, slice_from_string("b")));
    assert_true(!summaries[1].contains_null && summaries[1].contains_nan == 1);
    assert_memory_equal(summaries[1].lower_bound.data, &(double){-0.0}, sizeof(double));
    assert_memory_equal(summaries[1].upper_bound.data, &(double){0.0}, sizeof(double));
    assert_true(slice_equal(summaries[2].lower_bound, slice_from_string("\xFE\x0C")));
    assert_true(read_entries(*state, &written, NULL)->file.partition[2].decimal == -500);
}

static void a_reader_decodes_just_the_metrics_that_it_asks_for(void **state)
{
    workbench *bench = *state;
    workbench_table(bench, 2);
    enum {
        COLUMNS = 10000
    };
    column_metrics *metrics = arena_new(&bench->arena, column_metrics, COLUMNS);
    for (int32_t i = 0; i < COLUMNS; i++) {
        slice bound = slice_from_string(arena_printf(&bench->arena, "%*d", i % 100, i));
        metrics[i] = (column_metrics){COLUMNS - i, 1, i, i % 2 ? MANIFEST_NULL : 0, MANIFEST_NULL, bound};
    }
    manifest_entry entries[] = {entry_of(ENTRY_ADDED, -1, 1, -1), entry_of(ENTRY_ADDED, -1, 2, -1)};
    entries[0].file.metrics = metrics;
    entries[0].file.metric_count = COLUMNS;
    manifest_file written = write_manifest(bench, entries, COUNT_OF(entries));
    assert_int_equal(read_entries(bench, &written, NULL)->file.metric_count, COLUMNS);

    const int32_t ids[] = {9001, 100};
    const manifest_entry *read =
        read_entries(bench, &written, &(manifest_read_options){false, true, ids, COUNT_OF(ids)});
    assert_true(read[0].file.metric_count == 2 && read[1].file.metric_count == 0 && read[1].file.record_count == 2);
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        const column_metrics *column = data_file_metrics(&read->file, ids[i]);
        const column_metrics *original = &metrics[COLUMNS - ids[i]];
        assert_true(column->value_count == original->value_count && column->null_count == original->null_count);
        assert_true(slice_equal(column->lower_bound, original->lower_bound) && !column->upper_bound.data);
    }
}

static void values_of_an_unknown_transform_are_read_but_never_written(void **state)
{
    workbench *bench = *state;
    workbench_table(bench, 2);
    const value tuples[][3] = {{value_from_string("a"), VALUE_NULL, VALUE_NULL},
                               {value_from_string("b"), VALUE_NULL, VALUE_NULL}};
    manifest_entry entries[3];
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        entries[i] = entry_of(ENTRY_ADDED, MANIFEST_NULL, 1, -1);
        entries[i].file.spec_id = 1;
        entries[i].file.partition = tuples[i % 2];
        entries[i].file.partition_count = 3;
    }
    manifest_file written = write_manifest(bench, entries, COUNT_OF(entries));
    written.partition_spec_id = 2;
    const manifest_entry *read = read_entries(bench, &written, NULL);
    assert_true(slice_equal(read[0].file.partition->bytes, read[2].file.partition->bytes));
    assert_false(slice_equal(read[0].file.partition->bytes, read[1].file.partition->bytes));

    manifest_writer *writer;
    assert_fails(
        manifest_writer_new(bench->io, bench->table, workbench_path(bench), 2, MANIFEST_DATA, 1, &writer, error),
        SERAC_UNSUPPORTED, "soundex");
}

static void a_manifest_cut_at_any_byte_is_refused(void **state)
{
    workbench *bench = *state;
    workbench_table(bench, 2);
    manifest_entry entry = entry_of(ENTRY_ADDED, MANIFEST_NULL, 1, -1);
    manifest_file manifest = write_manifest(bench, &entry, 1);
    slice whole = workbench_read(bench, manifest.manifest_path);
    for (size_t size = whole.size - 100; size < whole.size; size++) {
        manifest_entry_list entries = {0};
        manifest.manifest_path = workbench_write(bench, slice_of(whole.data, size));
        assert_fails(manifest_read(&bench->arena, bench->io, bench->table, &manifest, NULL, &entries, error),
                     SERAC_CORRUPT, manifest.manifest_path);
    }
}

static void a_list_whose_path_runs_past_its_block_is_refused(void **state)
{
    workbench *bench = *state;
    snapshot damaged = {.manifest_list = workbench_path(bench)};
    buffer schema = {0};
    avro_schema_append(&schema, manifest_file_type(&bench->arena, 2), "manifest_file");
    avro_writer writer;
    avro_writer_options options = {slice_from_string(buffer_finish(&schema, &bench->arena))};
    assert_ok(avro_writer_open(&writer, bench->io, damaged.manifest_list, &options, error));
    buffer_append_zigzag(&writer.records, 100000000);
    assert_ok(avro_writer_end_record(&writer, error));
    assert_ok(avro_writer_close(&writer, &(int64_t){0}, error));
    avro_writer_free(&writer);
    manifest_list manifests = {0};
    assert_fails(manifest_list_read(&bench->arena, bench->io, &damaged, &manifests, error), SERAC_CORRUPT, "cut short");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORKBENCH_TEST(only_added_entries_inherit_sequence_numbers),
        WORKBENCH_TEST(a_version_1_manifest_keeps_sequence_number_0_in_a_later_table),
        WORKBENCH_TEST(row_ids_are_assigned_to_manifests_and_inherited_by_files),
        WORKBENCH_TEST(summaries_bound_all_but_nulls_and_nans),
        WORKBENCH_TEST(a_reader_decodes_just_the_metrics_that_it_asks_for),
        WORKBENCH_TEST(values_of_an_unknown_transform_are_read_but_never_written),
        WORKBENCH_TEST(a_manifest_cut_at_any_byte_is_refused),
        WORKBENCH_TEST(a_list_whose_path_runs_past_its_block_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
