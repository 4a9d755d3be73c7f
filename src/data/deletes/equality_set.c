/* The keys of equality deletes. */
#include "data/deletes/equality_set.h"

#include <math.h>

#include "base/memory.h"
#include "data/write/buffer/key_dealer.h"

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)
#define NULL_FINGERPRINT UINT64_C(0x51ed270b7a3c9f15)
/* About one in 32 rows that are not deleted gets past the filter, up to 32 million keys. */
#define FILTER_BITS_FOR_EACH_KEY 32
#define MOST_FILTER_BITS 30
#define MOST_FIRST_SLOT_BITS 24
#define STEP 1024

typedef struct integer_slot {
    uint64_t key;
    uint64_t deleted_before; /* one more than the sequence number; 0 in an empty slot */
} integer_slot;

static unsigned bits_for(uint64_t count, unsigned most)
{
    unsigned bits = 6;
    while (bits < most && (UINT64_C(1) << bits) < count)
        bits++;
    return bits;
}

serac_status equality_set_init(equality_set *set, const field *columns, size_t column_count, uint64_t expected,
                               serac_error *error)
{
    expected = MIN(expected, UINT32_MAX);
    *set = (equality_set){columns, column_count};
    set->filter_bits = bits_for(expected * FILTER_BITS_FOR_EACH_KEY, MOST_FILTER_BITS);
    TRY_ALLOC(set->filter = memory_zeroed((size_t)1 << (set->filter_bits - 3), 1), error);
    type_layout layout = type_kind_layout(columns[0].type->kind);
    if (column_count == 1 && (layout == LAYOUT_INT32 || layout == LAYOUT_INT64)) {
        set->slot_bits = bits_for(expected + expected / 2, MOST_FIRST_SLOT_BITS);
        TRY_ALLOC(set->slots = memory_new(integer_slot, (size_t)1 << set->slot_bits), error);
    }
    return SERAC_OK;
}

void equality_set_free(equality_set *set)
{
    memory_free(set->filter);
    memory_free(set->slots);
    hash_map_free(&set->keys);
    *set = (equality_set){0};
}

uint64_t equality_set_memory(const equality_set *set)
{
    uint64_t slots = set->slots ? sizeof(integer_slot) << set->slot_bits : 0;
    uint64_t map = set->keys.entries.capacity * sizeof(hash_entry) + set->keys.slot_count * sizeof(uint32_t);
    return ((uint64_t)1 << set->filter_bits) / 8 + slots + map + set->keys.keys.size;
}

static uint64_t fingerprint_of(const vector *column, size_t row)
{
    if (column->layout >= LAYOUT_DECIMAL)
        return hash_bytes(vector_bytes(column, row), 0);
    value item = vector_primitive(column, row);
    bool is_nan = (column->layout == LAYOUT_FLOAT || column->layout == LAYOUT_DOUBLE) && isnan(item.real);
    return is_nan ? 0 : (uint64_t)item.integer;
}

static void mix_column(const vector *column, size_t start, size_t count, uint64_t *fingerprints)
{
    const int32_t *codes = column->dictionary ? (const int32_t *)column->data + start : NULL;
    const void *data = column->dictionary ? column->dictionary->data : column->data;
    for (size_t i = 0; i < count; i++) {
        size_t index = codes ? (size_t)codes[i] : start + i;
        uint64_t own = vector_is_null(column, start + i) ? NULL_FINGERPRINT
                       : column->layout == LAYOUT_INT64  ? ((const uint64_t *)data)[index]
                       : column->layout == LAYOUT_INT32  ? (uint64_t)((const int32_t *)data)[index]
                                                         : fingerprint_of(column, start + i);
        fingerprints[i] = fingerprints[i] * GOLDEN_RATIO + own;
    }
}

static void take_fingerprints(const vector *keys, size_t start, size_t count, uint64_t *fingerprints)
{
    memset(fingerprints, 0, count * sizeof *fingerprints);
    for (size_t i = 0; i < keys->child_count; i++)
        mix_column(keys->children[i], start, count, fingerprints);
}

/* Keys that are close get bits that are close, so a scan in key order walks the filter in order. */
static size_t filter_bit(unsigned bits, uint64_t fingerprint)
{
    uint64_t scattered = ((fingerprint >> bits) * GOLDEN_RATIO) >> (64 - bits);
    return (size_t)((fingerprint + scattered) & ((UINT64_C(1) << bits) - 1));
}

static size_t first_slot(unsigned bits, uint64_t key)
{
    return (size_t)((key * GOLDEN_RATIO) >> (64 - bits));
}

static integer_slot *find_slot(integer_slot *slots, unsigned bits, uint64_t key)
{
    size_t index = first_slot(bits, key);
    while (slots[index].deleted_before && slots[index].key != key)
        index = (index + 1) & (((size_t)1 << bits) - 1);
    return &slots[index];
}

static serac_status add_integer(equality_set *set, uint64_t key, int64_t sequence_number, serac_error *error)
{
    size_t capacity = (size_t)1 << set->slot_bits;
    if (set->slot_count >= capacity / 4 * 3) {
        integer_slot *slots = memory_new(integer_slot, capacity * 2);
        TRY_ALLOC(slots, error);
        set->slot_bits++;
        for (size_t i = 0; i < capacity; i++)
            if (set->slots[i].deleted_before)
                *find_slot(slots, set->slot_bits, set->slots[i].key) = set->slots[i];
        memory_free(set->slots);
        set->slots = slots;
    }
    integer_slot *slot = find_slot(set->slots, set->slot_bits, key);
    set->slot_count += !slot->deleted_before;
    *slot = (integer_slot){key, MAX(slot->deleted_before, (uint64_t)sequence_number + 1)};
    return SERAC_OK;
}

static bool is_in_slots(const equality_set *set, const vector *keys, size_t row)
{
    return set->slots && !vector_is_null(keys->children[0], row);
}

static serac_status add_rows(equality_set *set, const vector *keys, int64_t sequence_number, buffer *key,
                             serac_error *error)
{
    uint64_t fingerprints[STEP];
    for (size_t row = 0; row < keys->length; row++) {
        if (row % STEP == 0)
            take_fingerprints(keys, row, MIN(STEP, keys->length - row), fingerprints);
        bitmap_set(set->filter, filter_bit(set->filter_bits, fingerprints[row % STEP]), true);
        if (is_in_slots(set, keys, row)) {
            TRY(add_integer(set, fingerprints[row % STEP], sequence_number, error));
            continue;
        }
        TRY(key_spell(set->columns, set->column_count, keys, row, key, error));
        hash_entry *entry = hash_map_insert(&set->keys, buffer_slice(key), NULL);
        TRY_ALLOC(entry, error);
        entry->number = MAX(entry->number, sequence_number);
    }
    return SERAC_OK;
}

serac_status equality_set_add(equality_set *set, const vector *keys, int64_t sequence_number, serac_error *error)
{
    buffer key = {0};
    serac_status status = add_rows(set, keys, sequence_number, &key, error);
    buffer_free(&key);
    return status;
}

/* Gives the rows that get past the filter, with no branch on each, and starts loading their slots. */
static size_t find_candidates(const equality_set *set, const uint64_t *fingerprints, size_t count, uint16_t *candidates)
{
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        candidates[found] = (uint16_t)i;
        found += bitmap_get(set->filter, filter_bit(set->filter_bits, fingerprints[i]));
    }
    for (size_t i = 0; set->slots && i < found; i++)
        __builtin_prefetch(&set->slots[first_slot(set->slot_bits, fingerprints[candidates[i]])]);
    return found;
}

static serac_status apply_to_rows(const equality_set *set, const vector *keys, int64_t sequence_number, uint8_t *keep,
                                  buffer *key, serac_error *error)
{
    uint64_t fingerprints[STEP];
    uint16_t candidates[STEP];
    for (size_t start = 0; start < keys->length; start += STEP) {
        size_t count = MIN(STEP, keys->length - start);
        take_fingerprints(keys, start, count, fingerprints);
        size_t found = find_candidates(set, fingerprints, count, candidates);
        for (size_t i = 0; i < found; i++) {
            size_t row = start + candidates[i];
            bool is_deleted;
            if (is_in_slots(set, keys, row)) {
                const integer_slot *slot = find_slot(set->slots, set->slot_bits, fingerprints[candidates[i]]);
                is_deleted = slot->deleted_before > (uint64_t)sequence_number + 1;
            } else {
                TRY(key_spell(set->columns, set->column_count, keys, row, key, error));
                const hash_entry *entry = hash_map_find(&set->keys, buffer_slice(key));
                is_deleted = entry && entry->number > sequence_number;
            }
            if (is_deleted)
                bitmap_set(keep, row, false);
        }
    }
    return SERAC_OK;
}

serac_status equality_set_apply(const equality_set *set, const vector *keys, int64_t sequence_number, uint8_t *keep,
                                serac_error *error)
{
    buffer key = {0};
    serac_status status = apply_to_rows(set, keys, sequence_number, keep, &key, error);
    buffer_free(&key);
    return status;
}
