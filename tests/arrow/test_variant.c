/* Variants as JSON, against the corpus, and variants that are malformed. */
#include "support/unit.h"

#include "arrow/variant.h"
#include "io/io.h"

static void assert_corpus_json(file_io *io, const char *name, const char *expected)
{
    static const char *const suffixes[] = {"metadata", "value"};
    buffer parts[2] = {0};
    buffer text = {0};
    for (size_t i = 0; i < 2; i++, text.size = 0) {
        buffer_printf(&text, "../shared/corpus/parquet/variant/%s.%s", name, suffixes[i]);
        assert_ok(io_read_all(io, buffer_string(&text), &parts[i], error));
    }
    assert_true(variant_append_json(&text, buffer_slice(&parts[0]), buffer_slice(&parts[1])));
    assert_string_equal(buffer_string(&text), expected);
    for (parts[1].size--; parts[1].size > 0; parts[1].size--)
        assert_false(variant_append_json(&text, buffer_slice(&parts[0]), buffer_slice(&parts[1])));
    buffer_free(&parts[0]);
    buffer_free(&parts[1]);
    buffer_free(&text);
}

static void the_corpus_decodes_whole_and_never_cut_short(void **state)
{
    static const char *const cases[][2] = {
        {"array_empty", "[]"},
        {"array_nested", "[{\"id\":1,\"thing\":{\"names\":[\"Contrarian\",\"Spider\"]}},null,{\"id\":2,\"names\":["
                         "\"Apple\",\"Ray\",null],\"type\":\"if\"}]"},
        {"object_empty", "{}"},
        {"primitive_binary", "\"031337deadbeefcafe\""},
        {"primitive_boolean_false", "false"},
        {"primitive_date", "\"2025-04-16\""},
        {"primitive_decimal4", "12.34"},
        {"primitive_decimal16", "12345678912345678.90"},
        {"primitive_double", "1234567890.1234"},
        {"primitive_int8", "42"},
        {"primitive_int64", "1234567890123456789"},
        {"primitive_null", "null"},
        {"primitive_time", "\"12:33:54.123456\""},
        {"primitive_timestamp_nanos", "\"2024-11-07T12:33:54.123456789+00:00\""},
        {"primitive_uuid", "\"f24f9b64-81fa-49d1-b74e-8c09a6e31c56\""},
    };
    serac_context *context;
    file_io *io;
    assert_ok(serac_context_new(NULL, &context, error));
    assert_ok(io_new(context, NULL, &io, error));
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_corpus_json(io, cases[i][0], cases[i][1]);
    io_release(io);
    serac_context_free(context);
}

static const uint8_t no_keys[] = {1, 0, 0};

static void items_that_share_their_bytes_are_refused(void **state)
{
    static const uint8_t array[] = {VARIANT_ARRAY, 2, 0, 0, 1, VARIANT_TRUE << 2};
    buffer text = {0};
    assert_false(variant_append_json(&text, slice_of(no_keys, sizeof no_keys), slice_of(array, sizeof array)));
    buffer_free(&text);
}

static void nesting_is_limited(void **state)
{
    buffer encoded = {0};
    buffer text = {0};
    variant_append_primitive(&encoded, VARIANT_INT16, 0, VALUE_INTEGER(-300));
    for (int depth = 1; depth <= 300; depth++, text.size = 0) {
        variant_close_container(&encoded, 0, false, &(variant_item){0}, 1);
        assert_int_equal(variant_append_json(&text, slice_of(no_keys, sizeof no_keys), buffer_slice(&encoded)),
                         depth <= 256);
        if (depth == 2)
            assert_string_equal(buffer_string(&text), "[[-300]]");
    }
    buffer_free(&encoded);
    buffer_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_corpus_decodes_whole_and_never_cut_short),
        cmocka_unit_test(items_that_share_their_bytes_are_refused),
        cmocka_unit_test(nesting_is_limited),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
