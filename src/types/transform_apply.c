/* Computing transforms. The loops over vectors and the function on one value share their inline arithmetic. */
#include "arrow/select.h"
#include "base/calendar.h"
#include "base/text.h"
#include "types/murmur3.h"
#include "types/transform.h"

/* Months from 1970-01 for any day that an int or a timestamp can hold. It counts in years that begin in March, moved
 * forward by whole 400-year eras so that every division is unsigned and by a constant. */
static inline int64_t month_of_day(int64_t day)
{
    const int64_t eras = 16384;
    const int64_t days_per_era = 146097;
    const int64_t days_from_year_zero = 719468;
    uint64_t quarters = 4 * (uint64_t)(day + days_from_year_zero + eras * days_per_era) + 3;
    uint64_t century = quarters / days_per_era;
    uint32_t quarters_in_century = (uint32_t)(quarters % days_per_era) | 3;
    uint32_t year_in_century = quarters_in_century / 1461;
    uint32_t day_in_year = quarters_in_century % 1461 / 4;
    int64_t year = (int64_t)(100 * century + year_in_century) - 400 * eras;
    return (year - 1970) * 12 + (5 * day_in_year + 2) / 153 + 2;
}

static inline int32_t bucket_of(uint32_t hash, int32_t bucket_count)
{
    return (int32_t)((hash & INT32_MAX) % (uint32_t)bucket_count);
}

/* The units that integer sources count in. */
typedef enum unit {
    UNIT_PLAIN, /* numbers, days and times of day */
    UNIT_MICROS,
    UNIT_NANOS,
} unit;

static unit unit_of(const data_type *source)
{
    if (type_is_nano_timestamp(source))
        return UNIT_NANOS;
    return type_is_timestamp(source) ? UNIT_MICROS : UNIT_PLAIN;
}

/* Inlined with a constant `kind`, this leaves one case. Results wrap where Java's do. */
static inline __attribute__((always_inline)) int64_t transform_integer(transform_kind kind, int32_t parameter,
                                                                       unit source, int64_t number)
{
    if (source == UNIT_NANOS)
        number = floor_divide(number, 1000);
    int64_t day = source == UNIT_PLAIN ? number : floor_divide(number, MICROS_PER_DAY);
    switch (kind) {
    case TRANSFORM_BUCKET:
        return bucket_of(murmur3_long(number), parameter);
    case TRANSFORM_TRUNCATE:
        return (int64_t)((uint64_t)number - (uint64_t)floor_modulo(number, parameter));
    case TRANSFORM_YEAR:
        return floor_divide(month_of_day(day), 12);
    case TRANSFORM_MONTH:
        return month_of_day(day);
    case TRANSFORM_DAY:
        return day;
    default:
        return (int32_t)floor_divide(number, MICROS_PER_HOUR);
    }
}

static int128 truncate_decimal(int128 unscaled, int32_t width)
{
    int128 remainder = unscaled % width;
    return (int128)((uint128)unscaled - (uint128)(remainder < 0 ? remainder + width : remainder));
}

static slice truncate_bytes(type_kind kind, slice bytes, int32_t width)
{
    return kind == TYPE_STRING ? utf8_prefix(bytes, (size_t)width)
                               : slice_of(bytes.data, MIN(bytes.size, (size_t)width));
}

value transform_value(transform function, const data_type *source, value item)
{
    if (item.is_null || function.kind >= TRANSFORM_VOID)
        return VALUE_NULL;
    if (function.kind == TRANSFORM_IDENTITY)
        return item;
    type_layout layout = type_kind_layout(source->kind);
    if (layout == LAYOUT_INT32)
        return VALUE_INTEGER((int32_t)transform_integer(function.kind, function.parameter, UNIT_PLAIN, item.integer));
    if (layout == LAYOUT_INT64)
        return VALUE_INTEGER(transform_integer(function.kind, function.parameter, unit_of(source), item.integer));
    if (function.kind == TRANSFORM_TRUNCATE)
        return layout == LAYOUT_DECIMAL ? VALUE_DECIMAL(truncate_decimal(item.decimal, function.parameter))
                                        : VALUE_BYTES(truncate_bytes(source->kind, item.bytes, function.parameter));
    uint8_t decimal[16];
    slice bytes = layout == LAYOUT_DECIMAL ? decimal_to_bytes(item.decimal, decimal) : item.bytes;
    return VALUE_INTEGER(bucket_of(murmur3_bytes(bytes), function.parameter));
}

static inline __attribute__((always_inline)) void transform_integers(transform_kind kind, int32_t parameter,
                                                                     unit source, const vector *column, vector *result)
{
    const int32_t *narrow = column->data;
    const int64_t *wide = column->data;
    size_t length = column->length;
    int32_t *narrow_results = result->data;
    int64_t *wide_results = result->data;
    if (column->layout == LAYOUT_INT32) {
        for (size_t i = 0; i < length; i++)
            narrow_results[i] = (int32_t)transform_integer(kind, parameter, UNIT_PLAIN, narrow[i]);
    } else if (kind == TRANSFORM_TRUNCATE) {
        for (size_t i = 0; i < length; i++)
            wide_results[i] = transform_integer(kind, parameter, UNIT_PLAIN, wide[i]);
    } else {
        for (size_t i = 0; i < length; i++)
            narrow_results[i] = (int32_t)transform_integer(kind, parameter, source, wide[i]);
    }
}

static void fill_from_integers(transform function, unit source, const vector *column, vector *result)
{
    switch (function.kind) {
    case TRANSFORM_BUCKET:
        transform_integers(TRANSFORM_BUCKET, function.parameter, source, column, result);
        break;
    case TRANSFORM_TRUNCATE:
        transform_integers(TRANSFORM_TRUNCATE, function.parameter, source, column, result);
        break;
    case TRANSFORM_YEAR:
        transform_integers(TRANSFORM_YEAR, 0, source, column, result);
        break;
    case TRANSFORM_MONTH:
        transform_integers(TRANSFORM_MONTH, 0, source, column, result);
        break;
    case TRANSFORM_DAY:
        transform_integers(TRANSFORM_DAY, 0, source, column, result);
        break;
    default:
        transform_integers(TRANSFORM_HOUR, 0, source, column, result);
        break;
    }
}

static void fill_from_decimals(transform function, const data_type *source, const vector *column, vector *result)
{
    for (size_t i = 0; i < column->length; i++) {
        value item = transform_value(function, source, VALUE_DECIMAL(((const int128 *)column->data)[i]));
        if (function.kind == TRANSFORM_TRUNCATE)
            ((int128 *)result->data)[i] = item.decimal;
        else
            ((int32_t *)result->data)[i] = (int32_t)item.integer;
    }
}

static void fill_from_bytes(transform function, const vector *column, vector *result)
{
    for (size_t i = 0; i < column->length; i++) {
        slice bytes = vector_bytes(column, i);
        if (function.kind == TRANSFORM_BUCKET) {
            ((int32_t *)result->data)[i] = bucket_of(murmur3_bytes(bytes), function.parameter);
            continue;
        }
        bytes = truncate_bytes(column->kind, bytes, function.parameter);
        memcpy((uint8_t *)result->data + result->offsets[i], bytes.data, bytes.size);
        result->offsets[i + 1] = result->offsets[i] + (int32_t)bytes.size;
    }
}

static bool copy_validity(const vector *from, vector *to)
{
    if (!from->validity)
        return true;
    if (!vector_add_validity(to))
        return false;
    bitmap_copy(to->validity, 0, from->validity, 0, from->length);
    to->null_count = from->null_count;
    return true;
}

static serac_status transform_flat(transform function, const data_type *source, const vector *column, vector **result,
                                   serac_error *error)
{
    bool gives_bytes = column->layout == LAYOUT_BYTES && function.kind == TRANSFORM_TRUNCATE;
    vector *made = vector_new(transform_result_type(function, source), column->length,
                              gives_bytes ? (size_t)column->offsets[column->length] : 0);
    if (!made || !copy_validity(column, made)) {
        vector_release(made);
        return fail_no_memory(error);
    }
    if (column->layout == LAYOUT_INT32 || column->layout == LAYOUT_INT64)
        fill_from_integers(function, unit_of(source), column, made);
    else if (column->layout == LAYOUT_DECIMAL)
        fill_from_decimals(function, source, column, made);
    else
        fill_from_bytes(function, column, made);
    *result = made;
    return SERAC_OK;
}

/* Transforms each distinct value once, and then looks the rows up. */
static serac_status transform_dictionary(transform function, const data_type *source, const vector *column,
                                         vector **result, serac_error *error)
{
    vector *distinct;
    TRY(transform_flat(function, source, column->dictionary, &distinct, error));
    serac_status status = vector_take(distinct, column->data, column->length, result, error);
    vector_release(distinct);
    if (status == SERAC_OK && !copy_validity(column, *result)) {
        vector_release(*result);
        *result = NULL;
        return fail_no_memory(error);
    }
    return status;
}

serac_status transform_vector(transform function, const data_type *source, vector *column, vector **result,
                              serac_error *error)
{
    if (function.kind == TRANSFORM_IDENTITY) {
        *result = vector_retain(column);
        return SERAC_OK;
    }
    if (function.kind >= TRANSFORM_VOID)
        return vector_constant(transform_result_type(function, source), VALUE_NULL, column->length, result, error);
    if (column->dictionary && column->dictionary->length <= column->length)
        return transform_dictionary(function, source, column, result, error);
    vector *flat;
    TRY(vector_flatten(column, &flat, error));
    serac_status status = transform_flat(function, source, flat, result, error);
    vector_release(flat);
    return status;
}
