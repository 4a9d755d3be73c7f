/* A hash map from byte strings to pointers, which remembers the order of insertion. A zeroed map is empty.
 * Keys are copied, with a zero byte after them. Any number of threads may look up while none inserts. */
#ifndef SERAC_BASE_HASH_MAP_H
#define SERAC_BASE_HASH_MAP_H

#include "base/list.h"

typedef struct hash_entry {
    slice key;
    uint64_t hash;
    union {
        void *pointer;
        int64_t number;
    };
} hash_entry;

typedef struct hash_map {
    LIST(hash_entry) entries; /* in order of insertion; an insert may move them */
    uint32_t *slots;
    size_t slot_count;
    arena keys;
} hash_map;

/* A key made of a variable's bytes, such as an id. */
#define KEY_OF(variable) slice_of(&(variable), sizeof(variable))

/* A quick hash for tables in memory. Never store it. */
uint64_t hash_bytes(slice bytes, uint64_t seed);

/* The entry of `key`, or NULL. */
hash_entry *hash_map_find(const hash_map *map, slice key);
/* The entry of `key`, added with a zeroed value if it is new; NULL when memory ran out. `added` may be NULL. */
hash_entry *hash_map_insert(hash_map *map, slice key, bool *added);
void hash_map_free(hash_map *map);

#endif
