#include "support/unit.h"

#include "avro/small_inflate.h"
#include "base/random.h"
#include "codec/codec.h"

#define ROUNDS 3000

/* Skewed literals, with repeats at every distance. */
static void compress_random(uint64_t *seed, codec_state *codecs, buffer *stream)
{
    uint8_t text[3000];
    size_t size = 200 + random_next(seed) % (sizeof text - 200);
    uint64_t alphabet = 2 + random_next(seed) % 254;
    for (size_t at = 0; at < size;) {
        uint64_t draw = random_next(seed);
        size_t length = at > 0 && draw % 16 == 0 ? 3 + (draw >> 8) % (draw % 256 ? 20 : 300) : 0;
        size_t distance = 1 + (draw >> 32) % MAX(draw % 48 ? at : MIN(at, 16), 1);
        for (; length > 0 && at < size; length--, at++)
            text[at] = text[at - distance];
        if (at < size)
            text[at++] = (uint8_t)((draw >> 20) % (1 + (draw >> 40) % alphabet));
    }
    stream->size = 0;
    assert_ok(codec_compress(codecs, CODEC_DEFLATE, 6, slice_of(text, size), stream, error));
}

/* How many of the two it took. What it takes, the general decoder takes too, with the same result. */
static size_t compare_with_general(codec_state *codecs, const buffer streams[2])
{
    static uint8_t outputs[3][SMALL_INFLATE_OUTPUT];
    const slice in[2] = {buffer_slice(&streams[0]), buffer_slice(&streams[1])};
    size_t sizes[2];
    small_inflate_pair(in, (uint8_t *[]){outputs[0], outputs[1]}, sizes);
    for (size_t i = 0; i < 2; i++) {
        size_t size;
        if (sizes[i] == 0)
            continue;
        assert_ok(codec_decompress(codecs, CODEC_DEFLATE, in[i], outputs[2], SMALL_INFLATE_OUTPUT, &size, error));
        assert_int_equal(sizes[i], size);
        assert_memory_equal(outputs[i], outputs[2], size);
    }
    return (sizes[0] > 0) + (sizes[1] > 0);
}

static void it_agrees_with_the_general_decoder_on_whole_damaged_and_cut_streams(void **state)
{
    uint64_t seed = 7;
    codec_state codecs = {0};
    buffer streams[2] = {0};
    size_t taken = 0;
    for (int round = 0; round < ROUNDS; round++) {
        compress_random(&seed, &codecs, &streams[0]);
        compress_random(&seed, &codecs, &streams[1]);
        taken += compare_with_general(&codecs, streams);

        uint64_t draw = random_next(&seed);
        streams[0].data[draw % MIN(streams[0].size, round % 2 ? 60 : SIZE_MAX)] ^= 1 << (draw >> 61);
        streams[1].size -= 1 + (draw >> 32) % MIN(streams[1].size, 12);
        assert_true(compare_with_general(&codecs, streams) < 2);
    }
    assert_true(taken > ROUNDS);
    buffer_free(&streams[0]);
    buffer_free(&streams[1]);
    codec_state_free(&codecs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_agrees_with_the_general_decoder_on_whole_damaged_and_cut_streams),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
