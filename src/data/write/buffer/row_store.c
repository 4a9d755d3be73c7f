#include "data/write/buffer/row_store.h"

#include <stdlib.h>

#include "arrow/select.h"
#include "base/memory.h"
#include "base/random.h"

#define BATCH_PACKED_BYTES (2 << 20)
/* A thread has several kinds of working memory at once, and all threads share half of the budget. */
#define WORKING_SHARES 8

serac_status row_store_init(row_store *store, serac_context *context, const data_type *type, serac_error *error)
{
    *store = (row_store){.context = context, .lock = PTHREAD_MUTEX_INITIALIZER};
    return row_packer_init(&store->packer, type, error);
}

void row_store_free(row_store *store)
{
    row_packer_free(&store->packer);
    spill_close(store->spill);
    pthread_mutex_destroy(&store->lock);
}

size_t row_store_working_memory(const row_store *store)
{
    return context_memory(store->context) / WORKING_SHARES / context_threads(store->context);
}

serac_status row_store_spill(row_store *store, vector *batch, buffer *scratch, buffer *packed, row_piece *piece,
                             serac_error *error)
{
    pthread_mutex_lock(&store->lock);
    serac_status status = store->spill ? SERAC_OK : spill_create(store->context, &store->spill, error);
    pthread_mutex_unlock(&store->lock);
    TRY(status);
    packed->size = 0;
    TRY(rows_pack(&store->packer, &batch, 1, NULL, scratch, packed, error));
    piece->rows = (packed_range){.count = (uint32_t)batch->length};
    piece->size = packed->size;
    return spill_write(store->spill, buffer_slice(packed), &piece->spill_offset, error);
}

piece_totals pieces_total(const row_piece *pieces, size_t count)
{
    piece_totals totals = {0};
    for (size_t i = 0; i < count; i++) {
        totals.row_count += pieces[i].rows.count;
        totals.size += pieces[i].size;
    }
    return totals;
}

static int compare_arrival(const void *left, const void *right)
{
    const row_piece *a = left;
    const row_piece *b = right;
    if (a->position != b->position)
        return a->position < b->position ? -1 : 1;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

void pieces_sort_by_arrival(piece_list *pieces)
{
    if (pieces->count > 1)
        qsort(pieces->items, pieces->count, sizeof(row_piece), compare_arrival);
}

void pieces_release(row_store *store, const row_piece *pieces, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!pieces[i].rows.packed)
            spill_release(store->spill, pieces[i].spill_offset, pieces[i].size);
}

size_t pieces_in_batch(const row_piece *pieces, size_t count)
{
    piece_totals totals = pieces_total(pieces, 1);
    size_t taken = 1;
    for (; taken < count; taken++) {
        totals.row_count += pieces[taken].rows.count;
        totals.size += pieces[taken].size;
        if (totals.row_count > BATCH_ROWS || totals.size > BATCH_PACKED_BYTES)
            break;
    }
    return taken;
}

/* Fills the reader's ranges, reading spilled pieces into its memory. */
static serac_status load_pieces(row_store *store, piece_reader *reader, const row_piece *pieces, size_t count,
                                serac_error *error)
{
    size_t spilled_size = 0;
    for (size_t i = 0; i < count; i++)
        spilled_size += pieces[i].rows.packed ? 0 : pieces[i].size;
    reader->ranges.count = 0;
    TRY_ALLOC(list_reserve(NULL, &reader->ranges, count) && buffer_reserve(&reader->spilled, spilled_size), error);
    uint8_t *next = reader->spilled.data;
    for (size_t i = 0; i < count; i++) {
        packed_range range = pieces[i].rows;
        if (!range.packed) {
            TRY(spill_read(store->spill, pieces[i].spill_offset, pieces[i].size, next, error));
            range.packed = next;
            next += pieces[i].size;
        }
        reader->ranges.items[reader->ranges.count++] = range;
    }
    return SERAC_OK;
}

serac_status pieces_read(row_store *store, piece_reader *reader, const row_piece *pieces, size_t count, vector **batch,
                         serac_error *error)
{
    TRY(context_check(store->context, error));
    TRY(load_pieces(store, reader, pieces, count, error));
    return rows_unpack(&store->packer, reader->ranges.items, count, batch, error);
}

void piece_reader_free(piece_reader *reader)
{
    buffer_free(&reader->spilled);
    memory_free(reader->ranges.items);
}

typedef struct sampler {
    piece_reader reader;
    LIST(packed_range) rows;
    LIST(vector *) parts;
    uint64_t random;
    size_t stride;
    size_t skip; /* rows before the next one to take */
} sampler;

static serac_status sample_piece(row_store *store, sampler *state, const row_piece *piece, serac_error *error)
{
    if (state->skip < piece->rows.count) {
        TRY(context_check(store->context, error));
        TRY(load_pieces(store, &state->reader, piece, 1, error));
        packed_range whole = state->reader.ranges.items[0];
        state->rows.count = 0;
        for (; state->skip < whole.count; state->skip += 1 + random_next(&state->random) % (2 * state->stride - 1)) {
            packed_range row = {whole.packed, whole.start + (uint32_t)state->skip, 1};
            TRY_ALLOC(list_push(NULL, &state->rows, row), error);
        }
        TRY_ALLOC(list_reserve(NULL, &state->parts, 1), error);
        vector **part = &state->parts.items[state->parts.count];
        TRY(rows_unpack(&store->packer, state->rows.items, state->rows.count, part, error));
        state->parts.count++;
    }
    state->skip -= piece->rows.count;
    return SERAC_OK;
}

serac_status pieces_sample(row_store *store, const row_piece *pieces, size_t count, size_t wanted, vector **sample,
                           serac_error *error)
{
    sampler state = {.stride = MAX(pieces_total(pieces, count).row_count / wanted, 1)};
    serac_status status = SERAC_OK;
    for (size_t i = 0; status == SERAC_OK && i < count; i++)
        status = sample_piece(store, &state, &pieces[i], error);
    if (status == SERAC_OK)
        status = vector_concat(store->packer.type, state.parts.items, state.parts.count, sample, error);
    for (size_t i = 0; i < state.parts.count; i++)
        vector_release(state.parts.items[i]);
    memory_free((void *)state.parts.items);
    memory_free(state.rows.items);
    piece_reader_free(&state.reader);
    return status;
}
