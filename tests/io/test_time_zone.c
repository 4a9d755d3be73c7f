#include "support/unit.h"

#include <stdlib.h>
#include <time.h>

#include "io/time_zone.h"

static void zone_offsets_agree_with_the_c_library(void **state)
{
    static const char *const names[] = {"America/Los_Angeles", "Europe/Dublin", "Australia/Lord_Howe", "Asia/Kolkata"};
    serac_context *context;
    arena scratch = {0};
    time_zone zone;
    assert_ok(serac_context_new(NULL, &context, error));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_ok(time_zone_load(&scratch, context, names[i], &zone, error));
        setenv("TZ", names[i], 1);
        tzset();
        for (time_t instant = -3000000000; instant < 5000000000; instant += 99991) {
            struct tm local;
            assert_int_equal(time_zone_offset(&zone, instant), localtime_r(&instant, &local)->tm_gmtoff);
            /* A local time leads back to its instant, in an overlap too when its offset is preferred. */
            int32_t offset = (int32_t)local.tm_gmtoff;
            assert_int_equal(time_zone_local_offset(&zone, instant + offset, offset), offset);
        }
    }
    assert_fails(time_zone_load(&scratch, context, "../../../etc/hostname", &zone, error), SERAC_CORRUPT, "name");
    arena_free(&scratch);
    serac_context_free(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(zone_offsets_agree_with_the_c_library),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
