/* From values as Parquet stores them to those of their Iceberg type. */
#include "parquet/read/convert.h"

#include "arrow/value.h"
#include "base/calendar.h"

#define JULIAN_DAY_OF_1970 2440588

static int64_t integer_at(const void *stored, int32_t width, size_t index)
{
    return width == 4 ? ((const int32_t *)stored)[index] : ((const int64_t *)stored)[index];
}

static void widen_integers(const void *stored, int32_t width, size_t count, int128 *out)
{
    if (width == 4)
        for (size_t i = 0; i < count; i++)
            out[i] = ((const int32_t *)stored)[i];
    else
        for (size_t i = 0; i < count; i++)
            out[i] = ((const int64_t *)stored)[i];
}

static uint64_t big_endian_at(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return __builtin_bswap64(word);
}

/* Up to 16 bytes are loaded whole, and the arithmetic shift both drops the excess and extends the sign. */
static bool read_decimals(const uint8_t *stored, const int32_t *offsets, size_t width, size_t count, int128 *out)
{
    if (width && width <= 8) {
        for (size_t i = 0; i < count; i++)
            out[i] = (int64_t)big_endian_at(stored + i * width) >> (64 - 8 * width);
    } else if (width && width <= 16) {
        for (size_t i = 0; i < count; i++, stored += width)
            out[i] = (int128)((uint128)big_endian_at(stored) << 64 | big_endian_at(stored + 8)) >> (128 - 8 * width);
    } else {
        for (size_t i = 0; i < count; i++) {
            slice bytes = width ? slice_of(stored + i * width, width)
                                : slice_of(stored + offsets[i], (size_t)(offsets[i + 1] - offsets[i]));
            if (!decimal_from_bytes(bytes, &out[i]))
                return false;
        }
    }
    return true;
}

/* Nanoseconds of the day, then the Julian day. Past the year 287,000 Spark's arithmetic overflows and makes both
 * negative; the same overflow here gives the time back. */
static void read_int96(const uint8_t *stored, size_t count, int64_t *out)
{
    for (size_t i = 0; i < count; i++, stored += 12) {
        int64_t nanos;
        int32_t day;
        memcpy(&nanos, stored, sizeof nanos);
        memcpy(&day, stored + sizeof nanos, sizeof day);
        out[i] = (int64_t)(((uint64_t)day - JULIAN_DAY_OF_1970) * MICROS_PER_DAY + (uint64_t)(nanos / 1000));
    }
}

bool parquet_convert(const parquet_column *column, const void *stored, const int32_t *offsets, size_t count, void *out)
{
    int64_t *longs = out;
    bool fits = true;
    switch (column->conversion) {
    case CONVERT_NOTHING:
        break;
    case CONVERT_UNSIGNED:
        for (size_t i = 0; column->width == 4 && i < count; i++)
            longs[i] = ((const uint32_t *)stored)[i];
        for (size_t i = 0; column->width == 8 && i < count; i++)
            ((int128 *)out)[i] = ((const uint64_t *)stored)[i];
        break;
    case CONVERT_INTEGER_DECIMAL:
        widen_integers(stored, column->width, count, out);
        break;
    case CONVERT_BYTES_DECIMAL:
        return read_decimals(stored, offsets, (size_t)column->width, count, out);
    case CONVERT_MILLIS:
        for (size_t i = 0; i < count; i++)
            fits &= !__builtin_mul_overflow(integer_at(stored, column->width, i), 1000, &longs[i]);
        break;
    case CONVERT_TIME_NANOS:
        for (size_t i = 0; i < count; i++) {
            fits &= ((const int64_t *)stored)[i] % 1000 == 0;
            longs[i] = ((const int64_t *)stored)[i] / 1000;
        }
        break;
    case CONVERT_INT96:
        read_int96(stored, count, out);
        break;
    }
    return fits;
}
