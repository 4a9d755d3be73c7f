/* The allocator that all of serac uses. Each function returns NULL on failure, and a valid pointer for zero bytes. */
#ifndef SERAC_BASE_MEMORY_H
#define SERAC_BASE_MEMORY_H

#include <stddef.h>

#include "base/error.h"

void *memory_alloc(size_t size);
void *memory_zeroed(size_t count, size_t size);
/* On failure `block` is left as it was. */
void *memory_resize(void *block, size_t size);
void memory_free(void *block);

char *memory_strdup(const char *text);
char *memory_printf(const char *format, ...) PRINTF_LIKE(1, 2);

/* `count` zeroed objects. */
#define memory_new(type, count) ((type *)memory_zeroed((count), sizeof(type)))

#endif
