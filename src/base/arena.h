/* Memory that is freed all at once. A zeroed arena is empty and ready, and may be moved by assignment. One thread uses
 * it at a time. Each function returns NULL on failure, and a valid pointer for zero bytes. */
#ifndef SERAC_BASE_ARENA_H
#define SERAC_BASE_ARENA_H

#include "base/error.h"
#include "base/slice.h"

typedef struct arena {
    struct arena_block *blocks;
    uint8_t *next;
    uint8_t *end;
    size_t size; /* bytes held */
} arena;

/* Uninitialised, and aligned for any type. */
void *arena_alloc(arena *arena, size_t size);
void *arena_zeroed(arena *arena, size_t count, size_t size);
void *arena_copy(arena *arena, const void *data, size_t size);

/* These three add a terminating zero byte. */
char *arena_strdup(arena *arena, const char *text);
char *arena_string(arena *arena, slice bytes);
char *arena_printf(arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);

/* `count` zeroed objects. */
#define arena_new(arena, type, count) ((type *)arena_zeroed((arena), (count), sizeof(type)))

/* Moves all that `from` holds into `into`, leaving `from` empty. */
void arena_adopt(arena *into, arena *from);
/* Forgets every allocation, but keeps a block for reuse. */
void arena_reset(arena *arena);
void arena_free(arena *arena);

#endif
