#include "ingest/pending.h"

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

static serac_status note_key(pending_rows *pending, const value *cells, bool removal, serac_error *error)
{
    pending->key.size = 0;
    for (size_t i = 0; i < pending->keys->count; i++) {
        value part = pending_key_value(cells, pending->keys->items[i]);
        value_append_key(&pending->key, pending->keys->items[i]->field->type, &part);
    }
    TRY(buffer_check(&pending->key, error));
    hash_entry *entry = hash_map_insert(&pending->last_change, buffer_slice(&pending->key), NULL);
    TRY_ALLOC(entry, error);
    entry->number = removal ? ~(int64_t)pending->count : (int64_t)pending->count;
    /* The commit builds a second map of these keys. */
    pending->bytes += 2 * (2 * sizeof *entry + pending->key.size);
    return SERAC_OK;
}

serac_status pending_add(pending_rows *pending, const value *cells, bool removal, serac_error *error)
{
    if (pending->keys->count > 0)
        TRY(note_key(pending, cells, removal, error));
    builder_append(&pending->open, VALUE_NESTED(cells, pending->open.child_count));
    pending->count++;
    if (pending->open.length % SIZE_CHECK_ROWS != 0)
        return SERAC_OK;
    size_t open_bytes = builder_memory(&pending->open);
    pending->bytes += open_bytes - pending->open_bytes;
    pending->open_bytes = open_bytes;
    return pending->open.length >= BATCH_ROWS || open_bytes > LARGE_BATCH_BYTES ? end_batch(pending, error) : SERAC_OK;
}

static serac_status keep_last_changes(const pending_rows *pending, bool removals, arena *scratch, vector **kept,
                                      serac_error *error)
{
    uint8_t *counts = arena_new(scratch, uint8_t, bitmap_size(pending->count));
    uint8_t *in_batch = arena_new(scratch, uint8_t, bitmap_size(BATCH_ROWS));
    TRY_ALLOC(counts && in_batch, error);
    for (size_t i = 0; i < pending->last_change.entries.count; i++) {
        int64_t row = pending->last_change.entries.items[i].number;
        bitmap_set(counts, (size_t)(row < 0 ? ~row : row), (row < 0) == removals);
    }
    if (pending->keys->count == 0)
        bitmap_fill(counts, 0, pending->count, !removals);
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
