#include "support/unit.h"

#include "io/location.h"

static void local_paths_are_found_in_every_spelling_and_never_decoded(void **state)
{
    assert_string_equal(location_local_path("/a/p=a%2Fb"), "/a/p=a%2Fb");
    assert_string_equal(location_local_path("file:/a"), "/a");
    assert_string_equal(location_local_path("FILE:///a"), "/a");
    assert_string_equal(location_local_path("file://localhost/a"), "/a");
    assert_string_equal(location_local_path("12:30.parquet"), "12:30.parquet");
    assert_null(location_local_path("s3://bucket/a"));
}

static void an_absolute_location_has_no_dots_or_closing_slash(void **state)
{
    static const char *const pairs[][2] = {{"/a/./b//c/../", "file:///a/b"},
                                           {"/..", "file:///"},
                                           {"s3://bucket/", "s3://bucket"},
                                           {"file:/a/", "file:/a"}};
    arena scratch = {0};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        const char *absolute;
        assert_ok(location_absolute(&scratch, pairs[i][0], &absolute, error));
        assert_string_equal(absolute, pairs[i][1]);
    }
    arena_free(&scratch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(local_paths_are_found_in_every_spelling_and_never_decoded),
        cmocka_unit_test(an_absolute_location_has_no_dots_or_closing_slash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
