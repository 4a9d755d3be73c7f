#include "support/unit.h"

#include "base/random.h"
#include "codec/codec.h"

#define SAMPLE_BYTES 200000

static void check_codec(codec_state *codecs, codec_kind kind, slice sample)
{
    buffer packed = {0};
    buffer unpacked = {0};
    size_t size;
    assert_ok(codec_compress(codecs, kind, CODEC_DEFAULT_LEVEL, sample, &packed, error));
    slice stored = buffer_slice(&packed);
    assert_ok(codec_decompress_all(codecs, kind, stored, SAMPLE_BYTES, &unpacked, error));
    assert_true(slice_equal(buffer_slice(&unpacked), sample));
    if (sample.size > 1) {
        assert_fails(codec_decompress(codecs, kind, stored, unpacked.data, sample.size - 1, &size, error),
                     SERAC_CORRUPT, codec_name(kind));
        stored.size--;
        if (kind != CODEC_NONE)
            assert_fails(codec_decompress(codecs, kind, stored, unpacked.data, sample.size, &size, error),
                         SERAC_CORRUPT, codec_name(kind));
    }
    buffer_free(&packed);
    buffer_free(&unpacked);
}

static void every_codec_round_trips_and_refuses_cut_or_oversized_data(void **state)
{
    static uint8_t sample[SAMPLE_BYTES];
    uint64_t seed = 3;
    for (size_t i = 0; i < 2000; i++)
        sample[i] = (uint8_t)random_next(&seed);
    codec_state codecs = {0};
    for (codec_kind kind = CODEC_NONE; kind <= CODEC_BROTLI; kind++) {
        static const size_t sizes[] = {0, 1, 2000, SAMPLE_BYTES};
        for (size_t i = 0; i < COUNT_OF(sizes); i++)
            check_codec(&codecs, kind, slice_of(sample, sizes[i]));
    }
    codec_state_free(&codecs);
}

static void data_that_expands_past_the_limit_is_refused(void **state)
{
    static const uint8_t zeros[SAMPLE_BYTES];
    codec_state codecs = {0};
    buffer packed = {0};
    buffer unpacked = {0};
    assert_ok(codec_compress(&codecs, CODEC_GZIP, 6, slice_of(zeros, sizeof zeros), &packed, error));
    assert_fails(codec_decompress_all(&codecs, CODEC_GZIP, buffer_slice(&packed), 50000, &unpacked, error), SERAC_LIMIT,
                 "limit of 50000");
    buffer_free(&packed);
    buffer_free(&unpacked);
    codec_state_free(&codecs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_codec_round_trips_and_refuses_cut_or_oversized_data),
        cmocka_unit_test(data_that_expands_past_the_limit_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
