#include "data/write/buffer/shared_dictionary.h"

static serac_status merge(shared_dictionary *dictionary, const vector *values, uint32_t *codes, bool *merged,
                          serac_error *error)
{
    hash_map *known = &dictionary->values;
    *merged = false;
    for (size_t i = 0; i < values->length; i++) {
        slice item = vector_bytes(values, i);
        const hash_entry *entry = hash_map_find(known, item);
        if (!entry) {
            if (known->entries.count == SHARED_DICTIONARY_VALUES ||
                dictionary->byte_count + item.size > SHARED_DICTIONARY_BYTES)
                return SERAC_OK;
            TRY_ALLOC(entry = hash_map_insert(known, item, NULL), error);
            dictionary->byte_count += item.size;
        }
        codes[i] = (uint32_t)(entry - known->entries.items);
    }
    *merged = true;
    return SERAC_OK;
}

serac_status shared_dictionary_merge(shared_dictionary *dictionary, const vector *values, uint32_t *codes, bool *merged,
                                     serac_error *error)
{
    pthread_mutex_lock(&dictionary->lock);
    serac_status status = merge(dictionary, values, codes, merged, error);
    pthread_mutex_unlock(&dictionary->lock);
    return status;
}

static vector *copy_values(const shared_dictionary *dictionary, const data_type *type)
{
    vector *values = vector_new(type, dictionary->values.entries.count, dictionary->byte_count);
    for (size_t i = 0; values && i < values->length; i++) {
        slice item = dictionary->values.entries.items[i].key;
        memcpy((uint8_t *)values->data + values->offsets[i], item.data, item.size);
        values->offsets[i + 1] = values->offsets[i] + (int32_t)item.size;
    }
    return values;
}

serac_status shared_dictionary_values(shared_dictionary *dictionary, const data_type *type, vector **values,
                                      serac_error *error)
{
    pthread_mutex_lock(&dictionary->lock);
    if (!dictionary->latest || dictionary->latest->length < dictionary->values.entries.count) {
        vector_release(dictionary->latest);
        dictionary->latest = copy_values(dictionary, type);
    }
    *values = dictionary->latest ? vector_retain(dictionary->latest) : NULL;
    pthread_mutex_unlock(&dictionary->lock);
    return *values ? SERAC_OK : fail_no_memory(error);
}

void shared_dictionary_free(shared_dictionary *dictionary)
{
    hash_map_free(&dictionary->values);
    vector_release(dictionary->latest);
    pthread_mutex_destroy(&dictionary->lock);
}
