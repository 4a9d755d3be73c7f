/* Raising and passing on errors. Every `error` argument may be NULL. */
#ifndef SERAC_BASE_ERROR_H
#define SERAC_BASE_ERROR_H

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>

#include "serac/status.h"

#define PRINTF_LIKE(format_index, first_argument) __attribute__((format(printf, format_index, first_argument)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* Returns from the calling function when `call` fails. */
#define TRY(call)                                                                                                      \
    do {                                                                                                               \
        serac_status try_status_ = (call);                                                                             \
        if (__builtin_expect(try_status_ != SERAC_OK, 0))                                                              \
            return try_status_;                                                                                        \
    } while (0)

/* Returns SERAC_NO_MEMORY when `allocation` is NULL or false: TRY_ALLOC(name = arena_strdup(arena, text), error). */
#define TRY_ALLOC(allocation, error)                                                                                   \
    do {                                                                                                               \
        if (__builtin_expect(!(allocation), 0))                                                                        \
            return fail_no_memory(error);                                                                              \
    } while (0)

/* Fills `error` and gives `status`. A macro, so that compilers see which status comes back. */
#define fail(error, status, ...) (error_set((error), (status), __VA_ARGS__), (serac_status)(status))
#define fail_no_memory(error) fail(error, SERAC_NO_MEMORY, "out of memory")

void error_set(serac_error *error, serac_status status, const char *format, ...) PRINTF_LIKE(3, 4)
    __attribute__((cold));

/* Fails with "<message>: <what `number`, an errno, means>" and the status that fits it. */
serac_status fail_errno(serac_error *error, int number, const char *format, ...) PRINTF_LIKE(3, 4);

/* Gives `status`. When that is a failure, first puts "<message>: " in front of the error:
 *     TRY(error_prefix(error, read_footer(file, error), "%s", location)); */
serac_status error_prefix(serac_error *error, serac_status status, const char *format, ...) PRINTF_LIKE(3, 4);

/* Copies a failure that another thread recorded, and gives its status. */
serac_status error_copy(serac_error *error, const serac_error *from);

#endif
