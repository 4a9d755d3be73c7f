/* A growable array of any type, in an arena or on the heap. A zeroed list is empty.
 *
 *     LIST(int64_t) ids = {0};
 *     TRY_ALLOC(list_push(arena, &ids, id), error);
 */
#ifndef SERAC_BASE_LIST_H
#define SERAC_BASE_LIST_H

#include "base/arena.h"

#define LIST(type)                                                                                                     \
    struct {                                                                                                           \
        type *items;                                                                                                   \
        size_t count;                                                                                                  \
        size_t capacity;                                                                                               \
    }

/* Makes room for `extra` more items; false when memory ran out. With a NULL arena the items are on the heap, and the
 * owner calls memory_free(list.items). */
#define list_reserve(arena, list, extra)                                                                               \
    ((list)->capacity - (list)->count >= (size_t)(extra) ||                                                            \
     list_grow((arena), &(list)->items, (list)->count, &(list)->capacity, (extra),                                     \
               sizeof(__typeof__(*(list)->items))))

/* Appends an item; false when memory ran out. */
#define list_push(arena, list, ...)                                                                                    \
    (list_reserve(arena, list, 1) && ((list)->items[(list)->count] = (__VA_ARGS__), (list)->count++, true))

bool list_grow(arena *arena, void *items_pointer, size_t count, size_t *capacity, size_t extra, size_t item_size);

typedef LIST(const char *) string_list;

#endif
