#include "support/unit.h"

#include <stdlib.h>

#include "base/random.h"
#include "orc/runs.h"

#define MOST_NUMBERS 3000

static void expect_numbers(const orc_compression *compression, slice runs, bool is_signed, const int64_t *expected,
                           size_t count)
{
    static int64_t found[MOST_NUMBERS];
    codec_state codecs = {0};
    buffer stored = {0};
    assert_ok(orc_compress(compression, &codecs, runs, &stored, error));
    orc_run_reader reader = {{compression, &codecs, cursor_of(buffer_slice(&stored))}, ORC_RUNS_V2, is_signed};
    assert_ok(orc_read_numbers(&reader, found, count / 3, error));
    assert_ok(orc_read_numbers(&reader, found + count / 3, count - count / 3, error));
    assert_memory_equal(found, expected, count * sizeof *found);
    assert_fails(orc_read_numbers(&reader, found, 1, error), SERAC_CORRUPT, "ends early");
    orc_run_reader_free(&reader);
    buffer_free(&stored);
    codec_state_free(&codecs);
}

static void the_examples_of_the_specification_decode(void **state)
{
    static const uint8_t runs[] = {0x0a, 0x27, 0x10, 0x5e, 0x03, 0x5c, 0xa1, 0xab, 0x1e, 0xde, 0xad, 0xbe, 0xef,
                                   0x8e, 0x13, 0x2b, 0x21, 0x07, 0xd0, 0x1e, 0x00, 0x14, 0x70, 0x28, 0x32, 0x3c,
                                   0x46, 0x50, 0x5a, 0x64, 0x6e, 0x78, 0x82, 0x8c, 0x96, 0xa0, 0xaa, 0xb4, 0xbe,
                                   0xfc, 0xe8, 0xc6, 0x09, 0x02, 0x02, 0x22, 0x42, 0x42, 0x46};
    static const int64_t numbers[] = {10000, 10000, 10000,   10000, 10000, 23713, 43806, 57005, 48879, 2030,
                                      2000,  2020,  1000000, 2040,  2050,  2060,  2070,  2080,  2090,  2100,
                                      2110,  2120,  2130,    2140,  2150,  2160,  2170,  2180,  2190,  2,
                                      3,     5,     7,       11,    13,    17,    19,    23,    29};
    expect_numbers(&(orc_compression){CODEC_NONE}, slice_of(runs, sizeof runs), false, numbers, COUNT_OF(numbers));
}

static void random_numbers_round_trip_across_small_chunks(void **state)
{
    static int64_t numbers[MOST_NUMBERS];
    for (uint64_t seed = 0, round = 0; round < 200; round++) {
        size_t count = 1 + random_next(&seed) % MOST_NUMBERS;
        uint64_t step = random_next(&seed) >> round % 64;
        for (size_t i = 0; i < count; i++) {
            bool even = i > 0 && i / 40 % 3 == round % 4;
            numbers[i] = even ? (int64_t)((uint64_t)numbers[i - 1] + step) : (int64_t)random_next(&seed) >> round % 64;
        }
        buffer runs = {0};
        orc_append_number_runs(&runs, numbers, count, true);
        expect_numbers(&(orc_compression){CODEC_ZSTD, 1, 100 + round * 20}, buffer_slice(&runs), true, numbers, count);
        buffer_free(&runs);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_examples_of_the_specification_decode),
        cmocka_unit_test(random_numbers_round_trip_across_small_chunks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
