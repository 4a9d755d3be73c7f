#include "parquet/encoding/plain_encoder.h"

/* Values up to this long are copied as one block, which the padding of vectors and buffers allows. */
#define SHORT_VALUE 48

static inline void gather(uint8_t *out, const leaf_levels rows, size_t width)
{
    const int32_t *codes = rows.leaf->dictionary ? rows.leaf->data : NULL;
    const uint8_t *values = codes ? rows.leaf->dictionary->data : rows.leaf->data;
    for (size_t i = 0; i < rows.value_count; i++) {
        size_t position = leaf_position(&rows, i);
        memcpy(out + i * width, values + (codes ? (size_t)codes[position] : position) * width, width);
    }
}

/* The values side by side, as a vector holds them. */
static const void *consecutive_values(buffer *scratch, const leaf_levels *rows)
{
    size_t width = (size_t)rows->leaf->width;
    if (!rows->positions && !rows->leaf->dictionary)
        return (const uint8_t *)rows->leaf->data + rows->start * width;
    scratch->size = 0;
    uint8_t *out = buffer_extend(scratch, rows->value_count * width);
    if (out && width == sizeof(int32_t))
        gather(out, *rows, sizeof(int32_t));
    else if (out && width == sizeof(int64_t))
        gather(out, *rows, sizeof(int64_t));
    else if (out && width == sizeof(int128))
        gather(out, *rows, sizeof(int128));
    else if (out)
        gather(out, *rows, width);
    return out;
}

static void convert_decimals(uint8_t *out, const leaf_plan *plan, const int128 *values, size_t count)
{
    if (plan->physical_type == PARQUET_INT32) {
        for (size_t i = 0; i < count; i++)
            ((int32_t *)out)[i] = (int32_t)values[i];
    } else if (plan->physical_type == PARQUET_INT64) {
        for (size_t i = 0; i < count; i++)
            ((int64_t *)out)[i] = (int64_t)values[i];
    } else {
        /* Each store runs past its value, into the next one or the padding. */
        size_t width = plan->width;
        for (size_t i = 0; i < count; i++) {
            uint128 top = (uint128)values[i] << (8 * (sizeof(int128) - width));
            uint64_t words[2] = {__builtin_bswap64((uint64_t)(top >> 64)), __builtin_bswap64((uint64_t)top)};
            memcpy(out + i * width, words, sizeof words);
        }
    }
}

const uint8_t *plain_fixed_values(plain_scratch *scratch, const leaf_plan *plan, const leaf_levels *rows,
                                  value_summary *summary)
{
    size_t count = rows->value_count;
    const void *values = consecutive_values(&scratch->gathered, rows);
    if (!values)
        return NULL;
    const uint8_t *stored = values;
    if (plan->type->kind == TYPE_DECIMAL) {
        scratch->converted.size = 0;
        uint8_t *converted = buffer_extend(&scratch->converted, count * plan->width);
        if (!converted)
            return NULL;
        convert_decimals(converted, plan, values, count);
        stored = converted;
    }
    value_summary_add_fixed(summary, plan, plan->physical_type == PARQUET_FIXED_LEN_BYTE_ARRAY ? values : stored,
                            count);
    return stored;
}

static inline uint8_t *put_bytes(uint8_t *at, const uint8_t *bytes, uint32_t size)
{
    memcpy(at, &size, sizeof size);
    at += sizeof size;
    if (size <= SHORT_VALUE)
        memcpy(at, bytes, SHORT_VALUE);
    else
        memcpy(at, bytes, size);
    return at + size;
}

static void append_consecutive_bytes(buffer *out, const vector *leaf, size_t start, size_t count)
{
    const int32_t *offsets = leaf->offsets + start;
    const uint8_t *bytes = leaf->data;
    uint8_t *at = buffer_extend(out, (size_t)(offsets[count] - offsets[0]) + count * sizeof(uint32_t));
    for (size_t i = 0; at && i < count; i++)
        at = put_bytes(at, bytes + offsets[i], (uint32_t)(offsets[i + 1] - offsets[i]));
}

void plain_append_bytes(buffer *out, const leaf_levels *rows)
{
    if (!rows->positions && !rows->leaf->dictionary) {
        append_consecutive_bytes(out, rows->leaf, rows->start, rows->value_count);
        return;
    }
    for (size_t i = 0; i < rows->value_count; i++) {
        slice item = vector_bytes(rows->leaf, leaf_position(rows, i));
        uint8_t *at = buffer_extend(out, sizeof(uint32_t) + item.size);
        if (!at)
            return;
        put_bytes(at, item.data, (uint32_t)item.size);
    }
}

void plain_append_booleans(buffer *out, size_t bit_count, const leaf_plan *plan, const leaf_levels *rows,
                           value_summary *summary)
{
    size_t added = (bit_count + rows->value_count + 7) / 8 - out->size;
    uint8_t *fresh = buffer_extend(out, added);
    if (!fresh)
        return;
    memset(fresh, 0, added);
    size_t true_count = 0;
    for (size_t i = 0; i < rows->value_count; i++) {
        bool on = bitmap_get(rows->leaf->data, leaf_position(rows, i));
        bitmap_set(out->data, bit_count + i, on);
        true_count += on;
    }
    value_summary_add_range(summary, plan, VALUE_INTEGER(true_count == rows->value_count),
                            VALUE_INTEGER(true_count > 0));
}
