/* Finds the partition of each row, and numbers the partitions of a write from 0. */
#ifndef SERAC_DATA_WRITE_PARTITIONER_H
#define SERAC_DATA_WRITE_PARTITIONER_H

#include <pthread.h>

#include "base/hash_map.h"
#include "data/write/row_term.h"
#include "types/partition_spec.h"

/* Shared by all threads of a write. */
typedef struct partitioner {
    const data_type *type; /* of a tuple */
    row_term *terms;
    pthread_mutex_t lock; /* over what follows */
    hash_map numbers;
    buffer key;
    LIST(const value *) tuples;
    arena arena;
} partitioner;

/* One thread's cache of the partitions that it has seen, as a tree with a level for each partition field. A zeroed
 * cache is ready to use. */
typedef struct partition_cache {
    buffer edges; /* an open-addressed table */
    unsigned slot_bits;
    size_t edge_count;
    hash_map wide_values; /* numbers for the values that are wider than a word */
    buffer words;
    buffer dictionary_words;
    buffer numbers;
} partition_cache;

/* `rows` is the schema of the batches. Call partitioner_free() even when this fails. */
serac_status partitioner_init(partitioner *shared, const partition_spec *spec, const data_type *partition_type,
                              const schema *rows, serac_error *error);
void partitioner_free(partitioner *shared);

/* Gives the number of each row's partition, valid until the cache is used again. */
serac_status partitioner_assign(partitioner *shared, partition_cache *cache, vector *batch, const uint32_t **numbers,
                                serac_error *error);
void partition_cache_free(partition_cache *cache);

/* The number of one tuple's partition. */
serac_status partitioner_number(partitioner *shared, const value *tuple, uint32_t *number, serac_error *error);
/* The tuple of a partition's number. It is valid as long as the partitioner is. */
const value *partitioner_tuple(partitioner *shared, uint32_t number);

#endif
