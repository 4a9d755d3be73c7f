#include "ingest/pending.h"

#include <stdlib.h>

#include "arrow/select.h"
#include "base/memory.h"

/* A batch ends early once it is this large, which is checked every so many rows. */
#define LARGE_BATCH_BYTES ((size_t)16 << 20)
#define SIZE_CHECK_ROWS 16
_Static_assert(BATCH_ROWS % SIZE_CHECK_ROWS == 0, "no batch may pass BATCH_ROWS");

serac_status pending_init(pending_rows *pending, const data_type *type, const key_columns *keys, serac_error *error)
{
    *pending = (pending_rows){.keys = keys};
    return builder_init(&pending->open, type, error);
}

void pending_free(pending_rows *pending)
{
    for (size_t i = 0; i < pending->batches.count; i++)
        vector_release(pending->batches.items[i]);
    memory_free(pending->batches.items);
    builder_free(&pending->open);
    hash_map_free(&pending->last_change);
    buffer_free(&pending->key);
    buffer_free(&pending->removed_key);
    memory_free(pending->partial.items);
    arena_free(&pending->partial_arena);
    *pending = (pending_rows){0};
}

value pending_key_value(const value *cells, const schema_column *column)
{
    value found = cells[column->positions[0]];
    for (size_t level = 1; level < column->depth && !found.is_null; level++)
        found = found.nested.items[column->positions[level]];
    return found;
}

static serac_status end_batch(pending_rows *pending, serac_error *error)
{
    if (pending->open.length == 0)
        return SERAC_OK;
    TRY_ALLOC(list_reserve(NULL, &pending->batches, 1), error);
    pending->open_bytes = 0;
    TRY(builder_finish(&pending->open, &pending->batches.items[pending->batches.count], error));
    pending->batches.count++;
    return SERAC_OK;
}

serac_status pending_make_key(const key_columns *keys, const value *cells, buffer *key, serac_error *error)
{
    key->size = 0;
    for (size_t i = 0; i < keys->count; i++) {
        value part = pending_key_value(cells, keys->items[i]);
        value_append_key(key, keys->items[i]->field->type, &part);
    }
    return buffer_check(key, error);
}

static serac_status note_key(pending_rows *pending, const buffer *key, bool removal, serac_error *error)
{
    bool added;
    hash_entry *entry = hash_map_insert(&pending->last_change, buffer_slice(key), &added);
    TRY_ALLOC(entry, error);
    entry->number = removal ? ~(int64_t)pending->count : (int64_t)pending->count;
    /* The commit builds a second map of these keys. */
    pending->bytes += added ? 2 * (2 * sizeof *entry + key->size) : 0;
    return SERAC_OK;
}

static serac_status add_row(pending_rows *pending, const value *cells, const buffer *key, bool removal,
                            serac_error *error)
{
    if (pending->keys->count > 0)
        TRY(note_key(pending, key, removal, error));
    builder_append(&pending->open, VALUE_NESTED(cells, pending->open.child_count));
    pending->count++;
    if (pending->open.length % SIZE_CHECK_ROWS != 0)
        return SERAC_OK;
    size_t open_bytes = builder_memory(&pending->open);
    pending->bytes += open_bytes - pending->open_bytes;
    pending->open_bytes = open_bytes;
    return pending->open.length >= BATCH_ROWS || open_bytes > LARGE_BATCH_BYTES ? end_batch(pending, error) : SERAC_OK;
}

static int compare_to_partial(const void *row, const void *partial)
{
    size_t a = *(const size_t *)row;
    size_t b = ((const partial_row *)partial)->row;
    return (a > b) - (a < b);
}

/* For the row that is about to be added as number `row`. The next row to be added has the key that it replaces. */
static serac_status note_partial(pending_rows *pending, size_t row, const buffer *replaced_key, const bool *kept,
                                 serac_error *error)
{
    size_t width = pending->open.child_count;
    const hash_entry *last = hash_map_find(&pending->last_change, buffer_slice(replaced_key));
    if (last && last->number < 0)
        return SERAC_OK;
    const partial_row *earlier = NULL;
    if (last && pending->partial.count > 0)
        earlier = bsearch(&(size_t){(size_t)last->number}, pending->partial.items, pending->partial.count,
                          sizeof *earlier, compare_to_partial);
    partial_row partial = {row, arena_new(&pending->partial_arena, int64_t, width), -1};
    TRY_ALLOC(partial.origins, error);
    for (size_t i = 0; i < width; i++) {
        int64_t before = !last                                        ? CELL_IN_TABLE
                         : earlier && earlier->origins[i] != CELL_OWN ? earlier->origins[i]
                                                                      : last->number;
        partial.origins[i] = kept[i] ? before : CELL_OWN;
        if (partial.origins[i] == CELL_IN_TABLE)
            partial.key_row = earlier ? earlier->key_row : (int64_t)pending->count;
    }
    TRY_ALLOC(list_push(NULL, &pending->partial, partial), error);
    pending->bytes += 4 * sizeof partial + width * sizeof *partial.origins;
    return SERAC_OK;
}

serac_status pending_change(pending_rows *pending, const value *removed, const value *row, const bool *kept,
                            serac_error *error)
{
    if (row)
        TRY(pending_make_key(pending->keys, row, &pending->key, error));
    if (removed)
        TRY(pending_make_key(pending->keys, removed, &pending->removed_key, error));
    if (row && removed && slice_equal(buffer_slice(&pending->key), buffer_slice(&pending->removed_key)))
        removed = NULL;
    if (row && kept && memchr(kept, true, pending->open.child_count))
        TRY(note_partial(pending, pending->count + (removed != NULL), removed ? &pending->removed_key : &pending->key,
                         kept, error));
    if (removed)
        TRY(add_row(pending, removed, &pending->removed_key, true, error));
    return row ? add_row(pending, row, &pending->key, false, error) : SERAC_OK;
}

uint8_t *pending_last_changes(const pending_rows *pending, bool removals, arena *arena)
{
    uint8_t *counts = arena_new(arena, uint8_t, bitmap_size(pending->count));
    for (size_t i = 0; counts && i < pending->last_change.entries.count; i++) {
        int64_t row = pending->last_change.entries.items[i].number;
        bitmap_set(counts, (size_t)(row < 0 ? ~row : row), (row < 0) == removals);
    }
    if (counts && pending->keys->count == 0)
        bitmap_fill(counts, 0, pending->count, !removals);
    return counts;
}

static serac_status keep_last_changes(const pending_rows *pending, bool removals, arena *scratch, vector **kept,
                                      serac_error *error)
{
    uint8_t *counts = pending_last_changes(pending, removals, scratch);
    uint8_t *in_batch = arena_new(scratch, uint8_t, bitmap_size(BATCH_ROWS));
    TRY_ALLOC(counts && in_batch, error);
    for (size_t i = 0; i < pending->partial.count; i++)
        bitmap_set(counts, pending->partial.items[i].row, false);
    for (size_t i = 0, first = 0; i < pending->batches.count; i++) {
        vector *batch = pending->batches.items[i];
        bitmap_copy(in_batch, 0, counts, first, batch->length);
        TRY(vector_filter(batch, in_batch, &kept[i], error));
        first += batch->length;
    }
    return SERAC_OK;
}

serac_status pending_stream(pending_rows *pending, bool removals, batch_stream **stream, serac_error *error)
{
    TRY(end_batch(pending, error));
    arena scratch = {0};
    vector **kept = arena_new(&scratch, vector *, pending->batches.count);
    TRY_ALLOC(kept, error);
    serac_status status = keep_last_changes(pending, removals, &scratch, kept, error);
    if (status == SERAC_OK)
        status = stream_of_batches(pending->open.type, kept, pending->batches.count, stream, error);
    for (size_t i = 0; i < pending->batches.count; i++)
        vector_release(kept[i]);
    arena_free(&scratch);
    return status;
}
