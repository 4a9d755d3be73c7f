#include "expr/value_set.h"

/* Most rows miss, and a miss is quickest in a sparse table. */
#define SLOTS_FOR_EACH_VALUE 2
#define FEWEST_SLOTS 256
#define SIEVE_BITS_FOR_EACH_SLOT 16

static bool add_sieve(arena *arena, value_set *set, size_t count)
{
    size_t bit_count = (set->mask + 1) * SIEVE_BITS_FOR_EACH_SLOT;
    set->sieve_bits = (unsigned)__builtin_ctzll(bit_count);
    set->sieve = arena_new(arena, uint64_t, bit_count / 64);
    for (size_t i = 0; set->sieve && i < count; i++) {
        uint64_t position = value_set_sieve_position(set->sieve_bits, set->values[i].integer);
        set->sieve[position / 64] |= UINT64_C(1) << (position % 64);
    }
    return set->sieve != NULL;
}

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
    bool integers = layout == LAYOUT_INT32 || layout == LAYOUT_INT64;
    return !integers || add_sieve(arena, set, count) ? set : NULL;
}
