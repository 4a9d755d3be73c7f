/* Damaged Parquet files give rows or an error, and never a crash. Under the sanitizers this checks every bound. */
#include "support/unit.h"

#include "base/random.h"
#include "parquet/exercise.h"

#define CORPUS "../shared/corpus/parquet/"
#define ROUNDS 250

static const char *const samples[] = {
    CORPUS "alltypes_dictionary.parquet",       CORPUS "data_index_bloom_encoding_stats.parquet",
    CORPUS "datapage_v2.snappy.parquet",        CORPUS "delta_encoding_optional_column.parquet",
    CORPUS "fixed_length_decimal.parquet",      CORPUS "hadoop_lz4_compressed.parquet",
    CORPUS "int32_with_null_pages.parquet",     CORPUS "nullable.impala.parquet",
    CORPUS "old_list_structure.parquet",        CORPUS "rle_boolean_encoding.parquet",
    CORPUS "shredded_variant/case-083.parquet", CORPUS "shredded_variant/case-126.parquet",
};

static serac_context *context;
static file_io *io;

static int set_up(void **state)
{
    return serac_context_new(NULL, &context, NULL) || io_new(context, NULL, &io, NULL);
}

static int tear_down(void **state)
{
    io_release(io);
    serac_context_free(context);
    return 0;
}

static void changed_bytes_give_rows_or_an_error(void **state)
{
    const char *soak = getenv("SERAC_SOAK");
    long rounds = ROUNDS * (soak ? strtol(soak, NULL, 10) : 1);
    uint64_t seed = 1;
    for (size_t sample = 0; sample < COUNT_OF(samples); sample++) {
        buffer file = {0};
        long refused = 0;
        assert_ok(io_read_all(io, samples[sample], &file, error));
        assert_ok(exercise_parquet(io, buffer_slice(&file), error));
        for (long round = 0; round < rounds; round++) {
            uint8_t *byte = &file.data[random_next(&seed) % file.size];
            uint8_t before = *byte;
            *byte = round % 2 ? (uint8_t)random_next(&seed) : (uint8_t)(before ^ 1U << random_next(&seed) % 8);
            serac_error problem = {0};
            serac_status status = exercise_parquet(io, buffer_slice(&file), &problem);
            assert_true(status == SERAC_OK || (status != SERAC_NO_MEMORY && problem.message[0]));
            refused += status != SERAC_OK;
            *byte = before;
        }
        assert_in_range(refused, 1, rounds - 1);
        buffer_free(&file);
    }
}

static void every_truncation_is_refused(void **state)
{
    buffer file = {0};
    assert_ok(io_read_all(io, samples[0], &file, error));
    for (size_t size = 0; size < file.size; size++)
        assert_fails(exercise_parquet(io, slice_of(file.data, size), error), SERAC_CORRUPT, "Parquet");
    buffer_free(&file);
}

static void a_schema_nested_past_the_limit_is_refused(void **state)
{
    enum {
        DEPTH = 100000
    };
    arena memory = {0};
    parquet_footer footer = {arena_new(&memory, parquet_schema_element, DEPTH), DEPTH};
    for (size_t i = 0; i < DEPTH; i++)
        footer.elements[i] = (parquet_schema_element){"s", -1, PARQUET_GROUP, .child_count = i + 1 < DEPTH};
    footer.elements[DEPTH - 1].type = PARQUET_INT32;
    parquet_schema schema;
    assert_fails(parquet_schema_build(&memory, &footer, &schema, error), SERAC_LIMIT, "deeper than the limit");
    arena_free(&memory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(changed_bytes_give_rows_or_an_error),
        cmocka_unit_test(every_truncation_is_refused),
        cmocka_unit_test(a_schema_nested_past_the_limit_is_refused),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
