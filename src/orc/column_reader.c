/* Decodes a stripe's streams into vectors. ORC stores nothing for a null, nor for the fields of a null struct, so the
 * values that are present are decoded side by side and then spread to their rows. */
#include "base/calendar.h"
#include "base/limits.h"
#include "base/memory.h"
#include "orc/stripe_reader.h"

/* Elements of the lists in one batch, and entries of one dictionary. */
#define LIMIT_ORC_ELEMENTS ((size_t)1 << 28)
#define LONGEST_DECIMAL_BYTES 19

/* One vector being read. */
typedef struct column_read {
    orc_stripe_reader *stripe;
    size_t index;
    const orc_column *column;
    orc_column_state *state;
    vector *rows;
    size_t present; /* rows that are not null */
} column_read;

static serac_status read_column(orc_stripe_reader *stripe, size_t index, size_t count, const vector *parent,
                                vector **rows, serac_error *error);

/* Gives scratch that is valid until the next call. */
static serac_status read_numbers(const column_read *read, orc_stream_kind stream, size_t count, int64_t **numbers,
                                 serac_error *error)
{
    TRY_ALLOC(buffer_reserve(&read->stripe->numbers, count * sizeof **numbers), error);
    *numbers = (int64_t *)read->stripe->numbers.data;
    return orc_read_numbers(&read->state->streams[stream], *numbers, count, error);
}

/* Sets one bit of `bits` for each row that `mask` has, or for every row without one, and clears the others. */
static serac_status read_bits(const column_read *read, orc_stream_kind stream, const vector *mask, uint8_t *bits,
                              serac_error *error)
{
    size_t count = read->rows->length;
    TRY_ALLOC(buffer_reserve(&read->stripe->numbers, count), error);
    const uint8_t *flags = read->stripe->numbers.data;
    TRY(orc_read_bits(&read->state->streams[stream], read->stripe->numbers.data, count - (mask ? mask->null_count : 0),
                      error));
    for (size_t row = 0; row < count; row++)
        bitmap_set(bits, row, (!mask || !vector_is_null(mask, row)) && *flags++);
    return SERAC_OK;
}

static void spread(const column_read *read, size_t width)
{
    uint8_t *data = read->rows->data;
    size_t left = read->present;
    for (size_t row = read->rows->length; left < row; row--) {
        if (vector_is_null(read->rows, row - 1))
            memset(data + (row - 1) * width, 0, width);
        else
            memcpy(data + (row - 1) * width, data + --left * width, width);
    }
}

/* Numbers from `lowest` to `highest`, into 32 bits each. */
static serac_status read_narrow(const column_read *read, int64_t lowest, int64_t highest, serac_error *error)
{
    int64_t *numbers;
    TRY(read_numbers(read, ORC_DATA, read->present, &numbers, error));
    int32_t *data = read->rows->data;
    bool outside = false;
    for (size_t i = 0; i < read->present; i++) {
        outside |= (uint64_t)numbers[i] - (uint64_t)lowest > (uint64_t)(highest - lowest);
        data[i] = (int32_t)numbers[i];
    }
    return outside ? fail(error, SERAC_CORRUPT, "a number or a dictionary code is out of range") : SERAC_OK;
}

/* The low three bits count the zeros that were cut from the end, less one. */
static int64_t decode_nanoseconds(int64_t stored)
{
    int zeros = (int)(stored & 7);
    return (int32_t)(stored >> 3) * (int64_t)decimal_power_of_ten(zeros ? zeros + 1 : 0);
}

static serac_status read_timestamps(const column_read *read, serac_error *error)
{
    const time_zone *zone = read->column->kind == ORC_TIMESTAMP ? &read->stripe->zone : &(time_zone){0};
    int64_t epoch = ORC_EPOCH_SECONDS - time_zone_offset(zone, ORC_EPOCH_SECONDS);
    type_kind kind = read->rows->kind;
    int64_t unit = type_nanos_per_tick(type_of(kind));
    int64_t *ticks = read->rows->data;
    int64_t *fractions;
    TRY(orc_read_numbers(&read->state->streams[ORC_DATA], ticks, read->present, error));
    TRY(read_numbers(read, ORC_SECONDARY, read->present, &fractions, error));
    for (size_t i = 0; i < read->present; i++) {
        int64_t nanoseconds = decode_nanoseconds(fractions[i]);
        int128 seconds = (int128)ticks[i] + epoch;
        if (seconds > INT64_MIN / MICROS_PER_SECOND * 2 && seconds < INT64_MAX / MICROS_PER_SECOND * 2)
            seconds += time_zone_offset(zone, (int64_t)seconds) - (seconds < 0 && nanoseconds > 999999);
        int128 whole = seconds * (1000000000 / unit) + floor_divide(nanoseconds, unit);
        ticks[i] = (int64_t)whole;
        if (ticks[i] != whole)
            return fail(error, SERAC_INVALID, "a value is outside the range of %s", type_kind_name(kind));
    }
    return SERAC_OK;
}

/* A zigzag varint of any length. */
static bool read_unscaled(cursor *in, int128 *unscaled)
{
    uint64_t low = 0;
    unsigned shift = 0;
    for (; shift < 63 && in->at < in->end; shift += 7) {
        uint8_t byte = *in->at++;
        low |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            *unscaled = zigzag_decode(low);
            return true;
        }
    }
    for (uint128 bits = low; shift < 128 && in->at < in->end; shift += 7) {
        uint8_t byte = *in->at++;
        bits |= (uint128)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            *unscaled = (int128)(bits >> 1 ^ (0 - (bits & 1)));
            return true;
        }
    }
    return false;
}

static bool rescale(int128 *unscaled, int64_t from, int32_t to)
{
    if (from < to - DECIMAL_MAX_PRECISION || from > to + DECIMAL_MAX_PRECISION)
        return false;
    if (from > to) {
        *unscaled /= decimal_power_of_ten((int32_t)from - to);
        return true;
    }
    if (!decimal_fits(*unscaled, DECIMAL_MAX_PRECISION - (to - (int32_t)from)))
        return false;
    *unscaled *= decimal_power_of_ten(to - (int32_t)from);
    return true;
}

/* Each value has a scale of its own. */
static serac_status read_decimals(const column_read *read, serac_error *error)
{
    const data_type *type = read->column->field->type;
    orc_input *input = &read->state->streams[ORC_DATA].input;
    int128 *data = read->rows->data;
    int128 bound = decimal_power_of_ten(type->precision);
    int64_t *scales;
    TRY(read_numbers(read, ORC_SECONDARY, read->present, &scales, error));
    for (size_t i = 0; i < read->present; i++) {
        int128 unscaled;
        TRY(orc_input_fill(input, LONGEST_DECIMAL_BYTES, error));
        if (!read_unscaled(&input->window, &unscaled))
            return orc_fail_truncated(error);
        if ((scales[i] != type->scale && !rescale(&unscaled, scales[i], type->scale)) || unscaled >= bound ||
            unscaled <= -bound)
            return fail(error, SERAC_CORRUPT, "a value does not fit in %s", type_text(type).text);
        data[i] = unscaled;
    }
    return SERAC_OK;
}

static serac_status read_offsets(const column_read *read, size_t limit, serac_error *error)
{
    int64_t *lengths;
    TRY(read_numbers(read, ORC_LENGTH, read->present, &lengths, error));
    uint64_t total = 0;
    for (size_t row = 0; row < read->rows->length; row++) {
        uint64_t length = vector_is_null(read->rows, row) ? 0 : (uint64_t)*lengths++;
        if (length > limit - total)
            return fail(error, SERAC_LIMIT, "one batch is past the limit of %zu bytes or elements", limit);
        total += length;
        read->rows->offsets[row + 1] = (int32_t)total;
    }
    return SERAC_OK;
}

static serac_status read_strings(const column_read *read, orc_stream_kind stream, serac_error *error)
{
    TRY(read_offsets(read, LIMIT_BLOCK_BYTES, error));
    size_t size = (size_t)read->rows->offsets[read->rows->length];
    void *data = memory_resize(read->rows->data, size + BUFFER_PADDING);
    TRY_ALLOC(data, error);
    read->rows->data = data;
    return orc_input_read(&read->state->streams[stream].input, data, size, error);
}

static serac_status read_fixed(const column_read *read, serac_error *error)
{
    int64_t *lengths;
    TRY(read_numbers(read, ORC_LENGTH, read->present, &lengths, error));
    for (size_t i = 0; i < read->present; i++) {
        if (lengths[i] != read->rows->width)
            return fail(error, SERAC_CORRUPT, "a value has %" PRId64 " bytes, not %d", lengths[i], read->rows->width);
    }
    return SERAC_OK;
}

static serac_status read_children(const column_read *read, serac_error *error)
{
    size_t count = read->rows->length;
    if (read->rows->offsets) {
        TRY(read_offsets(read, LIMIT_ORC_ELEMENTS, error));
        count = (size_t)read->rows->offsets[count];
    }
    const orc_column *columns = read->stripe->file->columns.items;
    for (size_t child = read->index + 1; child < read->column->end; child = columns[child].end) {
        if (read->stripe->columns[child].wanted)
            TRY(read_column(read->stripe, child, count, read->rows->offsets ? NULL : read->rows,
                            &read->rows->children[columns[child].position], error));
    }
    return SERAC_OK;
}

/* The values of a fixed width, side by side. */
static serac_status read_dense(const column_read *read, serac_error *error)
{
    orc_run_reader *data = &read->state->streams[ORC_DATA];
    if (read->rows->dictionary)
        return read_narrow(read, 0, (int64_t)read->rows->dictionary->length - 1, error);
    if (read->rows->layout == LAYOUT_INT32)
        return read_narrow(read, INT32_MIN, INT32_MAX, error);
    if (type_is_timestamp(read->column->field->type))
        return read_timestamps(read, error);
    if (read->rows->layout == LAYOUT_INT64)
        return orc_read_numbers(data, read->rows->data, read->present, error);
    if (read->rows->layout == LAYOUT_DECIMAL)
        return read_decimals(read, error);
    if (read->rows->layout == LAYOUT_FIXED)
        TRY(read_fixed(read, error));
    return orc_input_read(&data->input, read->rows->data, read->present * (size_t)read->rows->width, error);
}

static serac_status read_rows(column_read *read, const vector *parent, serac_error *error)
{
    vector *rows = read->rows;
    if (read->state->has_present) {
        TRY_ALLOC(vector_add_validity(rows), error);
        TRY(read_bits(read, ORC_PRESENT, parent, rows->validity, error));
        vector_count_nulls(rows);
    } else if (parent) {
        TRY_ALLOC(vector_copy_validity(rows, parent, 0), error);
    }
    read->present = rows->length - rows->null_count;
    if (rows->layout >= LAYOUT_STRUCT)
        return read_children(read, error);
    if (rows->layout == LAYOUT_BITS)
        return read_bits(read, ORC_DATA, rows, rows->data, error);
    if (rows->offsets)
        return read_strings(read, ORC_DATA, error);
    TRY(read_dense(read, error));
    spread(read, rows->dictionary ? sizeof(int32_t) : (size_t)rows->width);
    return SERAC_OK;
}

/* A column whose dictionary is empty has only nulls, and is read as if it had none. */
static serac_status load_dictionary(column_read read, serac_error *error)
{
    const data_type *type = read.column->field->type;
    bool encoded = read.state->encoding == ORC_DICTIONARY || read.state->encoding == ORC_DICTIONARY_V2;
    if (!encoded || read.state->dictionary || read.state->dictionary_size == 0)
        return SERAC_OK;
    if (type->kind != TYPE_STRING || read.state->dictionary_size > LIMIT_ORC_ELEMENTS)
        return fail(error, SERAC_CORRUPT, "a %s cannot have a dictionary of %" PRIu64 " entries", type_text(type).text,
                    read.state->dictionary_size);
    read.present = read.state->dictionary_size;
    TRY_ALLOC(read.rows = vector_new(type, read.present, 0), error);
    return vector_hand_over(read_strings(&read, ORC_DICTIONARY_DATA, error), read.rows, &read.state->dictionary);
}

static serac_status read_column(orc_stripe_reader *stripe, size_t index, size_t count, const vector *parent,
                                vector **rows, serac_error *error)
{
    column_read read = {stripe, index, &stripe->file->columns.items[index], &stripe->columns[index]};
    serac_status status = load_dictionary(read, error);
    if (status == SERAC_OK) {
        vector *dictionary = read.state->dictionary;
        read.rows = dictionary ? vector_new_encoded(dictionary, count) : vector_new(read.column->field->type, count, 0);
        status = read.rows ? read_rows(&read, parent, error) : fail_no_memory(error);
    }
    return vector_hand_over(error_prefix(error, status, "column %s", read.column->field->name), read.rows, rows);
}

serac_status orc_stripe_read(orc_stripe_reader *reader, size_t column, int64_t first, size_t count, vector **rows,
                             serac_error *error)
{
    int64_t *next_row = &reader->columns[column].next_row;
    while (*next_row < first) {
        vector *skipped;
        TRY(read_column(reader, column, (size_t)MIN(first - *next_row, (int64_t)MAX(count, 1)), NULL, &skipped, error));
        *next_row += (int64_t)skipped->length;
        vector_release(skipped);
    }
    *next_row += (int64_t)count;
    return read_column(reader, column, count, NULL, rows, error);
}
