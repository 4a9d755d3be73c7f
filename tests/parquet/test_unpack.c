/* The kernels on bit-packed numbers, each against a bit-by-bit model, and the decoder of hybrid runs. */
#include "support/unit.h"

#include "base/bitmap.h"
#include "base/buffer.h"
#include "base/random.h"
#include "parquet/encoding/hybrid_decoder.h"
#include "parquet/encoding/unpack.h"

#define MOST 100

typedef void unpacker(const uint8_t *packed, size_t first_bit, unsigned width, size_t count, uint32_t *numbers);
typedef uint32_t maximum(const uint32_t *numbers, size_t count);

static void check_kernels(unpacker *unpack, maximum *greatest)
{
    uint8_t packed[(MOST + 8) * 4 + BUFFER_PADDING];
    uint32_t numbers[MOST + BUFFER_PADDING / 4];
    uint64_t seed = 7;
    for (unsigned width = 0; width <= 32; width++) {
        for (size_t i = 0; i < sizeof packed; i++)
            packed[i] = (uint8_t)random_next(&seed);
        for (size_t first_bit = 0; first_bit < 17; first_bit++) {
            size_t count = random_next(&seed) % (MOST + 1);
            uint32_t expected_greatest = 0;
            unpack(packed, first_bit, width, count, numbers);
            for (size_t i = 0; i < count; i++) {
                uint32_t expected = 0;
                for (unsigned bit = 0; bit < width; bit++)
                    expected |= (uint32_t)bitmap_get(packed, first_bit + i * width + bit) << bit;
                assert_int_equal(numbers[i], expected);
                expected_greatest = MAX(expected_greatest, expected);
            }
            assert_int_equal(greatest(numbers, count), expected_greatest);
        }
    }
}

static void the_portable_kernels_match_the_model(void **state)
{
    check_kernels(unpack_bits_portable, greatest_number_portable);
}

static void the_kernels_chosen_for_this_processor_match_the_model(void **state)
{
    check_kernels(unpack_bits, greatest_number);
}

static void runs_are_read_and_skipped_in_pieces(void **state)
{
    /* Five times 6, and then 0 to 7, packed at three bits. */
    uint8_t runs[6 + BUFFER_PADDING] = {5 << 1, 6, 1 << 1 | 1, 0x88, 0xc6, 0xfa};
    uint32_t numbers[4 + BUFFER_PADDING / 4];
    hybrid_decoder decoder = hybrid_decoder_of(slice_of(runs, 6), 3);
    assert_true(hybrid_skip(&decoder, 3) && hybrid_read(&decoder, 4, numbers));
    assert_memory_equal(numbers, ((uint32_t[]){6, 6, 0, 1}), 4 * sizeof *numbers);
    assert_true(hybrid_skip(&decoder, 3) && hybrid_read(&decoder, 3, numbers));
    assert_memory_equal(numbers, ((uint32_t[]){5, 6, 7}), 3 * sizeof *numbers);
    assert_false(hybrid_read(&decoder, 1, numbers));
}

static void a_packed_run_gives_only_the_numbers_whose_bytes_are_there(void **state)
{
    uint8_t runs[3 + BUFFER_PADDING] = {1 << 1 | 1, 0x88, 0xc6};
    uint32_t numbers[5 + BUFFER_PADDING / 4];
    hybrid_decoder decoder = hybrid_decoder_of(slice_of(runs, 3), 3);
    assert_true(hybrid_read(&decoder, 5, numbers));
    assert_int_equal(numbers[4], 4);
    assert_false(hybrid_skip(&decoder, 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_portable_kernels_match_the_model),
        cmocka_unit_test(the_kernels_chosen_for_this_processor_match_the_model),
        cmocka_unit_test(runs_are_read_and_skipped_in_pieces),
        cmocka_unit_test(a_packed_run_gives_only_the_numbers_whose_bytes_are_there),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
