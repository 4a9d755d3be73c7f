/* Merges the small dictionaries of a column's batches into one dictionary, which only ever grows. */
#ifndef SERAC_DATA_WRITE_BUFFER_SHARED_DICTIONARY_H
#define SERAC_DATA_WRITE_BUFFER_SHARED_DICTIONARY_H

#include <pthread.h>

#include "arrow/vector.h"
#include "base/hash_map.h"

#define SHARED_DICTIONARY_VALUES 16384
#define SHARED_DICTIONARY_BYTES (512 << 10)

/* Any number of threads may use it at once. */
typedef struct shared_dictionary {
    pthread_mutex_t lock;
    hash_map values; /* a value's code is its position */
    size_t byte_count;
    vector *latest; /* the values as they were when last asked for, or NULL */
} shared_dictionary;

#define SHARED_DICTIONARY_EMPTY ((shared_dictionary){.lock = PTHREAD_MUTEX_INITIALIZER})

/* Gives each of `values` a code, unless there is no room for them. */
serac_status shared_dictionary_merge(shared_dictionary *dictionary, const vector *values, uint32_t *codes, bool *merged,
                                     serac_error *error);
/* Every value that has a code so far, as a new reference. It is the same vector until another value is added. */
serac_status shared_dictionary_values(shared_dictionary *dictionary, const data_type *type, vector **values,
                                      serac_error *error);
void shared_dictionary_free(shared_dictionary *dictionary);

#endif
