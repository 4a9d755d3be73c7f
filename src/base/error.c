#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Writes "<format>: <cause>", or the first part alone without a cause. */
static void compose(serac_error *error, const char *cause, const char *format, va_list arguments) PRINTF_LIKE(3, 0);

static void compose(serac_error *error, const char *cause, const char *format, va_list arguments)
{
    /* The arguments may point into the message that is being replaced. */
    char text[sizeof error->message];
    size_t room = cause ? sizeof text / 2 : sizeof text;
    vsnprintf(text, room, format, arguments);
    if (cause) {
        size_t used = strlen(text);
        snprintf(text + used, sizeof text - used, ": %.*s", (int)(sizeof text - used - 3), cause);
    }
    memcpy(error->message, text, strlen(text) + 1);
}

void error_set(serac_error *error, serac_status status, const char *format, ...)
{
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, format);
    compose(error, NULL, format, arguments);
    va_end(arguments);
    error->status = status;
}

static serac_status status_of_errno(int number)
{
    switch (number) {
    case ENOENT:
        return SERAC_NOT_FOUND;
    case EEXIST:
        return SERAC_EXISTS;
    case EACCES:
    case EPERM:
        return SERAC_DENIED;
    case ENOMEM:
        return SERAC_NO_MEMORY;
    default:
        return SERAC_IO;
    }
}

serac_status fail_errno(serac_error *error, int number, const char *format, ...)
{
    serac_status status = status_of_errno(number);
    if (!error)
        return status;
    va_list arguments;
    va_start(arguments, format);
    compose(error, strerror(number), format, arguments);
    va_end(arguments);
    error->status = status;
    return status;
}

serac_status error_prefix(serac_error *error, serac_status status, const char *format, ...)
{
    if (status == SERAC_OK || !error)
        return status;
    va_list arguments;
    va_start(arguments, format);
    compose(error, error->message, format, arguments);
    va_end(arguments);
    error->status = status;
    return status;
}

serac_status error_copy(serac_error *error, const serac_error *from)
{
    if (error && error != from)
        *error = *from;
    return from->status;
}
