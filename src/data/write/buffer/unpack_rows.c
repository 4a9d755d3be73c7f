/* Turns ranges of packed rows back into a batch. */
#include "base/limits.h"
#include "data/write/buffer/packed_rows.h"

#define CACHE_LINE 64
#define PREFETCHED_BYTES 1024
#define PREFETCHED_RANGES 2

typedef struct range_list {
    const packed_range *items;
    size_t count;
    size_t row_count;
} range_list;

typedef struct unpacking {
    row_packer *packer;
    arena arena;
    size_t next_column;
} unpacking;

static const packed_column *column_of(const packed_range *range, size_t index)
{
    return (const packed_column *)range->packed + index;
}

static const uint32_t *offsets_of(const packed_range *range, size_t index)
{
    return (const uint32_t *)(range->packed + column_of(range, index)->offsets) + range->start;
}

static inline int64_t number_at(const uint8_t *numbers, size_t width, int64_t base, size_t row)
{
    uint64_t distance = 0;
    if (width == sizeof(uint8_t))
        distance = numbers[row];
    else if (width == sizeof(uint16_t))
        distance = ((const uint16_t *)numbers)[row];
    else if (width == sizeof(uint32_t))
        distance = ((const uint32_t *)numbers)[row];
    else if (width == sizeof(uint64_t))
        distance = ((const uint64_t *)numbers)[row];
    return (int64_t)((uint64_t)base + distance);
}

static int64_t range_number(const packed_range *range, const packed_column *column, size_t row)
{
    return number_at(range->packed + column->data, column->width, column->base, range->start + row);
}

static inline void widen_from(void *restrict out, size_t out_width, const uint8_t *restrict numbers, size_t width,
                              int64_t base, size_t count)
{
    if (out_width == sizeof(int32_t)) {
        for (size_t row = 0; row < count; row++)
            ((int32_t *)out)[row] = (int32_t)number_at(numbers, width, base, row);
    } else if (out_width == sizeof(int64_t)) {
        for (size_t row = 0; row < count; row++)
            ((int64_t *)out)[row] = number_at(numbers, width, base, row);
    } else {
        for (size_t row = 0; row < count; row++)
            ((int128 *)out)[row] = number_at(numbers, width, base, row);
    }
}

/* Each pair of widths gets a loop of its own. */
static void widen(void *out, size_t out_width, const packed_range *range, const packed_column *column)
{
    const uint8_t *numbers = range->packed + column->data + (size_t)range->start * column->width;
    if (column->width == sizeof(uint8_t))
        widen_from(out, out_width, numbers, sizeof(uint8_t), column->base, range->count);
    else if (column->width == sizeof(uint16_t))
        widen_from(out, out_width, numbers, sizeof(uint16_t), column->base, range->count);
    else if (column->width == sizeof(uint32_t))
        widen_from(out, out_width, numbers, sizeof(uint32_t), column->base, range->count);
    else if (column->width == sizeof(uint64_t))
        widen_from(out, out_width, numbers, sizeof(uint64_t), column->base, range->count);
    else
        widen_from(out, out_width, numbers, 0, column->base, range->count);
}

/* Ranges lie far apart and are too short for the processor to notice that they are read in order. */
static void prefetch_numbers(const packed_range *range, size_t index)
{
    const packed_column *column = column_of(range, index);
    const uint8_t *numbers = range->packed + column->data + (size_t)range->start * column->width;
    for (size_t at = 0; at < MIN((size_t)range->count * column->width, PREFETCHED_BYTES); at += CACHE_LINE)
        __builtin_prefetch(numbers + at);
}

static void unpack_fixed(range_list ranges, size_t index, size_t width, uint8_t *out)
{
    for (const packed_range *range = ranges.items; range < ranges.items + ranges.count; range++) {
        const packed_column *column = column_of(range, index);
        if (ranges.items + ranges.count - range > PREFETCHED_RANGES)
            prefetch_numbers(range + PREFETCHED_RANGES, index);
        if (column->form == PACKED_RAW)
            memcpy(out, range->packed + column->data + range->start * width, range->count * width);
        else
            widen(out, width, range, column);
        out += range->count * width;
    }
}

static void unpack_booleans(range_list ranges, size_t index, uint8_t *bits)
{
    memset(bits, 0, bitmap_size(ranges.row_count));
    size_t next = 0;
    for (const packed_range *range = ranges.items; range < ranges.items + ranges.count; range++)
        for (size_t row = 0; row < range->count; row++)
            bitmap_set(bits, next++, range_number(range, column_of(range, index), row));
}

static serac_status unpack_nulls(range_list ranges, size_t index, vector *out, serac_error *error)
{
    size_t first = 0;
    for (const packed_range *range = ranges.items; range < ranges.items + ranges.count; first += range++->count) {
        if (!column_of(range, index)->nulls)
            continue;
        TRY_ALLOC(out->validity || vector_add_validity(out), error);
        const uint8_t *nulls = range->packed + column_of(range, index)->nulls + range->start;
        uint8_t *validity = out->validity;
        for (size_t row = 0; row < range->count; row++)
            validity[(first + row) / 8] &= (uint8_t) ~(nulls[row] << (first + row) % 8);
    }
    if (out->validity)
        vector_count_nulls(out);
    return SERAC_OK;
}

/* ---- Strings and lists. */

/* Continues `out`, whose first offset is set. */
static void append_offsets(int32_t *restrict out, const uint32_t *restrict offsets, size_t count)
{
    uint32_t shift = (uint32_t)out[0] - offsets[0];
    for (size_t row = 1; row <= count; row++)
        out[row] = (int32_t)(offsets[row] + shift);
}

static size_t count_bytes(range_list ranges, size_t index, const vector *dictionary)
{
    size_t total = 0;
    for (const packed_range *range = ranges.items; range < ranges.items + ranges.count; range++) {
        const packed_column *column = column_of(range, index);
        if (column->form == PACKED_RANGES)
            total += offsets_of(range, index)[range->count] - offsets_of(range, index)[0];
        for (size_t row = 0; column->form == PACKED_CODES && row < range->count; row++)
            total += vector_bytes(dictionary, (size_t)range_number(range, column, row)).size;
    }
    return total;
}

static void copy_strings(range_list ranges, size_t index, const vector *dictionary, vector *out)
{
    int32_t *offsets = out->offsets;
    uint8_t *bytes = out->data;
    for (const packed_range *range = ranges.items; range < ranges.items + ranges.count; offsets += range++->count) {
        const packed_column *column = column_of(range, index);
        if (column->form == PACKED_RANGES) {
            const uint32_t *stored = offsets_of(range, index);
            memcpy(bytes + offsets[0], range->packed + column->data + stored[0], stored[range->count] - stored[0]);
            append_offsets(offsets, stored, range->count);
        }
        for (size_t row = 0; column->form == PACKED_CODES && row < range->count; row++) {
            slice item = vector_bytes(dictionary, (size_t)range_number(range, column, row));
            memcpy(bytes + offsets[row], item.data, item.size);
            offsets[row + 1] = offsets[row] + (int32_t)item.size;
        }
    }
}

static serac_status unpack_flat_strings(const data_type *type, range_list ranges, size_t index,
                                        const vector *dictionary, vector **out, serac_error *error)
{
    size_t byte_count = count_bytes(ranges, index, dictionary);
    if (byte_count > LIMIT_BLOCK_BYTES)
        return fail(error, SERAC_LIMIT, "a column of a batch holds more than 2 GB");
    TRY_ALLOC(*out = vector_new(type, ranges.row_count, byte_count), error);
    copy_strings(ranges, index, dictionary, *out);
    return SERAC_OK;
}

static serac_status unpack_strings(unpacking *state, const data_type *type, range_list ranges, size_t index,
                                   vector **out, serac_error *error)
{
    size_t coded = 0;
    for (size_t i = 0; i < ranges.count; i++)
        coded += column_of(&ranges.items[i], index)->form == PACKED_CODES;
    vector *dictionary = NULL;
    if (coded > 0)
        TRY(shared_dictionary_values(&state->packer->dictionaries[index], type, &dictionary, error));
    serac_status status = SERAC_OK;
    if (coded < ranges.count) {
        status = unpack_flat_strings(type, ranges, index, dictionary, out, error);
    } else {
        *out = vector_new_encoded(dictionary, ranges.row_count);
        if (*out)
            unpack_fixed(ranges, index, sizeof(int32_t), (*out)->data);
        else
            status = fail_no_memory(error);
    }
    vector_release(dictionary);
    return status;
}

/* Fills the offsets, and changes `ranges` to those of the elements. */
static serac_status unpack_list(unpacking *state, range_list *ranges, size_t index, int32_t *offsets,
                                serac_error *error)
{
    packed_range *elements = arena_new(&state->arena, packed_range, ranges->count);
    TRY_ALLOC(elements, error);
    size_t total = 0;
    for (size_t i = 0; i < ranges->count; i++) {
        const packed_range *range = &ranges->items[i];
        const uint32_t *stored = offsets_of(range, index);
        elements[i] = (packed_range){range->packed, stored[0], stored[range->count] - stored[0]};
        total += elements[i].count;
        append_offsets(offsets, stored, range->count);
        offsets += range->count;
    }
    if (total > LIMIT_BLOCK_BYTES)
        return fail(error, SERAC_LIMIT, "a column of a batch holds more than two billion elements");
    *ranges = (range_list){elements, ranges->count, total};
    return SERAC_OK;
}

/* After a failure `*out` may hold a part, for the caller to release. */
static serac_status unpack_column(unpacking *state, const data_type *type, range_list ranges, vector **out,
                                  serac_error *error)
{
    size_t index = state->next_column++;
    type_layout layout = type_kind_layout(type->kind);
    if (layout == LAYOUT_BYTES)
        TRY(unpack_strings(state, type, ranges, index, out, error));
    else
        TRY_ALLOC(*out = vector_new(type, ranges.row_count, 0), error);
    vector *column = *out;
    TRY(unpack_nulls(ranges, index, column, error));
    if (layout == LAYOUT_BITS)
        unpack_booleans(ranges, index, column->data);
    else if (layout == LAYOUT_LIST)
        TRY(unpack_list(state, &ranges, index, column->offsets, error));
    else if (column->width > 0)
        unpack_fixed(ranges, index, (size_t)column->width, column->data);
    for (size_t i = 0; i < column->child_count; i++)
        TRY(unpack_column(state, value_item_type(type, i), ranges, &column->children[i], error));
    return SERAC_OK;
}

serac_status rows_unpack(row_packer *packer, const packed_range *ranges, size_t range_count, vector **batch,
                         serac_error *error)
{
    range_list all = {ranges, range_count, 0};
    for (size_t i = 0; i < range_count; i++)
        all.row_count += ranges[i].count;
    unpacking state = {packer};
    *batch = NULL;
    serac_status status = unpack_column(&state, packer->type, all, batch, error);
    arena_free(&state.arena);
    if (status != SERAC_OK) {
        vector_release(*batch);
        *batch = NULL;
    }
    return status;
}
