/* The dictionary of one column chunk, which gives each distinct value a code. */
#ifndef SERAC_PARQUET_ENCODING_DICTIONARY_ENCODER_H
#define SERAC_PARQUET_ENCODING_DICTIONARY_ENCODER_H

#include "parquet/write/levels.h"

/* Zeroed, with `width` set, it is empty. */
typedef struct dictionary_encoder {
    size_t width; /* of a value, or 0 for BYTE_ARRAY */
    size_t count;
    buffer page;    /* the values, plain-encoded */
    buffer offsets; /* BYTE_ARRAY: where each value's length is in `page`, as uint32_t */
    buffer slots;   /* an open-addressed table of code + 1, as uint32_t */
    unsigned slot_bits;
    /* The Arrow dictionary of the latest batch, and code + 1 for each of its values that has been seen. Rows that use
     * the same dictionary are translated without hashing. */
    vector *source;
    buffer source_codes;
} dictionary_encoder;

/* Each writes one code for each value, and gives false when memory ran out. The first is for values of a fixed width,
 * in their stored form. */
bool dictionary_encode_fixed(dictionary_encoder *dictionary, const uint8_t *values, size_t count, uint32_t *codes);
bool dictionary_encode_bytes(dictionary_encoder *dictionary, const leaf_levels *rows, uint32_t *codes);

/* Without the length of a BYTE_ARRAY. */
slice dictionary_entry(const dictionary_encoder *dictionary, uint32_t code);

/* Empties it, and keeps its memory. */
void dictionary_encoder_reset(dictionary_encoder *dictionary);
void dictionary_encoder_free(dictionary_encoder *dictionary);

#endif
