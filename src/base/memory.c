#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *memory_alloc(size_t size)
{
    return malloc(size ? size : 1);
}

void *memory_zeroed(size_t count, size_t size)
{
    return count && size ? calloc(count, size) : calloc(1, 1);
}

void *memory_resize(void *block, size_t size)
{
    return realloc(block, size ? size : 1);
}

void memory_free(void *block)
{
    free(block);
}

char *memory_strdup(const char *text)
{
    return strdup(text);
}

char *memory_printf(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return length < 0 ? NULL : text;
}
