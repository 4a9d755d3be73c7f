#include "data/write/buffer/key_dealer.h"

#include "arrow/select.h"
#include "base/hash_map.h"
#include "base/memory.h"

/* The bits take this share of the memory budget, up to a size at which each lookup already misses the cache. */
#define BUDGET_SHARE 32
#define MOST_BYTES ((uint64_t)64 << 20)
/* Not that of a hash map, in which the keys of one share must still spread. */
#define SEED 0x5eed

serac_status key_dealer_init(key_dealer *dealer, serac_context *context, const field *columns, size_t column_count,
                             serac_error *error)
{
    size_t bytes = MIN(context_memory(context) / BUDGET_SHARE + 1, MOST_BYTES);
    *dealer = (key_dealer){columns, column_count, row_shares_by_budget(context), .bit_count = 8 * bytes};
    TRY_ALLOC(dealer->built = memory_zeroed(bytes, 1), error);
    return SERAC_OK;
}

void key_dealer_free(key_dealer *dealer)
{
    memory_free(dealer->built);
    buffer_free(&dealer->key);
    buffer_free(&dealer->numbers);
    *dealer = (key_dealer){0};
}

serac_status key_spell(const field *columns, size_t column_count, const vector *keys, size_t row, buffer *key,
                       serac_error *error)
{
    key->size = 0;
    for (size_t i = 0; i < column_count; i++) {
        value item = vector_primitive(keys->children[i], row);
        value_append_key(key, columns[i].type, &item);
    }
    return buffer_check(key, error);
}

serac_status key_dealer_deal(key_dealer *dealer, join_side side, vector *batch, const vector *keys, row_shares *into,
                             serac_error *error)
{
    if (batch->length == 0)
        return SERAC_OK;
    TRY_ALLOC(buffer_reserve(&dealer->numbers, 2 * batch->length * sizeof(uint32_t)), error);
    uint32_t *numbers = (uint32_t *)dealer->numbers.data;
    uint32_t *rows = numbers + batch->length;
    size_t count = 0;
    for (size_t row = 0; row < batch->length; row++) {
        TRY(key_spell(dealer->columns, dealer->column_count, keys, row, &dealer->key, error));
        uint64_t hash = hash_bytes(buffer_slice(&dealer->key), SEED);
        size_t bit = (size_t)((hash & UINT32_MAX) * dealer->bit_count >> 32);
        if (side == JOIN_BUILD)
            bitmap_set(dealer->built, bit, true);
        numbers[count] = (uint32_t)((hash >> 32) * dealer->share_count >> 32);
        rows[count] = (uint32_t)row;
        count += bitmap_get(dealer->built, bit);
    }
    if (count == batch->length)
        return row_shares_add(into, batch, numbers, error);
    if (count == 0)
        return SERAC_OK;
    vector *kept;
    TRY(vector_take(batch, rows, count, &kept, error));
    serac_status status = row_shares_add(into, kept, numbers, error);
    vector_release(kept);
    return status;
}
