#include "data/write/buffer/thread_buffer.h"

#include "base/large_pages.h"
#include "base/memory.h"
#include "base/spare_blocks.h"

/* A window ends when its pieces are long enough to be read back quickly, or when it would leave the cache. */
#define WINDOW_ROWS_PER_GROUP 512
#define WINDOW_BYTES (24 << 20)
#define LONGEST_PIECE (2 * BATCH_ROWS)
/* What a pile may hold when others have taken the whole budget, so that it does not spill crumbs. */
#define UNRESERVED_BYTES (16 << 20)
#define LARGEST_BLOCK (32 << 20)

static void clear_window(row_pile *pile)
{
    for (size_t i = 0; i < pile->batches.count; i++)
        vector_release(pile->batches.items[i]);
    for (size_t i = 0; i < pile->met_groups.count; i++)
        pile->groups.items[pile->met_groups.items[i]].window_rows = 0;
    pile->batches.count = pile->met_groups.count = 0;
    pile->row_groups.size = pile->window_size = 0;
}

/* Turns each row's group into its place among the packed rows. Each group's `window_rows` becomes its end. */
static const uint32_t *place_rows(row_pile *pile, size_t row_count)
{
    if (pile->met_groups.count == 1)
        return NULL;
    pile_group *groups = pile->groups.items;
    uint32_t start = 0;
    for (size_t i = 0; i < pile->met_groups.count; i++) {
        pile_group *group = &groups[pile->met_groups.items[i]];
        uint32_t count = group->window_rows;
        group->window_rows = start;
        start += count;
    }
    uint32_t *places = (uint32_t *)pile->row_groups.data;
    for (size_t row = 0; row < row_count; row++)
        places[row] = groups[places[row]].window_rows++;
    return places;
}

static serac_status list_pieces(row_pile *pile, const uint8_t *packed, size_t row_count, serac_error *error)
{
    uint64_t serial = atomic_fetch_add(&pile->store->next_serial, row_count);
    uint32_t start = 0;
    for (size_t i = 0; i < pile->met_groups.count; i++) {
        pile_group *group = &pile->groups.items[pile->met_groups.items[i]];
        while (start < group->window_rows) {
            uint32_t count = MIN(group->window_rows - start, LONGEST_PIECE);
            row_piece piece = {{packed, start, count},
                               .size = pile->packed.size * count / row_count,
                               .position = pile->position,
                               .serial = serial + start};
            TRY_ALLOC(list_push(NULL, &group->held, piece), error);
            start += count;
        }
    }
    return SERAC_OK;
}

/* Copies the packed window into a block. Blocks grow with the pile, until they are worth large pages. */
static serac_status keep_packed(row_pile *pile, const uint8_t **kept, serac_error *error)
{
    size_t size = pile->packed.size;
    buffer *block = pile->blocks.count ? &pile->blocks.items[pile->blocks.count - 1] : NULL;
    if (!block || size > block->capacity - block->size) {
        size_t usual = MIN(MIN(2 * pile->most_held_size, LARGEST_BLOCK), row_store_working_memory(pile->store) / 2);
        TRY_ALLOC(list_reserve(NULL, &pile->blocks, 1), error);
        block = &pile->blocks.items[pile->blocks.count];
        TRY(spare_block_borrow(pile->store->context, usual >= 8 * size ? usual : size, block, error));
        large_pages_advise(block->data, block->capacity);
        pile->blocks.count++;
        block->size = 0;
    }
    *kept = memcpy(block->data + block->size, pile->packed.data, size);
    block->size += size;
    return SERAC_OK;
}

static serac_status pack_window(row_pile *pile, serac_error *error)
{
    size_t row_count = pile->row_groups.size / sizeof(uint32_t);
    pile->packed.size = 0;
    TRY(rows_pack(&pile->store->packer, pile->batches.items, pile->batches.count, place_rows(pile, row_count),
                  &pile->scratch, &pile->packed, error));
    const uint8_t *packed;
    TRY(keep_packed(pile, &packed, error));
    size_t size = pile->packed.size + pile->met_groups.count * 2 * sizeof(row_piece);
    pile->held_size += size;
    pile->most_held_size = MAX(pile->most_held_size, pile->held_size);
    if (context_reserve(pile->store->context, size))
        pile->reserved_size += size;
    return list_pieces(pile, packed, row_count, error);
}

serac_status row_pile_pack(row_pile *pile, serac_error *error)
{
    serac_status status = pile->batches.count ? pack_window(pile, error) : SERAC_OK;
    clear_window(pile);
    return status;
}

static serac_status count_rows(row_pile *pile, const uint32_t *groups, size_t row_count, serac_error *error)
{
    uint32_t highest = 0;
    for (size_t row = 0; row < row_count; row++)
        highest = MAX(highest, groups[row]);
    while (pile->groups.count <= highest)
        TRY_ALLOC(list_push(NULL, &pile->groups, (pile_group){0}), error);
    TRY_ALLOC(list_reserve(NULL, &pile->met_groups, MIN(row_count, pile->groups.count)), error);
    pile_group *counts = pile->groups.items;
    if (highest == 0 && counts[0].window_rows > 0) {
        counts[0].window_rows += (uint32_t)row_count;
        return SERAC_OK;
    }
    for (size_t row = 0; row < row_count; row++)
        if (counts[groups[row]].window_rows++ == 0)
            pile->met_groups.items[pile->met_groups.count++] = groups[row];
    return SERAC_OK;
}

serac_status row_pile_add(row_pile *pile, vector *batch, const uint32_t *groups, uint64_t position, serac_error *error)
{
    if (batch->length == 0)
        return SERAC_OK;
    if (position != pile->position)
        TRY(row_pile_pack(pile, error));
    pile->position = position;
    size_t size = batch->length * sizeof *groups;
    TRY_ALLOC(list_reserve(NULL, &pile->batches, 1) && buffer_reserve(&pile->row_groups, size), error);
    TRY(count_rows(pile, groups, batch->length, error));
    buffer_append(&pile->row_groups, groups, size);
    pile->batches.items[pile->batches.count++] = vector_retain(batch);
    pile->window_size += vector_memory(batch) + pile->store->packer.column_count * sizeof(vector);

    size_t row_count = pile->row_groups.size / sizeof *groups;
    bool long_enough = row_count >= MAX(BATCH_ROWS, pile->met_groups.count * WINDOW_ROWS_PER_GROUP);
    bool too_large = pile->window_size >= MIN(WINDOW_BYTES, row_store_working_memory(pile->store) / 2);
    return long_enough || too_large ? row_pile_pack(pile, error) : SERAC_OK;
}

bool row_pile_is_full(const row_pile *pile)
{
    size_t least = MIN(UNRESERVED_BYTES, row_store_working_memory(pile->store));
    return pile->held_size > pile->reserved_size && pile->held_size >= least;
}

/* A group's scattered pieces are packed again, into few that are read back whole. */
static serac_status spill_group(row_pile *pile, pile_group *group, piece_reader *reader, serac_error *error)
{
    pieces_sort_by_arrival(&group->held);
    for (size_t at = 0; at < group->held.count;) {
        const row_piece *first = &group->held.items[at];
        size_t count = pieces_in_batch(first, group->held.count - at);
        row_piece spilled = {.position = first->position, .serial = first->serial};
        vector *batch;
        TRY(pieces_read(pile->store, reader, first, count, &batch, error));
        serac_status status = row_store_spill(pile->store, batch, &pile->scratch, &pile->packed, &spilled, error);
        vector_release(batch);
        TRY(status);
        TRY_ALLOC(list_push(NULL, &group->spilled, spilled), error);
        at += count;
    }
    memory_free(group->held.items);
    group->held = (piece_list){0};
    return SERAC_OK;
}

static void free_held(row_pile *pile)
{
    while (pile->blocks.count > 0)
        spare_block_return(pile->store->context, &pile->blocks.items[--pile->blocks.count]);
    if (pile->reserved_size > 0)
        context_unreserve(pile->store->context, pile->reserved_size);
    pile->held_size = pile->reserved_size = 0;
}

serac_status row_pile_spill(row_pile *pile, serac_error *error)
{
    piece_reader reader = {0};
    serac_status status = SERAC_OK;
    for (size_t i = 0; status == SERAC_OK && i < pile->groups.count; i++)
        status = spill_group(pile, &pile->groups.items[i], &reader, error);
    piece_reader_free(&reader);
    if (status == SERAC_OK)
        free_held(pile);
    return status;
}

static serac_status move_pieces(piece_list *from, piece_list *to, serac_error *error)
{
    TRY_ALLOC(list_reserve(NULL, to, from->count), error);
    for (size_t i = 0; i < from->count; i++)
        to->items[to->count++] = from->items[i];
    memory_free(from->items);
    *from = (piece_list){0};
    return SERAC_OK;
}

serac_status row_pile_take(row_pile *pile, size_t group, piece_list *pieces, serac_error *error)
{
    if (group >= pile->groups.count)
        return SERAC_OK;
    TRY(move_pieces(&pile->groups.items[group].spilled, pieces, error));
    return move_pieces(&pile->groups.items[group].held, pieces, error);
}

void row_pile_free(row_pile *pile)
{
    clear_window(pile);
    /* Only after a spill is the same memory about to be wanted again. */
    for (size_t i = 0; i < pile->blocks.count; i++)
        buffer_free(&pile->blocks.items[i]);
    free_held(pile);
    memory_free(pile->blocks.items);
    for (size_t i = 0; i < pile->groups.count; i++) {
        memory_free(pile->groups.items[i].held.items);
        memory_free(pile->groups.items[i].spilled.items);
    }
    memory_free(pile->groups.items);
    memory_free((void *)pile->batches.items);
    memory_free(pile->met_groups.items);
    buffer_free(&pile->row_groups);
    buffer_free(&pile->scratch);
    buffer_free(&pile->packed);
    *pile = (row_pile){.store = pile->store};
}
