/* Loaded tables, and a cache of the version of each that a catalog saw last. */
#ifndef SERAC_CATALOG_TABLE_CACHE_H
#define SERAC_CATALOG_TABLE_CACHE_H

#include <pthread.h>

#include "catalog/catalog.h"

#define TABLE_CACHE_SLOTS 64

/* Retains `metadata` and `io`. `tag` is the server's ETag for this version, or NULL. It is copied. */
serac_status loaded_table_new(const table_metadata *metadata, file_io *io, const char *tag, const loaded_table **table,
                              serac_error *error);
const char *loaded_table_tag(const loaded_table *table);
/* Reads one metadata file. */
serac_status loaded_table_read_file(file_io *io, const char *location, const loaded_table **table, serac_error *error);

typedef struct table_cache_slot {
    table_name name;
    const loaded_table *table; /* NULL in a free slot */
    uint64_t last_used;
    arena arena;
} table_cache_slot;

/* An entry may be out of date, so a caller must ask the catalog whether the version is still current. */
typedef struct table_cache {
    pthread_mutex_t mutex;
    uint64_t clock;
    table_cache_slot slots[TABLE_CACHE_SLOTS];
} table_cache;

void table_cache_init(table_cache *cache);
void table_cache_free(table_cache *cache);

/* The caller releases the table; NULL when there is none. */
const loaded_table *table_cache_get(table_cache *cache, table_name name);
/* Retains `table`, and evicts the least recently used entry. A NULL `table` removes the name. */
void table_cache_put(table_cache *cache, table_name name, const loaded_table *table);

#endif
