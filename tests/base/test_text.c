#include "support/unit.h"

#include <time.h>

#include "base/calendar.h"
#include "base/json.h"
#include "base/library.h"
#include "base/text.h"

static void the_calendar_agrees_with_the_c_library(void **state)
{
    for (int64_t days = -800000; days<3000000; days += days> - 1000 && days < 50000 ? 1 : 97) {
        struct tm expected;
        gmtime_r(&(time_t){days * 86400}, &expected);
        civil_date date = calendar_date(days);
        assert_int_equal(date.year, expected.tm_year + 1900);
        assert_int_equal(date.month, expected.tm_mon + 1);
        assert_int_equal(date.day, expected.tm_mday);
        assert_int_equal(calendar_days(date), days);
    }
}

static void malformed_utf8_is_found_anywhere_in_long_text(void **state)
{
    static const char *const malformed[] = {"\x80", "\xc0\xaf", "\xe2\x82", "\xed\xa0\x80", "\xf4\x90\x80\x80"};
    for (size_t place = 0; place < 90; place++) {
        char text[100];
        memset(text, 'a', sizeof text);
        memcpy(text + place, "\xf0\x9f\xa7\x8a", 4);
        assert_true(utf8_is_valid(slice_of(text, sizeof text)));
        assert_int_equal(utf8_prefix(slice_of(text, sizeof text), place + 1).size, place + 4);
        for (size_t i = 0; i < COUNT_OF(malformed); i++) {
            memset(text, 'a', sizeof text);
            memcpy(text + place, malformed[i], strlen(malformed[i]));
            assert_false(utf8_is_valid(slice_of(text, sizeof text)));
        }
    }
}

static void only_a_near_name_is_suggested(void **state)
{
    static const char *const names[] = {"amount", "customer", "shipped"};
    assert_string_equal(text_nearest("AMOUTN", names, COUNT_OF(names)), "amount");
    assert_null(text_nearest("region", names, COUNT_OF(names)));
}

static void json_errors_give_the_place_and_never_the_text(void **state)
{
    json_t *json;
    serac_error failure;
    assert_int_equal(json_parse(slice_from_string("{\"token\":\n hunter2}"), &json, &failure), SERAC_CORRUPT);
    assert_non_null(strstr(failure.message, "line 2"));
    assert_null(strstr(failure.message, "hunter"));
}

static void json_keeps_all_64_bits_and_names_a_wrong_member(void **state)
{
    json_t *json;
    int64_t id;
    int32_t small;
    assert_ok(json_parse(slice_from_string("{\"id\": 9223372036854775807}"), &json, error));
    assert_ok(json_get_int64(json, "id", JSON_REQUIRED, &id, error));
    assert_int_equal(id, INT64_MAX);
    assert_fails(json_get_int32(json, "id", JSON_REQUIRED, &small, error), SERAC_CORRUPT, "\"id\" must fit in 32 bits");
    assert_fails(json_get_int64(json, "other", JSON_REQUIRED, &id, error), SERAC_CORRUPT, "\"other\" is missing");
    json_decref(json);
}

static void a_missing_library_says_what_to_install(void **state)
{
    static const library_spec absent = {"libserac-absent.so.1", "Kafka", "the package absent1", "function\0"};
    void *function;
    assert_fails(library_load(&absent, &function, error), SERAC_UNSUPPORTED, "install the package absent1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_calendar_agrees_with_the_c_library),
        cmocka_unit_test(malformed_utf8_is_found_anywhere_in_long_text),
        cmocka_unit_test(only_a_near_name_is_suggested),
        cmocka_unit_test(json_errors_give_the_place_and_never_the_text),
        cmocka_unit_test(json_keeps_all_64_bits_and_names_a_wrong_member),
        cmocka_unit_test(a_missing_library_says_what_to_install),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
