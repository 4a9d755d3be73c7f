#include "arrow/few_strings.h"

#include "arrow/select.h"
#include "base/memory.h"

#define MOST_STRINGS 64
#define SLOT_BITS 9

/* A string is looked up by its size and its first word, which the padding of vectors lets one read whole. */
typedef struct string_slot {
    uint64_t word;
    uint32_t size_plus_one; /* 0 where empty */
    int32_t code;
} string_slot;

/* Gives how many strings there are, with the first row of each; 0 for too many. */
static size_t assign_codes(const vector *column, int32_t *restrict codes, uint32_t first_rows[MOST_STRINGS])
{
    string_slot slots[1 << SLOT_BITS] = {0};
    const int32_t *offsets = column->offsets;
    const uint8_t *data = column->data;
    size_t count = 0;
    for (size_t row = 0, length = column->length; row < length; row++) {
        const uint8_t *bytes = data + offsets[row];
        uint32_t size = (uint32_t)(offsets[row + 1] - offsets[row]);
        uint64_t word;
        memcpy(&word, bytes, sizeof word);
        word &= size < sizeof word ? (UINT64_C(1) << 8 * size) - 1 : UINT64_MAX;
        size_t at = (word + size) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS);
        while (slots[at].size_plus_one &&
               (slots[at].word != word || slots[at].size_plus_one != size + 1 ||
                (size > sizeof word && memcmp(data + offsets[first_rows[slots[at].code]], bytes, size) != 0)))
            at = (at + 1) % COUNT_OF(slots);
        if (!slots[at].size_plus_one) {
            if (count == MOST_STRINGS)
                return 0;
            slots[at] = (string_slot){word, size + 1, (int32_t)count};
            first_rows[count++] = (uint32_t)row;
        }
        codes[row] = slots[at].code;
    }
    return count;
}

serac_status vector_encode_few_strings(const vector *column, vector **encoded, serac_error *error)
{
    uint32_t first_rows[MOST_STRINGS];
    vector *dictionary = NULL;
    *encoded = NULL;
    int32_t *codes = memory_alloc(column->length * sizeof *codes + BUFFER_PADDING);
    TRY_ALLOC(codes, error);
    size_t count = assign_codes(column, codes, first_rows);
    /* What lies under a null is a string like any other, and a dictionary has no nulls. */
    vector bare = {.kind = column->kind,
                   .layout = column->layout,
                   .length = column->length,
                   .offsets = column->offsets,
                   .data = column->data};
    serac_status status = count ? vector_take(&bare, first_rows, count, &dictionary, error) : SERAC_OK;
    vector *made = dictionary ? vector_new_encoded(dictionary, 0) : NULL;
    vector_release(dictionary);
    if (!made) {
        memory_free(codes);
        return status == SERAC_OK && count ? fail_no_memory(error) : status;
    }
    memory_free(made->data);
    made->data = codes;
    made->length = column->length;
    return vector_hand_over(vector_copy_validity(made, column, 0) ? SERAC_OK : fail_no_memory(error), made, encoded);
}
