/* Open addressing with linear probing. At most half of the slots are used. The low bits of one hold an entry's index
 * plus one. The others hold part of its hash, so that a search seldom reads an entry that it does not want. */
#include "base/hash_map.h"

#include <xxhash.h>

#include "base/memory.h"

uint64_t hash_bytes(slice bytes, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes.data, bytes.size, seed);
}

static uint32_t index_mask(const hash_map *map)
{
    return (uint32_t)(map->slot_count - 1);
}

static uint32_t tag_of(const hash_map *map, uint64_t hash)
{
    return (uint32_t)(hash >> 32) & ~index_mask(map);
}

static hash_entry *entry_of(const hash_map *map, uint32_t slot)
{
    return &map->entries.items[(slot & index_mask(map)) - 1];
}

/* The slot that holds `key`, or the empty one where it would go. */
static uint32_t *find_slot(const hash_map *map, slice key, uint64_t hash)
{
    uint32_t tag = tag_of(map, hash);
    for (size_t i = hash;; i++) {
        uint32_t *slot = &map->slots[i & index_mask(map)];
        if (*slot == 0)
            return slot;
        if ((*slot & ~index_mask(map)) != tag)
            continue;
        const hash_entry *entry = entry_of(map, *slot);
        if (entry->hash == hash && slice_equal(entry->key, key))
            return slot;
    }
}

hash_entry *hash_map_find(const hash_map *map, slice key)
{
    if (map->entries.count == 0)
        return NULL;
    uint32_t slot = *find_slot(map, key, hash_bytes(key, 0));
    return slot ? entry_of(map, slot) : NULL;
}

static bool grow_slots(hash_map *map)
{
    size_t slot_count = MAX(map->slot_count * 2, 16);
    uint32_t *slots = slot_count > UINT32_MAX ? NULL : memory_new(uint32_t, slot_count);
    if (!slots)
        return false;
    memory_free(map->slots);
    map->slots = slots;
    map->slot_count = slot_count;
    for (size_t i = 0; i < map->entries.count; i++) {
        const hash_entry *entry = &map->entries.items[i];
        *find_slot(map, entry->key, entry->hash) = tag_of(map, entry->hash) | (uint32_t)(i + 1);
    }
    return true;
}

hash_entry *hash_map_insert(hash_map *map, slice key, bool *added)
{
    if (map->entries.count * 2 >= map->slot_count && !grow_slots(map))
        return NULL;
    uint64_t hash = hash_bytes(key, 0);
    uint32_t *slot = find_slot(map, key, hash);
    if (added)
        *added = *slot == 0;
    if (*slot == 0) {
        char *copy = arena_string(&map->keys, key);
        if (!copy || !list_push(NULL, &map->entries, (hash_entry){.key = slice_of(copy, key.size), .hash = hash}))
            return NULL;
        *slot = tag_of(map, hash) | (uint32_t)map->entries.count;
    }
    return entry_of(map, *slot);
}

void hash_map_free(hash_map *map)
{
    memory_free(map->entries.items);
    memory_free(map->slots);
    arena_free(&map->keys);
    *map = (hash_map){0};
}
