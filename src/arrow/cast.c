#include "arrow/cast.h"

#include <math.h>

#include "arrow/builder.h"
#include "arrow/select.h"
#include "arrow/value_text.h"
#include "base/text.h"

typedef enum family {
    FAMILY_OTHER,
    FAMILY_NUMBER,
    FAMILY_INSTANT,
    FAMILY_BYTES
} family;

static family family_of(const data_type *type)
{
    if (type_is_number(type))
        return FAMILY_NUMBER;
    if (type_is_dated(type))
        return FAMILY_INSTANT;
    return type->kind >= TYPE_STRING && type->kind <= TYPE_GEOGRAPHY ? FAMILY_BYTES : FAMILY_OTHER;
}

bool cast_is_possible(const data_type *from, const data_type *to)
{
    if (from->kind == TYPE_UNKNOWN)
        return true;
    if (type_is_nested(from) || type_is_nested(to))
        return false;
    if (from->kind == TYPE_STRING)
        return to->kind != TYPE_UNKNOWN && to->kind != TYPE_VARIANT;
    return from->kind == to->kind || (family_of(from) != FAMILY_OTHER && family_of(from) == family_of(to));
}

static bool store_integer(const data_type *to, int128 number, value *result)
{
    *result = VALUE_INTEGER((int64_t)number);
    return number == (type_width(to) == 4 ? (int32_t)number : (int64_t)number);
}

/* Between ints, longs and decimals. */
static bool cast_exact(const data_type *to, int128 unscaled, int32_t scale, value *result)
{
    int128 factor = decimal_power_of_ten(scale > to->scale ? scale - to->scale : to->scale - scale);
    if (scale > to->scale && unscaled % factor != 0)
        return false;
    if (scale > to->scale)
        unscaled /= factor;
    else if (decimal_fits(unscaled, DECIMAL_MAX_PRECISION - (to->scale - scale)))
        unscaled *= factor;
    else
        return false;
    if (to->kind != TYPE_DECIMAL)
        return store_integer(to, unscaled, result);
    *result = VALUE_DECIMAL(unscaled);
    return decimal_fits(unscaled, to->precision);
}

/* Every pair but a decimal with a float or double. */
static bool cast_number(const data_type *from, const data_type *to, value item, value *result)
{
    if (!type_is_real(from) && !type_is_real(to))
        return cast_exact(to, from->kind == TYPE_DECIMAL ? item.decimal : item.integer, from->scale, result);
    if (!type_is_real(to))
        return fabs(item.real) <= 0x1p63 && trunc(item.real) == item.real &&
               store_integer(to, (int128)item.real, result);
    double number = type_is_real(from) ? item.real : (double)item.integer;
    *result = VALUE_REAL(to->kind == TYPE_FLOAT ? (float)number : number);
    return type_is_real(from) ? !isfinite(number) || isfinite(result->real) : (int128)result->real == item.integer;
}

static bool cast_instant(const data_type *from, const data_type *to, value item, value *result)
{
    int128 nanoseconds = (int128)item.integer * type_nanos_per_tick(from);
    return nanoseconds % type_nanos_per_tick(to) == 0 &&
           store_integer(to, nanoseconds / type_nanos_per_tick(to), result);
}

static bool bytes_fit(const data_type *to, slice bytes)
{
    if (to->kind == TYPE_STRING)
        return utf8_is_valid(bytes);
    return type_width(to) == 0 || bytes.size == (size_t)type_width(to);
}

static bool goes_through_text(const data_type *from, const data_type *to)
{
    if (from->kind == TYPE_STRING)
        return to->kind == TYPE_UUID || family_of(to) != FAMILY_BYTES;
    return (from->kind == TYPE_UUID && to->kind == TYPE_STRING) || (from->kind == TYPE_DECIMAL && type_is_real(to)) ||
           (type_is_real(from) && to->kind == TYPE_DECIMAL);
}

static serac_status cast_through_text(arena *arena, const data_type *from, const data_type *to, value item,
                                      value *result, serac_error *error)
{
    if (from->kind == TYPE_STRING)
        return value_parse(arena, to, item.bytes, result, error);
    buffer text = {0};
    value_append_text(&text, from, &item);
    const char *finished = buffer_finish(&text, arena);
    TRY_ALLOC(finished, error);
    return value_parse(arena, to, slice_from_string(finished), result, error);
}

serac_status value_cast(arena *arena, const data_type *from, const data_type *to, value item, value *result,
                        serac_error *error)
{
    *result = item;
    if (item.is_null)
        return SERAC_OK;
    if (!cast_is_possible(from, to))
        return fail(error, SERAC_INVALID, "%s cannot become %s", type_text(from).text, type_text(to).text);
    if (goes_through_text(from, to))
        return cast_through_text(arena, from, to, item, result, error);
    bool fits = true;
    if (family_of(from) == FAMILY_NUMBER)
        fits = cast_number(from, to, item, result);
    else if (family_of(from) == FAMILY_INSTANT)
        fits = cast_instant(from, to, item, result);
    else if (family_of(from) == FAMILY_BYTES)
        fits = bytes_fit(to, item.bytes);
    if (!fits)
        return fail(error, SERAC_INVALID, "%s does not fit in %s", value_text(from, &item).text, type_text(to).text);
    return SERAC_OK;
}

static bool needs_no_cast(const data_type *from, const data_type *to)
{
    return from->kind == to->kind && from->scale == to->scale && from->precision <= to->precision &&
           type_width(from) == type_width(to);
}

/* The two promotions that whole old files go through, and that cannot fail. */
static serac_status widen(vector *column, const data_type *to, vector **result, serac_error *error)
{
    vector *flat;
    TRY(vector_flatten(column, &flat, error));
    vector *made = vector_new(to, flat->length, 0);
    bool whole = made && vector_copy_validity(made, flat, 0);
    for (size_t row = 0; whole && to->kind == TYPE_LONG && row < flat->length; row++)
        ((int64_t *)made->data)[row] = ((const int32_t *)flat->data)[row];
    for (size_t row = 0; whole && to->kind == TYPE_DOUBLE && row < flat->length; row++)
        ((double *)made->data)[row] = ((const float *)flat->data)[row];
    vector_release(flat);
    return vector_hand_over(whole ? SERAC_OK : fail_no_memory(error), made, result);
}

/* A value that was rounded to a float or a double must come back from it unchanged. */
static serac_status check_survives(arena *scratch, const data_type *from, const data_type *to, value given,
                                   value rounded, serac_error *error)
{
    value back;
    serac_status status = value_cast(scratch, to, from, rounded, &back, error);
    if (status == SERAC_NO_MEMORY || (status == SERAC_OK && value_compare(from, &given, &back) == 0))
        return status;
    return fail(error, SERAC_INVALID, "%s does not fit in %s without losing digits", value_text(from, &given).text,
                type_text(to).text);
}

static serac_status cast_rows(const vector *column, const data_type *from, arena *scratch, builder *out,
                              serac_error *error)
{
    bool may_round = type_is_real(out->type) && (from->kind == TYPE_DOUBLE || from->kind == TYPE_DECIMAL);
    for (size_t row = 0; row < column->length; row++) {
        value given = vector_primitive(column, row);
        value item;
        TRY(value_cast(scratch, from, out->type, given, &item, error));
        if (may_round)
            TRY(check_survives(scratch, from, out->type, given, item, error));
        builder_append(out, item);
    }
    return SERAC_OK;
}

serac_status vector_try_cast(vector *column, const data_type *from, const data_type *to, size_t *failed_row,
                             vector **result, serac_error *error)
{
    if (needs_no_cast(from, to)) {
        *result = vector_retain(column);
        return SERAC_OK;
    }
    if ((from->kind == TYPE_INT && to->kind == TYPE_LONG) || (from->kind == TYPE_FLOAT && to->kind == TYPE_DOUBLE))
        return widen(column, to, result, error);
    arena scratch = {0};
    builder rows;
    serac_status status = builder_init(&rows, to, error);
    if (status == SERAC_OK)
        status = cast_rows(column, from, &scratch, &rows, error);
    *failed_row = rows.length;
    if (status == SERAC_OK)
        status = builder_finish(&rows, result, error);
    builder_free(&rows);
    arena_free(&scratch);
    return status;
}

serac_status vector_cast(vector *column, const data_type *from, const data_type *to, uint64_t first_row,
                         vector **result, serac_error *error)
{
    size_t row = 0;
    serac_status status = vector_try_cast(column, from, to, &row, result, error);
    return status == SERAC_INVALID ? error_prefix(error, status, "row %" PRIu64, first_row + row + 1) : status;
}
