/* Counts how often each row was removed and added. */
#include "table/read/change_tally.h"

#include <xxhash.h>

#include "arrow/value_text.h"
#include "base/hash_map.h"
#include "base/memory.h"

typedef struct hashed_row {
    XXH128_hash_t row;
    XXH128_hash_t key; /* of the identifier columns, or else of the row */
    int64_t number;    /* among the rows of its side */
    int32_t ordinal;
    int32_t side;
} hashed_row;

static const data_type hash_column = {TYPE_FIXED, .length = sizeof(hashed_row)};
static const field hash_field = {FIELD_NO_ID, "hashes", &hash_column};
static const data_type hash_rows = {TYPE_STRUCT, .fields = &hash_field, .field_count = 1};

typedef struct row_count {
    int64_t surplus; /* additions less removals */
    int32_t since;   /* the ordinal at which that last left zero */
} row_count;

/* The real changes that share their identifier columns, by side. */
typedef struct key_count {
    int64_t changes[2];
} key_count;

/* The counts of one share. */
typedef struct share_count {
    change_tally *tally;
    hash_map rows;
    hash_map keys;
    arena counts;
} share_count;

void change_tally_clear(change_tally *tally)
{
    row_shares_free(tally->hashes);
    for (size_t i = 0; i < COUNT_OF(tally->sides); i++) {
        deletion_vector_free(tally->sides[i].changes);
        deletion_vector_free(tally->sides[i].updates);
        deletion_vector_free(tally->sides[i].ambiguous);
    }
    buffer_free(&tally->spelling);
    arena_free(&tally->scratch);
    *tally = (change_tally){tally->context, tally->row_type, tally->identifiers, tally->identifier_count};
}

/* ---- Hashing. */

static const value *identifier_value(const schema_column *column, const value *row)
{
    for (size_t i = 0; i < column->depth && !row->is_null; i++)
        row = &row->nested.items[column->positions[i]];
    return row;
}

static serac_status hash_row(change_tally *tally, const vector *batch, size_t row, hashed_row *hashed,
                             serac_error *error)
{
    buffer *spelling = &tally->spelling;
    value item;
    arena_reset(&tally->scratch);
    TRY_ALLOC(vector_value(&tally->scratch, batch, row, &item), error);
    spelling->size = 0;
    for (size_t i = 0; i < tally->identifier_count; i++)
        value_append_key(spelling, tally->identifiers[i]->field->type, identifier_value(tally->identifiers[i], &item));
    size_t key_size = spelling->size;
    value_append_key(spelling, tally->row_type, &item);
    TRY(buffer_check(spelling, error));
    hashed->row = XXH3_128bits(spelling->data, spelling->size);
    hashed->key = tally->identifier_count ? XXH3_128bits(spelling->data, key_size) : hashed->row;
    return SERAC_OK;
}

static serac_status deal_hashes(change_tally *tally, const vector *batch, hashed_row model, vector *hashes,
                                uint32_t *shares, serac_error *error)
{
    size_t count = row_shares_by_budget(tally->context);
    TRY_ALLOC(hashes->children[0] = vector_new(&hash_column, batch->length, 0), error);
    for (size_t row = 0; row < batch->length; row++) {
        model.number = tally->sides[model.side].added_count++;
        TRY(hash_row(tally, batch, row, &model, error));
        memcpy((hashed_row *)hashes->children[0]->data + row, &model, sizeof model);
        shares[row] = (uint32_t)(model.key.high64 % count);
    }
    return row_shares_add(tally->hashes, hashes, shares, error);
}

serac_status change_tally_add(change_tally *tally, const vector *batch, diff_side side, int32_t ordinal,
                              serac_error *error)
{
    if (!tally->hashes)
        TRY(row_shares_new(tally->context, &hash_rows, &tally->hashes, error));
    vector *hashes = vector_new_batch(1, batch->length);
    uint32_t *shares = memory_new(uint32_t, batch->length);
    hashed_row model = {.ordinal = ordinal, .side = (int32_t)side};
    serac_status status =
        hashes && shares ? deal_hashes(tally, batch, model, hashes, shares, error) : fail_no_memory(error);
    memory_free(shares);
    vector_release(hashes);
    return status;
}

/* ---- Counting. */

static hashed_row hashed_at(const vector *hashes, size_t row)
{
    hashed_row hashed;
    memcpy(&hashed, vector_bytes(hashes->children[0], row).data, sizeof hashed);
    return hashed;
}

static int64_t step_of(const hashed_row *hashed)
{
    return hashed->side == SIDE_ADDED ? 1 : -1;
}

/* The zeroed counts of a new hash, or those that it has; NULL when memory ran out. */
static void *counts_of(share_count *share, hash_map *map, XXH128_hash_t hash, size_t size)
{
    hash_entry *entry = hash_map_insert(map, KEY_OF(hash), NULL);
    if (entry && !entry->pointer)
        entry->pointer = arena_zeroed(&share->counts, 1, size);
    return entry ? entry->pointer : NULL;
}

static serac_status count_rows(void *argument, vector *hashes, serac_error *error)
{
    share_count *share = argument;
    for (size_t row = 0; row < hashes->length; row++) {
        hashed_row hashed = hashed_at(hashes, row);
        row_count *count = counts_of(share, &share->rows, hashed.row, sizeof *count);
        TRY_ALLOC(count, error);
        bool cancels = count->surplus * step_of(&hashed) < 0;
        if (!count->surplus)
            count->since = hashed.ordinal;
        count->surplus += step_of(&hashed);
        if (!share->tally->identifier_count)
            continue;
        key_count *key = counts_of(share, &share->keys, hashed.key, sizeof *key);
        TRY_ALLOC(key, error);
        key->changes[cancels ? !hashed.side : hashed.side] += cancels ? -1 : 1;
    }
    return SERAC_OK;
}

static serac_status note_changes(void *argument, vector *hashes, serac_error *error)
{
    const share_count *share = argument;
    (void)error;
    for (size_t row = 0; row < hashes->length; row++) {
        hashed_row hashed = hashed_at(hashes, row);
        row_count *left = hash_map_find(&share->rows, KEY_OF(hashed.row))->pointer;
        if (left->surplus * step_of(&hashed) <= 0 || hashed.ordinal < left->since)
            continue;
        left->surplus -= step_of(&hashed);
        const tallied_side *side = &share->tally->sides[hashed.side];
        deletion_vector_add(side->changes, &hashed.number, 1);
        if (!share->tally->identifier_count)
            continue;
        const key_count *key = hash_map_find(&share->keys, KEY_OF(hashed.key))->pointer;
        if (!key->changes[SIDE_REMOVED] || !key->changes[SIDE_ADDED])
            continue;
        deletion_vector_add(side->updates, &hashed.number, 1);
        if (key->changes[SIDE_REMOVED] > 1 || key->changes[SIDE_ADDED] > 1)
            deletion_vector_add(side->ambiguous, &hashed.number, 1);
    }
    return SERAC_OK;
}

static serac_status count_share(change_tally *tally, size_t number, serac_error *error)
{
    share_count share = {tally};
    serac_status status = row_shares_visit(tally->hashes, number, count_rows, &share, error);
    if (status == SERAC_OK)
        status = row_shares_visit(tally->hashes, number, note_changes, &share, error);
    hash_map_free(&share.rows);
    hash_map_free(&share.keys);
    arena_free(&share.counts);
    return status;
}

serac_status change_tally_finish(change_tally *tally, serac_error *error)
{
    for (tallied_side *side = tally->sides; side < tally->sides + COUNT_OF(tally->sides); side++) {
        TRY_ALLOC(side->changes = deletion_vector_new(), error);
        TRY_ALLOC(side->updates = deletion_vector_new(), error);
        TRY_ALLOC(side->ambiguous = deletion_vector_new(), error);
    }
    if (!tally->hashes)
        return SERAC_OK;
    TRY(row_shares_finish(tally->hashes, error));
    for (size_t i = 0; i < row_shares_by_budget(tally->context); i++)
        TRY(count_share(tally, i, error));
    row_shares_free(tally->hashes);
    tally->hashes = NULL;
    return SERAC_OK;
}

/* ---- Giving the changes. */

bool change_tally_has_changes(const change_tally *tally, diff_side side)
{
    int64_t next;
    return deletion_vector_positions(tally->sides[side].changes, tally->sides[side].taken_count, &next, 1) > 0;
}

static serac_status fail_ambiguous(change_tally *tally, const vector *batch, size_t row, serac_error *error)
{
    const schema_column *first = tally->identifiers[0];
    value item;
    TRY_ALLOC(vector_value(&tally->scratch, batch, row, &item), error);
    return fail(error, SERAC_INVALID, "cannot compute updates: several rows have the same identifier, with %s = %s",
                first->path, value_text(first->field->type, identifier_value(first, &item)).text);
}

serac_status change_tally_take(change_tally *tally, const vector *batch, diff_side side, uint32_t *rows,
                               uint32_t *types, size_t *count, serac_error *error)
{
    static const change_type kinds[2][2] = {
        [SIDE_REMOVED] = {CHANGE_DELETE, CHANGE_UPDATE_BEFORE}, [SIDE_ADDED] = {CHANGE_INSERT, CHANGE_UPDATE_AFTER}};
    tallied_side *tallied = &tally->sides[side];
    *count = 0;
    for (size_t row = 0; row < batch->length; row++) {
        int64_t number = tallied->taken_count++;
        if (!deletion_vector_contains(tallied->changes, number))
            continue;
        if (deletion_vector_contains(tallied->ambiguous, number))
            return fail_ambiguous(tally, batch, row, error);
        types[*count] = kinds[side][deletion_vector_contains(tallied->updates, number)];
        rows[(*count)++] = (uint32_t)row;
    }
    return SERAC_OK;
}
