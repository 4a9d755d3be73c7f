#include "support/unit.h"

#include "base/random.h"
#include "scan/delete_index.h"
#include "support/workbench.h"

#define DATA_FILES 30
#define DELETE_FILES 60

static const int32_t key_id = 1;

/* Spec 0 has no fields. In specs 1 and 2, the first value is null, "a" or "b". */
static manifest_entry random_entry(workbench *bench, uint64_t *seed, int number)
{
    static const size_t field_counts[] = {0, 3, 1};
    static const char *const names[] = {NULL, "a", "b"};
    manifest_entry entry = {.sequence_number = (int64_t)(random_next(seed) % 5), .file = DATA_FILE_EMPTY};
    const value tuple[] = {value_from_string(names[random_next(seed) % 3]), VALUE_NULL, VALUE_NULL};
    entry.file.file_path = arena_printf(&bench->arena, "file %d", number);
    entry.file.spec_id = (int32_t)(random_next(seed) % 3);
    entry.file.partition = arena_copy(&bench->arena, tuple, sizeof tuple);
    entry.file.partition_count = field_counts[entry.file.spec_id];
    return entry;
}

static manifest_entry random_delete(workbench *bench, uint64_t *seed, const manifest_entry *data, int number)
{
    manifest_entry entry = random_entry(bench, seed, DATA_FILES + number);
    uint64_t kind = random_next(seed) % 4;
    entry.file.content = kind == 0 ? CONTENT_EQUALITY_DELETES : CONTENT_POSITION_DELETES;
    entry.file.equality_ids = &key_id;
    entry.file.equality_id_count = kind == 0;
    if (kind >= 2)
        entry.file.referenced_data_file = data[number % DATA_FILES].file.file_path;
    if (kind == 3 && number < DATA_FILES) {
        entry.file.file_format = FORMAT_PUFFIN;
        entry.file.content_offset = entry.file.content_size_in_bytes = 4;
    }
    return entry;
}

static bool in_scope(const manifest_entry *deletes, const manifest_entry *data)
{
    const data_file *a = &deletes->file;
    const data_file *b = &data->file;
    bool same_partition = a->spec_id == b->spec_id &&
                          (a->spec_id == 0 || value_compare(type_of(TYPE_STRING), a->partition, b->partition) == 0);
    if (a->content == CONTENT_EQUALITY_DELETES)
        return data->sequence_number < deletes->sequence_number && (same_partition || a->spec_id == 0);
    return data->sequence_number <= deletes->sequence_number &&
           (a->referenced_data_file ? strcmp(a->referenced_data_file, b->file_path) == 0 : same_partition);
}

/* A bit for each delete that the spec's rules apply. */
static uint64_t applicable(const manifest_entry *deletes, const manifest_entry *data)
{
    uint64_t vectors = 0;
    uint64_t by_content[3] = {0};
    for (int i = 0; i < DELETE_FILES; i++) {
        uint64_t bit = (uint64_t)in_scope(&deletes[i], data) << i;
        by_content[deletes[i].file.content] |= bit;
        vectors |= data_file_is_deletion_vector(&deletes[i].file) ? bit : 0;
    }
    return (vectors ? vectors : by_content[CONTENT_POSITION_DELETES]) | by_content[CONTENT_EQUALITY_DELETES];
}

static uint64_t found(const delete_index *index, const manifest_entry *data)
{
    delete_matches matches = {0};
    uint64_t bits = 0;
    assert_ok(delete_index_find(index, data, &matches, error));
    for (size_t i = 0; i < matches.positions.count; i++)
        bits ^= UINT64_C(1) << matches.positions.items[i];
    delete_matches_free(&matches);
    return bits;
}

static void the_index_agrees_with_the_rules_tried_on_every_pair(void **state)
{
    const table_metadata *table = workbench_table(*state, 3);
    for (uint64_t round = 0; round < 200; round++) {
        uint64_t seed = round;
        manifest_entry data[DATA_FILES];
        manifest_entry deletes[DELETE_FILES];
        for (int i = 0; i < DATA_FILES; i++)
            data[i] = random_entry(*state, &seed, i);
        for (int i = 0; i < DELETE_FILES; i++)
            deletes[i] = random_delete(*state, &seed, data, i);
        delete_index *index;
        assert_ok(delete_index_new(table, deletes, DELETE_FILES, &index, error));
        for (int i = 0; i < DATA_FILES; i++)
            assert_int_equal(found(index, &data[i]), applicable(deletes, &data[i]));
        delete_index_free(index);
    }
}

static column_metrics keys_between(const int64_t bounds[2], int64_t nulls)
{
    return (column_metrics){key_id, -1, 10, nulls, -1, slice_of(&bounds[0], 8), slice_of(&bounds[1], 8)};
}

static void an_equality_delete_is_left_out_only_when_no_key_or_null_can_match(void **state)
{
    column_metrics deleted_keys = keys_between((const int64_t[]){10, 20}, 1);
    manifest_entry deletes = {.sequence_number = 2, .file = DATA_FILE_EMPTY};
    deletes.file.content = CONTENT_EQUALITY_DELETES;
    deletes.file.equality_ids = &key_id;
    deletes.file.metrics = &deleted_keys;
    deletes.file.equality_id_count = deletes.file.metric_count = 1;
    delete_index *index;
    assert_ok(delete_index_new(workbench_table(*state, 2), &deletes, 1, &index, error));

    const struct {
        int64_t bounds[2];
        int64_t nulls;
        bool applies;
    } cases[] = {{{20, 30}, 0, true}, {{21, 30}, 0, false}, {{0, 9}, 0, false}, {{0, 9}, 1, true}, {{0, 9}, -1, true}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        column_metrics keys = keys_between(cases[i].bounds, cases[i].nulls);
        manifest_entry data = {.sequence_number = 1,
                               .file = {.file_path = "data", .metrics = &keys, .metric_count = 1}};
        assert_int_equal(found(index, &data), cases[i].applies);
    }
    delete_index_free(index);
}

static void two_vectors_for_one_file_are_refused(void **state)
{
    manifest_entry vector = {
        .file = {CONTENT_POSITION_DELETES, FORMAT_PUFFIN, "vectors", .referenced_data_file = "data"}};
    const manifest_entry both[] = {vector, vector};
    const table_metadata *table = workbench_table(*state, 3);
    delete_index *index;
    assert_fails(delete_index_new(table, both, 2, &index, error), SERAC_CORRUPT, "data has two deletion vectors");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORKBENCH_TEST(the_index_agrees_with_the_rules_tried_on_every_pair),
        WORKBENCH_TEST(an_equality_delete_is_left_out_only_when_no_key_or_null_can_match),
        WORKBENCH_TEST(two_vectors_for_one_file_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
