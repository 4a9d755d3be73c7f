#include "base/list.h"

#include "base/memory.h"

bool list_grow(arena *arena, void *items_pointer, size_t count, size_t *capacity, size_t extra, size_t item_size)
{
    size_t wanted;
    size_t bytes;
    if (__builtin_add_overflow(count, extra, &wanted))
        return false;
    wanted = MAX(wanted, MAX(count * 2, 4));
    if (__builtin_mul_overflow(wanted, item_size, &bytes))
        return false;

    void *items;
    memcpy(&items, items_pointer, sizeof items);
    void *grown = arena ? arena_alloc(arena, bytes) : memory_resize(items, bytes);
    if (!grown)
        return false;
    if (arena && count)
        memcpy(grown, items, count * item_size);
    memcpy(items_pointer, &grown, sizeof grown);
    *capacity = wanted;
    return true;
}
