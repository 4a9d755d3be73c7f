/* Packs rows, a column at a time: each is read in order and scattered to its place, which stays in the cache. */
#include "arrow/few_strings.h"
#include "base/limits.h"
#include "base/memory.h"
#include "data/write/buffer/packed_rows.h"

/* Strings up to this long are copied as one block, which the padding of vectors and buffers allows. */
#define SHORT_STRING 48
/* Dictionaries are worth merging when each of their values serves this many rows. */
#define ROWS_PER_DICTIONARY_VALUE 4

/* One column of all the batches. */
typedef struct column_parts {
    vector *const *items;
    size_t count;
    size_t row_count;
    const uint32_t *destinations; /* or NULL */
} column_parts;

typedef struct packing {
    row_packer *packer;
    buffer *out;
    buffer *scratch;
    arena arena;
    size_t next_column;
} packing;

static size_t count_vectors(const data_type *type)
{
    size_t count = type->kind == TYPE_VARIANT ? 3 : 1;
    for (size_t i = 0; i < type->field_count; i++)
        count += count_vectors(type->fields[i].type);
    return count;
}

serac_status row_packer_init(row_packer *packer, const data_type *type, serac_error *error)
{
    size_t count = count_vectors(type);
    *packer = (row_packer){.type = type};
    TRY_ALLOC(packer->dictionaries = memory_new(shared_dictionary, count), error);
    packer->column_count = count;
    for (size_t i = 0; i < count; i++)
        packer->dictionaries[i] = SHARED_DICTIONARY_EMPTY;
    return SERAC_OK;
}

void row_packer_free(row_packer *packer)
{
    for (size_t i = 0; i < packer->column_count; i++)
        shared_dictionary_free(&packer->dictionaries[i]);
    memory_free(packer->dictionaries);
}

static inline size_t destination(const uint32_t *destinations, size_t row)
{
    return destinations ? destinations[row] : row;
}

/* An array in the output, whose address holds until the next is added; NULL when memory ran out. */
static void *add_array(packing *state, size_t size, size_t *offset)
{
    size_t aligned = (size + 7) & ~(size_t)7;
    *offset = state->out->size;
    uint8_t *array = buffer_extend(state->out, aligned);
    if (array)
        memset(array + size, 0, aligned - size);
    return array;
}

static void *take_scratch(packing *state, size_t size)
{
    state->scratch->size = 0;
    return buffer_extend(state->scratch, size);
}

static serac_status pack_nulls(packing *state, column_parts parts, packed_column *column, serac_error *error)
{
    uint8_t *nulls = NULL;
    for (size_t i = 0, first = 0; i < parts.count; first += parts.items[i++]->length) {
        const uint8_t *validity = parts.items[i]->validity;
        if (validity && !nulls) {
            TRY_ALLOC(nulls = add_array(state, parts.row_count, &column->nulls), error);
            memset(nulls, 0, parts.row_count);
        }
        for (size_t row = 0, count = validity ? parts.items[i]->length : 0; row < count; row++)
            nulls[destination(parts.destinations, first + row)] = !bitmap_get(validity, row);
    }
    return SERAC_OK;
}

/* ---- Numbers. */

typedef struct number_range {
    int64_t least;
    int64_t most;
} number_range;

/* Widens values of `width` bytes; of a decimal it takes the low half. */
static inline number_range load_numbers(const vector *part, size_t width, int64_t *numbers, number_range range)
{
    const int32_t *codes = part->dictionary ? part->data : NULL;
    const uint8_t *values = codes ? part->dictionary->data : part->data;
    for (size_t row = 0, count = part->length; row < count; row++) {
        const uint8_t *item = values + (codes ? (size_t)codes[row] : row) * width;
        int32_t narrow;
        int64_t number;
        if (width == sizeof narrow) {
            memcpy(&narrow, item, sizeof narrow);
            number = narrow;
        } else {
            memcpy(&number, item, sizeof number);
        }
        numbers[row] = number;
        range.least = MIN(range.least, number);
        range.most = MAX(range.most, number);
    }
    return range;
}

static number_range load_part(const vector *part, int64_t *numbers, number_range range)
{
    if (part->layout == LAYOUT_BITS) {
        for (size_t row = 0; row < part->length; row++)
            numbers[row] = bitmap_get(part->data, row);
        return (number_range){0, 1};
    }
    if (part->width == sizeof(int32_t))
        return load_numbers(part, sizeof(int32_t), numbers, range);
    if (part->width == sizeof(int64_t))
        return load_numbers(part, sizeof(int64_t), numbers, range);
    return load_numbers(part, sizeof(int128), numbers, range);
}

static inline void scatter_numbers(uint8_t *out, size_t width, const int64_t *numbers, int64_t base, column_parts parts)
{
    for (size_t row = 0; row < parts.row_count; row++) {
        uint64_t distance = (uint64_t)numbers[row] - (uint64_t)base;
        memcpy(out + destination(parts.destinations, row) * width, &distance, width);
    }
}

static serac_status store_numbers(packing *state, column_parts parts, const int64_t *numbers, number_range range,
                                  packed_column *column, serac_error *error)
{
    uint64_t span = parts.row_count ? (uint64_t)range.most - (uint64_t)range.least : 0;
    column->base = range.least;
    column->width = span > UINT32_MAX ? 8 : span > UINT16_MAX ? 4 : span > UINT8_MAX ? 2 : span > 0;
    uint8_t *out = add_array(state, parts.row_count * column->width, &column->data);
    TRY_ALLOC(out, error);
    if (column->width == sizeof(uint8_t))
        scatter_numbers(out, sizeof(uint8_t), numbers, range.least, parts);
    else if (column->width == sizeof(uint16_t))
        scatter_numbers(out, sizeof(uint16_t), numbers, range.least, parts);
    else if (column->width == sizeof(uint32_t))
        scatter_numbers(out, sizeof(uint32_t), numbers, range.least, parts);
    else if (column->width == sizeof(uint64_t))
        scatter_numbers(out, sizeof(uint64_t), numbers, range.least, parts);
    return SERAC_OK;
}

static serac_status pack_numbers(packing *state, column_parts parts, packed_column *column, serac_error *error)
{
    int64_t *numbers = take_scratch(state, parts.row_count * sizeof *numbers);
    TRY_ALLOC(numbers, error);
    number_range range = {INT64_MAX, INT64_MIN};
    for (size_t i = 0, first = 0; i < parts.count; first += parts.items[i++]->length)
        range = load_part(parts.items[i], numbers + first, range);
    column->form = PACKED_NUMBERS;
    return store_numbers(state, parts, numbers, range, column, error);
}

static bool decimals_fit_a_word(const data_type *type, column_parts parts)
{
    for (size_t i = 0; type->precision > 18 && i < parts.count; i++) {
        for (size_t row = 0; row < parts.items[i]->length; row++) {
            int128 unscaled;
            memcpy(&unscaled, vector_bytes(parts.items[i], row).data, sizeof unscaled);
            if (unscaled != (int64_t)unscaled)
                return false;
        }
    }
    return true;
}

static serac_status pack_raw(packing *state, column_parts parts, packed_column *column, serac_error *error)
{
    size_t width = (size_t)parts.items[0]->width;
    uint8_t *out = add_array(state, parts.row_count * width, &column->data);
    TRY_ALLOC(out, error);
    for (size_t i = 0, first = 0; i < parts.count; first += parts.items[i++]->length)
        for (size_t row = 0; row < parts.items[i]->length; row++)
            memcpy(out + destination(parts.destinations, first + row) * width, vector_bytes(parts.items[i], row).data,
                   width);
    column->form = PACKED_RAW;
    return SERAC_OK;
}

/* ---- Strings and lists. */

static bool has_small_dictionaries(column_parts parts)
{
    size_t value_count = 0;
    for (size_t i = 0; i < parts.count; i++) {
        const vector *dictionary = parts.items[i]->dictionary;
        if (!dictionary || dictionary->length > SHARED_DICTIONARY_VALUES)
            return false;
        if (i == 0 || dictionary != parts.items[i - 1]->dictionary)
            value_count += dictionary->length;
    }
    return value_count * ROWS_PER_DICTIONARY_VALUE <= parts.row_count;
}

/* Leaves the form unset when the shared dictionary has no room. */
static serac_status pack_codes(packing *state, column_parts parts, shared_dictionary *shared, packed_column *column,
                               serac_error *error)
{
    int64_t *numbers =
        take_scratch(state, parts.row_count * sizeof *numbers + SHARED_DICTIONARY_VALUES * sizeof(int32_t));
    TRY_ALLOC(numbers, error);
    uint32_t *shared_codes = (uint32_t *)(numbers + parts.row_count);
    number_range range = {0, 0};
    for (size_t i = 0, first = 0; i < parts.count; first += parts.items[i++]->length) {
        const vector *part = parts.items[i];
        if (i == 0 || part->dictionary != parts.items[i - 1]->dictionary) {
            bool merged;
            TRY(shared_dictionary_merge(shared, part->dictionary, shared_codes, &merged, error));
            if (!merged)
                return SERAC_OK;
            for (size_t code = 0; code < part->dictionary->length; code++)
                range.most = MAX(range.most, shared_codes[code]);
        }
        const int32_t *codes = part->data;
        for (size_t row = 0, count = part->length; row < count; row++)
            numbers[first + row] = shared_codes[codes[row]];
    }
    column->form = PACKED_CODES;
    return store_numbers(state, parts, numbers, range, column, error);
}

/* The same for strings that came flat, if every batch has only a few different ones. */
static serac_status pack_few_strings(packing *state, column_parts parts, shared_dictionary *shared,
                                     packed_column *column, serac_error *error)
{
    vector **encoded = arena_new(&state->arena, vector *, parts.count);
    TRY_ALLOC(encoded, error);
    serac_status status = SERAC_OK;
    size_t count = 0;
    for (; count < parts.count && !parts.items[count]->dictionary && parts.items[count]->length > 0; count++) {
        status = vector_encode_few_strings(parts.items[count], &encoded[count], error);
        if (!encoded[count])
            break;
    }
    parts.items = encoded;
    if (count == parts.count && has_small_dictionaries(parts))
        status = pack_codes(state, parts, shared, column, error);
    for (size_t i = 0; i < count; i++)
        vector_release(encoded[i]);
    return status;
}

/* Turns the length of each row, at offsets[row + 1], into offsets. */
static serac_status sum_lengths(uint32_t *offsets, size_t row_count, serac_error *error)
{
    size_t total = 0;
    offsets[0] = 0;
    for (size_t row = 1; row <= row_count; row++) {
        total += offsets[row];
        offsets[row] = (uint32_t)total;
    }
    if (total > LIMIT_BLOCK_BYTES)
        return fail(error, SERAC_LIMIT, "a column of a batch holds more than 2 GB");
    return SERAC_OK;
}

static serac_status pack_strings(packing *state, column_parts parts, packed_column *column, serac_error *error)
{
    const uint8_t **sources = take_scratch(state, parts.row_count * sizeof *sources);
    uint32_t *offsets = add_array(state, (parts.row_count + 1) * sizeof *offsets, &column->offsets);
    TRY_ALLOC(sources && offsets, error);
    for (size_t i = 0, first = 0; i < parts.count; first += parts.items[i++]->length) {
        const vector *part = parts.items[i];
        const int32_t *codes = part->dictionary ? part->data : NULL;
        const uint8_t *bytes = codes ? part->dictionary->data : part->data;
        const int32_t *starts = codes ? part->dictionary->offsets : part->offsets;
        const uint8_t *validity = codes ? part->validity : NULL;
        for (size_t row = 0, count = part->length; row < count; row++) {
            size_t to = destination(parts.destinations, first + row);
            size_t from = codes ? (size_t)codes[row] : row;
            sources[to] = bytes + starts[from];
            offsets[to + 1] = validity && !bitmap_get(validity, row) ? 0 : (uint32_t)(starts[from + 1] - starts[from]);
        }
    }
    TRY(sum_lengths(offsets, parts.row_count, error));
    uint8_t *out = add_array(state, offsets[parts.row_count], &column->data);
    TRY_ALLOC(out, error);
    offsets = (uint32_t *)(state->out->data + column->offsets);
    for (size_t row = 0; row < parts.row_count; row++) {
        size_t size = offsets[row + 1] - offsets[row];
        if (size <= SHORT_STRING)
            memcpy(out + offsets[row], sources[row], SHORT_STRING);
        else
            memcpy(out + offsets[row], sources[row], size);
    }
    column->form = PACKED_RANGES;
    return SERAC_OK;
}

/* Stores the offsets, and changes `parts` to describe the elements. */
static serac_status pack_list(packing *state, column_parts *parts, packed_column *column, serac_error *error)
{
    uint32_t *offsets = add_array(state, (parts->row_count + 1) * sizeof *offsets, &column->offsets);
    TRY_ALLOC(offsets, error);
    for (size_t i = 0, first = 0; i < parts->count; first += parts->items[i++]->length) {
        const int32_t *starts = parts->items[i]->offsets;
        for (size_t row = 0; row < parts->items[i]->length; row++)
            offsets[destination(parts->destinations, first + row) + 1] = (uint32_t)(starts[row + 1] - starts[row]);
    }
    TRY(sum_lengths(offsets, parts->row_count, error));
    column->form = PACKED_RANGES;
    size_t row_count = parts->row_count;
    parts->row_count = offsets[row_count];
    if (!parts->destinations)
        return SERAC_OK;
    uint32_t *elements = arena_alloc(&state->arena, parts->row_count * sizeof *elements);
    TRY_ALLOC(elements, error);
    for (size_t row = 0, next = 0; row < row_count; row++)
        for (uint32_t to = offsets[parts->destinations[row]]; to < offsets[parts->destinations[row] + 1]; to++)
            elements[next++] = to;
    parts->destinations = elements;
    return SERAC_OK;
}

static serac_status pack_column(packing *state, const data_type *type, column_parts parts, serac_error *error);

static serac_status pack_children(packing *state, const data_type *type, column_parts parts, serac_error *error)
{
    vector **children = arena_new(&state->arena, vector *, parts.count);
    TRY_ALLOC(children, error);
    column_parts below = {children, parts.count, parts.row_count, parts.destinations};
    for (size_t child = 0; child < parts.items[0]->child_count; child++) {
        for (size_t i = 0; i < parts.count; i++)
            children[i] = parts.items[i]->children[child];
        TRY(pack_column(state, value_item_type(type, child), below, error));
    }
    return SERAC_OK;
}

static serac_status pack_values(packing *state, const data_type *type, column_parts parts, size_t index,
                                packed_column *column, serac_error *error)
{
    switch (type_kind_layout(type->kind)) {
    case LAYOUT_NULL:
        return SERAC_OK;
    case LAYOUT_DECIMAL:
        if (decimals_fit_a_word(type, parts))
            return pack_numbers(state, parts, column, error);
        return pack_raw(state, parts, column, error);
    case LAYOUT_FIXED:
        return pack_raw(state, parts, column, error);
    case LAYOUT_BYTES:
        if (has_small_dictionaries(parts))
            TRY(pack_codes(state, parts, &state->packer->dictionaries[index], column, error));
        else if (parts.row_count >= BATCH_ROWS)
            TRY(pack_few_strings(state, parts, &state->packer->dictionaries[index], column, error));
        return column->form == PACKED_CODES ? SERAC_OK : pack_strings(state, parts, column, error);
    case LAYOUT_LIST:
        TRY(pack_list(state, &parts, column, error));
        return pack_children(state, type, parts, error);
    case LAYOUT_STRUCT:
        return pack_children(state, type, parts, error);
    default:
        return pack_numbers(state, parts, column, error);
    }
}

static serac_status pack_column(packing *state, const data_type *type, column_parts parts, serac_error *error)
{
    size_t index = state->next_column++;
    packed_column column = {0};
    TRY(pack_nulls(state, parts, &column, error));
    TRY(pack_values(state, type, parts, index, &column, error));
    ((packed_column *)state->out->data)[index] = column;
    return SERAC_OK;
}

serac_status rows_pack(row_packer *packer, vector *const *batches, size_t batch_count, const uint32_t *destinations,
                       buffer *scratch, buffer *out, serac_error *error)
{
    column_parts parts = {batches, batch_count, 0, destinations};
    for (size_t i = 0; i < batch_count; i++)
        parts.row_count += batches[i]->length;
    TRY_ALLOC(buffer_extend(out, packer->column_count * sizeof(packed_column)), error);
    packing state = {packer, out, scratch};
    serac_status status = pack_column(&state, packer->type, parts, error);
    arena_free(&state.arena);
    return status;
}
