#include "expr/literal.h"

#include <math.h>
#include <stdio.h>

#include "arrow/value_text.h"
#include "base/calendar.h"
#include "base/text.h"
#include "expr/order.h"

static bool is_byte_string(const data_type *type)
{
    return type->kind >= TYPE_STRING && type->kind <= TYPE_BINARY;
}

static int32_t scale_of(const data_type *type)
{
    return type->kind == TYPE_DECIMAL ? type->scale : 0;
}

static int128 unscaled_of(literal given)
{
    return given.type->kind == TYPE_DECIMAL ? given.item.decimal : given.item.integer;
}

static int128 highest_of(const data_type *type)
{
    if (type->kind == TYPE_DECIMAL)
        return decimal_power_of_ten(type->precision) - 1;
    return type_kind_layout(type->kind) == LAYOUT_INT32 ? INT32_MAX : INT64_MAX;
}

static int128 lowest_of(const data_type *type)
{
    return -highest_of(type) - (type->kind != TYPE_DECIMAL);
}

static value value_of(int128 unscaled, const data_type *type)
{
    return type->kind == TYPE_DECIMAL ? VALUE_DECIMAL(unscaled) : VALUE_INTEGER((int64_t)unscaled);
}

static placed_literal place_floor(int128 floor, bool exact, const data_type *type)
{
    if (floor < lowest_of(type))
        return (placed_literal){LITERAL_BELOW_ALL};
    if (floor > highest_of(type))
        return (placed_literal){LITERAL_ABOVE_ALL};
    return (placed_literal){exact ? LITERAL_EXACT : LITERAL_BETWEEN, value_of(floor, type)};
}

static placed_literal place_fraction(int128 numerator, int128 denominator, const data_type *type)
{
    int128 remainder = numerator % denominator;
    return place_floor(numerator / denominator - (remainder < 0), remainder == 0, type);
}

static placed_literal place_exact_number(literal given, const data_type *type)
{
    int128 unscaled = unscaled_of(given);
    int32_t shift = scale_of(type) - scale_of(given.type);
    if (shift < 0)
        return place_fraction(unscaled, decimal_power_of_ten(-shift), type);
    if (unscaled != 0 && (shift >= DECIMAL_MAX_PRECISION || !decimal_fits(unscaled, DECIMAL_MAX_PRECISION - shift)))
        return (placed_literal){unscaled < 0 ? LITERAL_BELOW_ALL : LITERAL_ABOVE_ALL};
    return place_floor(unscaled * decimal_power_of_ten(shift), true, type);
}

/* The float or double nearest to an int, a long or a decimal. By way of its digits, it is rounded once. */
static double nearest_real(literal given, type_kind kind)
{
    char digits[2 * DECIMAL_MAX_PRECISION];
    int128 unscaled = unscaled_of(given);
    uint128 size = unscaled < 0 ? -(uint128)unscaled : (uint128)unscaled;
    const uint64_t half = UINT64_C(10000000000000000000);
    snprintf(digits, sizeof digits, "%s%" PRIu64 "%019" PRIu64 "e-%" PRId32, unscaled < 0 ? "-" : "",
             (uint64_t)(size / half), (uint64_t)(size % half), scale_of(given.type));
    double number = 0;
    (kind == TYPE_FLOAT ? text_to_float : text_to_real)(slice_from_string(digits), &number);
    return number;
}

/* The greatest value of `type` whose double is less than `number`, or with `or_equal` not greater. When there is none,
 * one less than the lowest. */
static int128 last_below(double number, bool or_equal, const data_type *type)
{
    int128 below = lowest_of(type) - 1;
    for (uint128 unknown = (uint128)highest_of(type) - (uint128)below; unknown > 0;) {
        uint128 step = unknown - unknown / 2;
        double probe = nearest_real((literal){type, value_of(below + (int128)step, type)}, TYPE_DOUBLE);
        bool is_below = probe < number || (or_equal && probe == number);
        below += is_below ? (int128)step : 0;
        unknown = is_below ? unknown - step : step - 1;
    }
    return below;
}

/* SQL converts the field to a double, so the number equals every value that converts to it. */
static placed_literal place_real_among_exact(double number, const data_type *type)
{
    int128 first = last_below(number, false, type) + 1;
    int128 last = last_below(number, true, type);
    if (first < last)
        return (placed_literal){LITERAL_RANGE, value_of(first, type), value_of(last, type)};
    return place_floor(last + (first > highest_of(type)), first == last, type);
}

static placed_literal place_real(double number, const data_type *type)
{
    if (isnan(number))
        return (placed_literal){type_is_real(type) ? LITERAL_NAN : LITERAL_ABOVE_ALL};
    if (!type_is_real(type))
        return place_real_among_exact(number, type);
    float nearest = (float)number;
    if (type->kind == TYPE_DOUBLE || nearest == number)
        return (placed_literal){LITERAL_EXACT, VALUE_REAL(number)};
    return (placed_literal){LITERAL_BETWEEN, VALUE_REAL(nearest < number ? nearest : nextafterf(nearest, -INFINITY))};
}

static serac_status place_time(literal given, const data_type *type, const literal_zone *zone, placed_literal *placed,
                               serac_error *error)
{
    int128 nanoseconds = (int128)given.item.integer * type_nanos_per_tick(given.type);
    if (zone && type_has_zone(given.type) && !type_has_zone(type))
        return fail(error, SERAC_UNSUPPORTED, "outside UTC, a %s must be compared with a time that has no offset",
                    type_text(type).text);
    if (zone && !type_has_zone(given.type) && type_has_zone(type)) {
        placed_literal local = place_fraction(nanoseconds, 1000, type_of(TYPE_TIMESTAMP));
        int64_t instant = local.floor.integer;
        TRY(zone->to_instant(zone->argument, local.floor.integer, &instant, error));
        nanoseconds += ((int128)instant - local.floor.integer) * 1000;
    }
    *placed = place_fraction(nanoseconds, type_nanos_per_tick(type), type);
    return SERAC_OK;
}

/* ---- Strings. */

serac_status literal_read_number(arena *arena, slice text, literal *number, serac_error *error)
{
    *number = (literal){type_of(TYPE_LONG)};
    if (text_to_integer(text, &number->item.integer))
        return SERAC_OK;
    for (int32_t scale = 0; scale <= DECIMAL_MAX_PRECISION; scale++) {
        data_type widest = {TYPE_DECIMAL, .precision = DECIMAL_MAX_PRECISION, .scale = scale};
        if (value_parse(arena, &widest, text, &number->item, NULL) != SERAC_OK)
            continue;
        int32_t precision = MAX(scale, 1);
        while (!decimal_fits(number->item.decimal, precision))
            precision++;
        TRY_ALLOC(number->type = type_decimal(arena, precision, scale), error);
        return SERAC_OK;
    }
    number->type = type_of(TYPE_DOUBLE);
    return value_parse(arena, number->type, text, &number->item, error);
}

serac_status literal_to_double(arena *arena, literal *given, serac_error *error)
{
    if (given->item.is_null)
        return SERAC_OK;
    if (given->type->kind == TYPE_STRING)
        TRY(literal_read_number(arena, given->item.bytes, given, error));
    if (type_is_number(given->type) && !type_is_real(given->type))
        *given = (literal){type_of(TYPE_DOUBLE), VALUE_REAL(nearest_real(*given, TYPE_DOUBLE))};
    return SERAC_OK;
}

/* The length of a timestamp's text before its offset, if it has one. */
static size_t local_length(slice text)
{
    const uint8_t *colon = text.size ? memchr(text.data, ':', text.size) : NULL;
    size_t length = colon ? (size_t)(colon - text.data) : text.size;
    while (length < text.size &&
           (text_is_digit(text.data[length]) || text.data[length] == ':' || text.data[length] == '.'))
        length++;
    return length;
}

serac_status literal_read_time(arena *arena, slice text, const data_type *type, literal *time, serac_error *error)
{
    /* Nanoseconds reach only the years 1678 to 2261, and microseconds hold fewer digits. */
    const data_type *read_as = type_of(TYPE_TIMESTAMPTZ);
    if (type_is_nano_timestamp(type) || value_parse(arena, read_as, text, &time->item, NULL) != SERAC_OK)
        read_as = type_of(TYPE_TIMESTAMPTZ_NS);
    if (value_parse(arena, read_as, text, &time->item, NULL) != SERAC_OK) {
        read_as = type_of(TYPE_TIMESTAMPTZ);
        if (value_parse(arena, read_as, text, &time->item, NULL) != SERAC_OK) {
            time->type = type;
            return value_parse(arena, type, text, &time->item, error);
        }
    }
    slice local = slice_of(text.data, local_length(text));
    bool is_instant = type_has_zone(type) && local.size < text.size;
    if (!is_instant)
        TRY(value_parse(arena, read_as, local, &time->item, error));
    bool keeps_nanos = type_is_nano_timestamp(type) && type_is_nano_timestamp(read_as);
    if (type->kind == TYPE_DATE)
        time->type = type;
    else if (is_instant)
        time->type = type_of(keeps_nanos ? TYPE_TIMESTAMPTZ_NS : TYPE_TIMESTAMPTZ);
    else
        time->type = type_of(keeps_nanos ? TYPE_TIMESTAMP_NS : TYPE_TIMESTAMP);
    time->item.integer =
        floor_divide(time->item.integer, (int64_t)(type_nanos_per_tick(time->type) / type_nanos_per_tick(read_as)));
    return SERAC_OK;
}

static serac_status read_string(arena *arena, slice text, const data_type *type, literal *parsed, serac_error *error)
{
    if (type_is_dated(type))
        return literal_read_time(arena, text, type, parsed, error);
    bool is_exact_number = type_is_number(type) && !type_is_real(type);
    serac_status status = is_exact_number ? literal_read_number(arena, text, parsed, error) : SERAC_INVALID;
    if (status != SERAC_INVALID)
        return status;
    parsed->type = type;
    return value_parse(arena, type, text, &parsed->item, error);
}

/* A UUID's bytes are not its text. */
static bool compare_as_bytes(const data_type *a, const data_type *b)
{
    bool has_uuid = a->kind == TYPE_UUID || b->kind == TYPE_UUID;
    return is_byte_string(a) && is_byte_string(b) && !(has_uuid && (a->kind == TYPE_STRING || b->kind == TYPE_STRING));
}

static bool has_capital(slice text)
{
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] >= 'A' && text.data[i] <= 'Z')
            return true;
    }
    return false;
}

static serac_status cast_as_spark_does(arena *arena, const data_type *number, literal *given, serac_error *error)
{
    bool is_string = given->type->kind == TYPE_STRING;
    if (type_is_real(number) || (is_string && number->kind == TYPE_DECIMAL))
        return literal_to_double(arena, given, error);
    if (!is_string)
        return SERAC_OK;
    int64_t whole;
    if (!text_to_integer(given->item.bytes, &whole))
        return fail(error, SERAC_INVALID, "'%s' is not a whole number", value_text(given->type, &given->item).text);
    *given = (literal){type_of(TYPE_LONG), VALUE_INTEGER(whole)};
    return SERAC_OK;
}

serac_status literal_convert(arena *arena, literal given, const data_type *type, const literal_zone *zone,
                             placed_literal *placed, serac_error *error)
{
    if (given.item.is_null || type->kind == TYPE_UNKNOWN) {
        *placed = (placed_literal){LITERAL_NULL};
        return SERAC_OK;
    }
    if (given.type->kind == type->kind && (type->kind == TYPE_INT || type->kind == TYPE_LONG)) {
        *placed = (placed_literal){LITERAL_EXACT, given.item};
        return SERAC_OK;
    }
    if (given.has_spark_casts && type_is_number(type))
        TRY(cast_as_spark_does(arena, type, &given, error));
    if (given.has_spark_casts && type->kind == TYPE_UUID && given.type->kind == TYPE_STRING &&
        has_capital(given.item.bytes))
        return fail(error, SERAC_INVALID, "a uuid is compared with a string as its text, which is in lower case");
    bool comparable = type->kind < TYPE_GEOMETRY;
    if (comparable && given.type->kind == TYPE_STRING && (type->kind == TYPE_UUID || !is_byte_string(type)))
        TRY(read_string(arena, given.item.bytes, type, &given, error));

    if (type_is_number(type) && type_is_real(given.type)) {
        *placed = place_real(given.item.real, type);
    } else if (type_is_real(type) && type_is_number(given.type)) {
        /* Digits stand for the nearest float or double, so that f = 0.1 finds the 0.1 that was stored. */
        *placed = (placed_literal){LITERAL_EXACT, VALUE_REAL(nearest_real(given, type->kind))};
    } else if (type_is_number(type) && type_is_number(given.type)) {
        *placed = place_exact_number(given, type);
    } else if (type_is_dated(type) && type_is_dated(given.type)) {
        TRY(place_time(given, type, zone, placed, error));
    } else if (comparable && (type->kind == given.type->kind || compare_as_bytes(type, given.type))) {
        *placed = (placed_literal){LITERAL_EXACT};
        TRY_ALLOC(value_copy(arena, given.type, &given.item, &placed->floor), error);
    } else {
        return fail(error, SERAC_INVALID, "a %s cannot be compared with the %s %s", type_text(type).text,
                    type_kind_name(given.type->kind), value_text(given.type, &given.item).text);
    }
    return SERAC_OK;
}
