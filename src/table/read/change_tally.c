/* Counts how often each row was removed and added. */
#include "table/read/change_tally.h"

#include <xxhash.h>

#include "arrow/value_text.h"

/* About what an entry of a hash map takes, with its key and its slot, while the map grows. */
#define ENTRY_BYTES 96

typedef struct row_count {
    int64_t surplus; /* additions less removals */
    int32_t since;   /* the ordinal at which that last left zero */
} row_count;

/* The real changes that share their identifier columns, by side. */
typedef struct key_count {
    int64_t changes[2];
} key_count;

typedef struct row_identity {
    value item;
    XXH128_hash_t row;
    XXH128_hash_t key;
    bool is_ours;
} row_identity;

void change_tally_clear(change_tally *tally)
{
    hash_map_free(&tally->rows);
    hash_map_free(&tally->keys);
    buffer_free(&tally->spelling);
    arena_free(&tally->counts);
    arena_free(&tally->scratch);
    *tally =
        (change_tally){tally->row_type, tally->identifiers, tally->identifier_count, tally->share, tally->share_count};
}

uint64_t change_tally_memory(const change_tally *tally)
{
    return (tally->rows.entries.count + tally->keys.entries.count) * ENTRY_BYTES + tally->counts.size;
}

static const value *identifier_value(const schema_column *column, const value *row)
{
    for (size_t i = 0; i < column->depth && !row->is_null; i++)
        row = &row->nested.items[column->positions[i]];
    return row;
}

static serac_status identify(change_tally *tally, const vector *batch, size_t row, row_identity *identity,
                             serac_error *error)
{
    buffer *spelling = &tally->spelling;
    arena_reset(&tally->scratch);
    TRY_ALLOC(vector_value(&tally->scratch, batch, row, &identity->item), error);
    spelling->size = 0;
    for (size_t i = 0; i < tally->identifier_count; i++)
        value_append_key(spelling, tally->identifiers[i]->field->type,
                         identifier_value(tally->identifiers[i], &identity->item));
    size_t key_size = spelling->size;
    value_append_key(spelling, tally->row_type, &identity->item);
    TRY(buffer_check(spelling, error));
    identity->row = XXH3_128bits(spelling->data, spelling->size);
    identity->key = tally->identifier_count ? XXH3_128bits(spelling->data, key_size) : identity->row;
    identity->is_ours = identity->key.high64 % tally->share_count == tally->share;
    return SERAC_OK;
}

/* The zeroed counts of a new hash, or those that it has; NULL when memory ran out. */
static void *counts_of(change_tally *tally, hash_map *map, XXH128_hash_t hash, size_t size)
{
    hash_entry *entry = hash_map_insert(map, KEY_OF(hash), NULL);
    if (entry && !entry->pointer)
        entry->pointer = arena_zeroed(&tally->counts, 1, size);
    return entry ? entry->pointer : NULL;
}

serac_status change_tally_add(change_tally *tally, const vector *batch, diff_side side, int32_t ordinal,
                              serac_error *error)
{
    int64_t step = side == SIDE_ADDED ? 1 : -1;
    for (size_t row = 0; row < batch->length; row++) {
        row_identity identity;
        TRY(identify(tally, batch, row, &identity, error));
        if (!identity.is_ours)
            continue;
        row_count *count = counts_of(tally, &tally->rows, identity.row, sizeof *count);
        TRY_ALLOC(count, error);
        bool cancels = count->surplus * step < 0;
        if (!count->surplus)
            count->since = ordinal;
        count->surplus += step;
        if (!tally->identifier_count)
            continue;
        key_count *key = counts_of(tally, &tally->keys, identity.key, sizeof *key);
        TRY_ALLOC(key, error);
        key->changes[cancels ? !side : side] += cancels ? -1 : 1;
    }
    return SERAC_OK;
}

static serac_status classify(change_tally *tally, const row_identity *identity, diff_side side, uint32_t *type,
                             serac_error *error)
{
    *type = side == SIDE_ADDED ? CHANGE_INSERT : CHANGE_DELETE;
    if (!tally->identifier_count)
        return SERAC_OK;
    const key_count *key = counts_of(tally, &tally->keys, identity->key, sizeof *key);
    TRY_ALLOC(key, error);
    if (!key->changes[SIDE_REMOVED] || !key->changes[SIDE_ADDED])
        return SERAC_OK;
    if (key->changes[SIDE_REMOVED] > 1 || key->changes[SIDE_ADDED] > 1) {
        const schema_column *first = tally->identifiers[0];
        return fail(error, SERAC_INVALID, "cannot compute updates: several rows have the same identifier, with %s = %s",
                    first->path, value_text(first->field->type, identifier_value(first, &identity->item)).text);
    }
    *type = side == SIDE_ADDED ? CHANGE_UPDATE_AFTER : CHANGE_UPDATE_BEFORE;
    return SERAC_OK;
}

serac_status change_tally_take(change_tally *tally, const vector *batch, diff_side side, int32_t ordinal,
                               uint32_t *rows, uint32_t *types, size_t *count, serac_error *error)
{
    int64_t step = side == SIDE_ADDED ? 1 : -1;
    *count = 0;
    for (size_t row = 0; row < batch->length; row++) {
        row_identity identity;
        TRY(identify(tally, batch, row, &identity, error));
        const hash_entry *entry = identity.is_ours ? hash_map_find(&tally->rows, KEY_OF(identity.row)) : NULL;
        row_count *left = entry ? entry->pointer : NULL;
        if (!left || left->surplus * step <= 0 || ordinal < left->since)
            continue;
        left->surplus -= step;
        TRY(classify(tally, &identity, side, &types[*count], error));
        rows[(*count)++] = (uint32_t)row;
    }
    return SERAC_OK;
}
