/* Builds normalised keys. Each column adds a byte that places nulls, and then for a value:
 *
 *     numbers    big-endian, with the sign bit flipped, and for a negative float all other bits too
 *     strings    the bytes, each 00 as 00 FF, and then 00 00
 *
 * A descending column inverts its value's bytes. */
#include <math.h>

#include "arrow/sort.h"

enum {
    NULL_FIRST,
    NOT_NULL,
    NULL_LAST,
};

static size_t count_zeros(slice bytes)
{
    if (bytes.size == 0 || !memchr(bytes.data, 0, bytes.size))
        return 0;
    size_t count = 0;
    for (size_t i = 0; i < bytes.size; i++)
        count += bytes.data[i] == 0;
    return count;
}

static void add_lengths(const vector *values, size_t *lengths)
{
    size_t width = values->layout == LAYOUT_BITS ? 1 : (size_t)values->width;
    for (size_t row = 0; row < values->length; row++) {
        if (vector_is_null(values, row)) {
            lengths[row] += 1;
        } else if (values->layout == LAYOUT_BYTES) {
            slice bytes = vector_bytes(values, row);
            lengths[row] += 1 + bytes.size + count_zeros(bytes) + 2;
        } else {
            lengths[row] += 1 + width;
        }
    }
}

static inline size_t put_32(uint8_t *out, uint32_t number)
{
    number = __builtin_bswap32(number);
    memcpy(out, &number, sizeof number);
    return sizeof number;
}

static inline size_t put_64(uint8_t *out, uint64_t number)
{
    number = __builtin_bswap64(number);
    memcpy(out, &number, sizeof number);
    return sizeof number;
}

static inline size_t put_real(uint8_t *out, slice bytes)
{
    float single;
    double real;
    uint32_t narrow;
    uint64_t wide;
    if (bytes.size == sizeof single) {
        memcpy(&single, bytes.data, sizeof single);
        memcpy(&narrow, bytes.data, sizeof narrow);
        return put_32(out, isnan(single) ? UINT32_MAX : signbit(single) ? ~narrow : narrow | UINT32_C(1) << 31);
    }
    memcpy(&real, bytes.data, sizeof real);
    memcpy(&wide, bytes.data, sizeof wide);
    return put_64(out, isnan(real) ? UINT64_MAX : signbit(real) ? ~wide : wide | UINT64_C(1) << 63);
}

static inline size_t put_string(uint8_t *out, slice bytes)
{
    size_t size = 0;
    for (size_t i = 0; i < bytes.size; i++) {
        out[size++] = bytes.data[i];
        if (bytes.data[i] == 0)
            out[size++] = UINT8_MAX;
    }
    out[size++] = 0;
    out[size++] = 0;
    return size;
}

static inline size_t put_value(uint8_t *out, const vector *values, size_t row)
{
    if (values->layout == LAYOUT_BITS) {
        *out = bitmap_get(values->data, row);
        return 1;
    }
    slice bytes = vector_bytes(values, row);
    uint32_t narrow;
    uint64_t wide[2];
    switch (values->layout) {
    case LAYOUT_INT32:
        memcpy(&narrow, bytes.data, sizeof narrow);
        return put_32(out, narrow ^ UINT32_C(1) << 31);
    case LAYOUT_INT64:
        memcpy(wide, bytes.data, sizeof wide[0]);
        return put_64(out, wide[0] ^ UINT64_C(1) << 63);
    case LAYOUT_DECIMAL:
        memcpy(wide, bytes.data, sizeof wide);
        return put_64(out, wide[1] ^ UINT64_C(1) << 63) + put_64(out + sizeof wide[1], wide[0]);
    case LAYOUT_FLOAT:
    case LAYOUT_DOUBLE:
        return put_real(out, bytes);
    case LAYOUT_BYTES:
        return put_string(out, bytes);
    default:
        memcpy(out, bytes.data, bytes.size);
        return bytes.size;
    }
}

/* Writes each row's part at `cursors[row]`, and advances that. */
static void put_column(uint8_t *bytes, const sort_column *column, size_t *cursors)
{
    const vector *values = column->values;
    for (size_t row = 0; row < values->length; row++) {
        uint8_t *out = bytes + cursors[row];
        size_t size = 0;
        if (vector_is_null(values, row)) {
            *out = column->nulls_first ? NULL_FIRST : NULL_LAST;
        } else {
            *out = NOT_NULL;
            size = put_value(out + 1, values, row);
        }
        for (size_t i = 1; column->descending && i <= size; i++)
            out[i] = (uint8_t)~out[i];
        cursors[row] += 1 + size;
    }
}

serac_status sort_keys_build(sort_keys *keys, const sort_column *columns, size_t column_count, serac_error *error)
{
    size_t count = columns[0].values->length;
    keys->bytes.size = keys->ends.size = keys->count = 0;
    size_t *ends = buffer_extend(&keys->ends, (count + 1) * sizeof *ends);
    TRY_ALLOC(ends, error);
    memset(ends, 0, keys->ends.size);
    for (size_t i = 0; i < column_count; i++)
        add_lengths(columns[i].values, ends + 1);
    /* Each length becomes the key's start, which writing the key moves to its end. */
    size_t total = 0;
    for (size_t row = 1; row <= count; row++) {
        size_t length = ends[row];
        ends[row] = total;
        total += length;
    }
    uint8_t *bytes = buffer_extend(&keys->bytes, total);
    TRY_ALLOC(bytes, error);
    for (size_t i = 0; i < column_count; i++)
        put_column(bytes, &columns[i], ends + 1);
    keys->count = count;
    return SERAC_OK;
}

void sort_keys_free(sort_keys *keys)
{
    buffer_free(&keys->bytes);
    buffer_free(&keys->ends);
}
