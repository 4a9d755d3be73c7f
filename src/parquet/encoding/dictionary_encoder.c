#include "parquet/encoding/dictionary_encoder.h"

#include "base/hash_map.h"

#define FIRST_SLOT_BITS 4
/* A table that fits the cache is kept very sparse, since a collision costs a mispredicted branch. */
#define SPARSE_SLOT_BITS 15
/* A source dictionary is not worth a table of codes when it is this many times longer than the rows that use it. */
#define SOURCE_LENGTH_FACTOR 16
#define NO_CODE UINT32_MAX

slice dictionary_entry(const dictionary_encoder *dictionary, uint32_t code)
{
    if (dictionary->width)
        return slice_of(dictionary->page.data + code * dictionary->width, dictionary->width);
    const uint8_t *entry = dictionary->page.data + ((const uint32_t *)dictionary->offsets.data)[code];
    uint32_t size;
    memcpy(&size, entry, sizeof size);
    return slice_of(entry + sizeof size, size);
}

static inline uint64_t load_word(const uint8_t *bytes, size_t width)
{
    uint64_t word = 0;
    memcpy(&word, bytes, width);
    return word;
}

static inline uint64_t hash_word(uint64_t word)
{
    return word * UINT64_C(0x9e3779b97f4a7c15);
}

static uint64_t hash_entry_bytes(const dictionary_encoder *dictionary, slice bytes)
{
    if (dictionary->width == sizeof(uint32_t))
        return hash_word(load_word(bytes.data, sizeof(uint32_t)));
    if (dictionary->width == sizeof(uint64_t))
        return hash_word(load_word(bytes.data, sizeof(uint64_t)));
    return hash_bytes(bytes, 0);
}

/* The slot that holds `bytes`, or the empty one where they belong. */
static uint32_t *find_slot(const dictionary_encoder *dictionary, slice bytes)
{
    uint32_t *slots = (uint32_t *)dictionary->slots.data;
    size_t mask = ((size_t)1 << dictionary->slot_bits) - 1;
    size_t at = hash_entry_bytes(dictionary, bytes) >> (64 - dictionary->slot_bits);
    while (slots[at] && !slice_equal(dictionary_entry(dictionary, slots[at] - 1), bytes))
        at = (at + 1) & mask;
    return slots + at;
}

/* Makes sure that the table can take one more value. */
static bool make_room(dictionary_encoder *dictionary)
{
    unsigned bits = dictionary->slot_bits;
    if (bits && dictionary->count < (size_t)1 << (bits - (bits < SPARSE_SLOT_BITS ? 3 : 1)))
        return true;
    bits = bits ? bits + (bits < SPARSE_SLOT_BITS ? 4 : 2) : FIRST_SLOT_BITS;
    dictionary->slots.size = 0;
    void *slots = buffer_extend(&dictionary->slots, sizeof(uint32_t) << bits);
    if (!slots)
        return false;
    memset(slots, 0, dictionary->slots.size);
    dictionary->slot_bits = bits;
    for (uint32_t code = 0; code < dictionary->count; code++)
        *find_slot(dictionary, dictionary_entry(dictionary, code)) = code + 1;
    return true;
}

/* NO_CODE when memory ran out. */
static uint32_t intern(dictionary_encoder *dictionary, slice bytes)
{
    if (!make_room(dictionary))
        return NO_CODE;
    uint32_t *slot = find_slot(dictionary, bytes);
    if (*slot)
        return *slot - 1;
    if (!dictionary->width) {
        uint32_t offset = (uint32_t)dictionary->page.size;
        uint32_t size = (uint32_t)bytes.size;
        buffer_append(&dictionary->offsets, &offset, sizeof offset);
        buffer_append(&dictionary->page, &size, sizeof size);
    }
    buffer_append(&dictionary->page, bytes.data, bytes.size);
    if (dictionary->page.failed || dictionary->offsets.failed)
        return NO_CODE;
    *slot = (uint32_t)++dictionary->count;
    return *slot - 1;
}

/* Encodes values from `at` for as long as each is found in its first slot, and gives the index that it stopped at. */
static inline size_t encode_known_words(const dictionary_encoder *dictionary, const uint8_t *values, size_t at,
                                        size_t count, size_t width, uint32_t *codes)
{
    const uint32_t *slots = (const uint32_t *)dictionary->slots.data;
    const uint8_t *entries = dictionary->page.data;
    unsigned shift = 64 - dictionary->slot_bits;
    for (; at < count; at++) {
        uint64_t word = load_word(values + at * width, width);
        uint32_t slot = slots[hash_word(word) >> shift];
        if (!slot || load_word(entries + (slot - 1) * width, width) != word)
            break;
        codes[at] = slot - 1;
    }
    return at;
}

bool dictionary_encode_fixed(dictionary_encoder *dictionary, const uint8_t *values, size_t count, uint32_t *codes)
{
    size_t width = dictionary->width;
    for (size_t at = 0; at < count;) {
        codes[at] = intern(dictionary, slice_of(values + at * width, width));
        if (codes[at++] == NO_CODE)
            return false;
        if (width == sizeof(uint32_t))
            at = encode_known_words(dictionary, values, at, count, sizeof(uint32_t), codes);
        else if (width == sizeof(uint64_t))
            at = encode_known_words(dictionary, values, at, count, sizeof(uint64_t), codes);
    }
    return true;
}

static bool adopt_source(dictionary_encoder *dictionary, vector *source)
{
    dictionary->source_codes.size = 0;
    void *codes = buffer_extend(&dictionary->source_codes, source->length * sizeof(uint32_t));
    if (!codes)
        return false;
    memset(codes, 0, dictionary->source_codes.size);
    vector_release(dictionary->source);
    dictionary->source = vector_retain(source);
    return true;
}

static bool translate_codes(dictionary_encoder *dictionary, const leaf_levels *rows, uint32_t *codes)
{
    const int32_t *given = rows->leaf->data;
    uint32_t *known = (uint32_t *)dictionary->source_codes.data;
    const leaf_levels local = *rows;
    for (size_t i = 0; i < local.value_count; i++) {
        size_t source_code = (size_t)given[leaf_position(&local, i)];
        if (__builtin_expect(!known[source_code], 0)) {
            uint32_t code = intern(dictionary, vector_bytes(dictionary->source, source_code));
            if (code == NO_CODE)
                return false;
            known[source_code] = code + 1;
        }
        codes[i] = known[source_code] - 1;
    }
    return true;
}

bool dictionary_encode_bytes(dictionary_encoder *dictionary, const leaf_levels *rows, uint32_t *codes)
{
    vector *source = rows->leaf->dictionary;
    if (source && source == dictionary->source)
        return translate_codes(dictionary, rows, codes);
    if (source && source->length <= SOURCE_LENGTH_FACTOR * rows->leaf->length)
        return adopt_source(dictionary, source) && translate_codes(dictionary, rows, codes);
    for (size_t i = 0; i < rows->value_count; i++) {
        codes[i] = intern(dictionary, vector_bytes(rows->leaf, leaf_position(rows, i)));
        if (codes[i] == NO_CODE)
            return false;
    }
    return true;
}

void dictionary_encoder_reset(dictionary_encoder *dictionary)
{
    vector_release(dictionary->source);
    dictionary->source = NULL;
    dictionary->count = dictionary->page.size = dictionary->offsets.size = 0;
    dictionary->slot_bits = 0;
}

void dictionary_encoder_free(dictionary_encoder *dictionary)
{
    vector_release(dictionary->source);
    buffer_free(&dictionary->page);
    buffer_free(&dictionary->offsets);
    buffer_free(&dictionary->slots);
    buffer_free(&dictionary->source_codes);
}
