#include "expr/value_set.h"

/* Most rows miss, and a miss is quickest in a sparse table. */
#define SLOTS_FOR_EACH_VALUE 4
#define FEWEST_SLOTS 64

const value_set *value_set_new(arena *arena, type_layout layout, const value *values, size_t count)
{
    size_t slot_count = FEWEST_SLOTS;
    while (slot_count < count * SLOTS_FOR_EACH_VALUE)
        slot_count *= 2;
    value_set *set = arena_new(arena, value_set, 1);
    uint32_t *slots = arena_new(arena, uint32_t, slot_count);
    if (!set || !slots)
        return NULL;
    *set = (value_set){values, slots, slot_count - 1};
    for (size_t i = 0; i < count; i++) {
        size_t slot = value_set_hash(layout, &values[i]) & set->mask;
        while (slots[slot])
            slot = (slot + 1) & set->mask;
        slots[slot] = (uint32_t)i + 1;
    }
    return set;
}
