#include "base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/memory.h"

#define SMALLEST_BLOCK ((size_t)1024)
#define LARGEST_BLOCK ((size_t)1 << 20)
#define ALIGNMENT alignof(max_align_t)

/* GCC and clang each have their own way to tell. */
#if defined(__SANITIZE_ADDRESS__)
#define HAS_ADDRESS_SANITIZER
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define HAS_ADDRESS_SANITIZER
#endif
#endif

/* `next` and `end` of the arena point into the first block of its list, unless they are NULL. */
struct arena_block {
    struct arena_block *older;
    size_t size;
    alignas(max_align_t) uint8_t bytes[];
};

/* The blocks that are not being filled go second in the list. */
static void link_behind(arena *arena, struct arena_block *first, struct arena_block *last)
{
    struct arena_block **place = arena->blocks ? &arena->blocks->older : &arena->blocks;
    last->older = *place;
    *place = first;
}

static void *alloc_block(arena *arena, size_t size)
{
    size_t usual = MIN(MAX(arena->size, SMALLEST_BLOCK), LARGEST_BLOCK);
    bool alone = size > usual / 2;
#ifdef HAS_ADDRESS_SANITIZER
    alone = true; /* so that the sanitizer sees the bounds of every allocation */
#endif
    size_t block_size = alone ? size : usual;
    struct arena_block *block = memory_alloc(sizeof *block + block_size);
    if (!block)
        return NULL;
    block->size = block_size;
    arena->size += block_size;
    if (alone) {
        link_behind(arena, block, block);
        return block->bytes;
    }
    block->older = arena->blocks;
    arena->blocks = block;
    arena->next = block->bytes + (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    arena->end = block->bytes + block_size / ALIGNMENT * ALIGNMENT;
    return block->bytes;
}

void *arena_alloc(arena *arena, size_t size)
{
    if (size > SIZE_MAX / 2)
        return NULL;
    size_t padded = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (!arena->next || padded > (size_t)(arena->end - arena->next))
        return alloc_block(arena, size);
    arena->next += padded;
    return arena->next - padded;
}

void *arena_zeroed(arena *arena, size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        return NULL;
    void *bytes = arena_alloc(arena, total);
    return bytes ? memset(bytes, 0, total) : NULL;
}

void *arena_copy(arena *arena, const void *data, size_t size)
{
    void *bytes = arena_alloc(arena, size);
    return bytes && size ? memcpy(bytes, data, size) : bytes;
}

char *arena_string(arena *arena, slice bytes)
{
    char *text = arena_alloc(arena, bytes.size + 1);
    if (!text)
        return NULL;
    if (bytes.size)
        memcpy(text, bytes.data, bytes.size);
    text[bytes.size] = '\0';
    return text;
}

char *arena_strdup(arena *arena, const char *text)
{
    return arena_string(arena, slice_from_string(text));
}

char *arena_printf(arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *text = length < 0 ? NULL : arena_alloc(arena, (size_t)length + 1);
    if (!text)
        return NULL;
    va_start(arguments, format);
    vsnprintf(text, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return text;
}

void arena_adopt(arena *into, arena *from)
{
    if (!from->blocks)
        return;
    struct arena_block *last = from->blocks;
    while (last->older)
        last = last->older;
    link_behind(into, from->blocks, last);
    into->size += from->size;
    *from = (arena){0};
}

static void free_blocks(struct arena_block *block)
{
    while (block) {
        struct arena_block *older = block->older;
        memory_free(block);
        block = older;
    }
}

void arena_reset(arena *arena)
{
    if (!arena->next) {
        arena_free(arena);
        return;
    }
    free_blocks(arena->blocks->older);
    arena->blocks->older = NULL;
    arena->next = arena->blocks->bytes;
    arena->size = arena->blocks->size;
}

void arena_free(arena *arena)
{
    /* The arena itself may live in one of its blocks. */
    struct arena_block *blocks = arena->blocks;
    memset(arena, 0, sizeof *arena);
    free_blocks(blocks);
}
