/* What every C test includes first: cmocka, and assertions on statuses. */
#ifndef SERAC_TESTS_UNIT_H
#define SERAC_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

/* The library has a fail() of its own. */
#undef fail
#undef fail_msg
#define fail_msg(...) (print_error(__VA_ARGS__), print_error("\n"), _fail(__FILE__, __LINE__))

#include "base/error.h"

/* Both declare `error`, a serac_error pointer, for the call to use: assert_ok(io_sync(io, error)). */
#define assert_ok(call)                                                                                                \
    do {                                                                                                               \
        serac_error *error = &(serac_error){0};                                                                        \
        if ((call) != SERAC_OK)                                                                                        \
            fail_msg("%s: %s", #call, error->message);                                                                 \
    } while (0)

#define assert_fails(call, expected_status, expected_words)                                                            \
    do {                                                                                                               \
        serac_error *error = &(serac_error){0};                                                                        \
        serac_status actual_status = (call);                                                                           \
        if (actual_status != (expected_status) || !strstr(error->message, (expected_words)))                           \
            fail_msg("%s gave status %d: %s", #call, actual_status, error->message);                                   \
    } while (0)

#endif
