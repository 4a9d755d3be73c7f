#include "expr/literal.h"

#include <math.h>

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

static placed_literal place_floor(int128 floor, bool exact, const data_type *type)
{
    int128 highest = type_kind_layout(type->kind) == LAYOUT_INT32 ? INT32_MAX : INT64_MAX;
    int128 lowest = -highest - 1;
    if (type->kind == TYPE_DECIMAL) {
        highest = decimal_power_of_ten(type->precision) - 1;
        lowest = -highest;
    }
    if (floor < lowest)
        return (placed_literal){LITERAL_BELOW_ALL};
    if (floor > highest)
        return (placed_literal){LITERAL_ABOVE_ALL};
    value item = type->kind == TYPE_DECIMAL ? VALUE_DECIMAL(floor) : VALUE_INTEGER((int64_t)floor);
    return (placed_literal){exact ? LITERAL_EXACT : LITERAL_BETWEEN, item};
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

/* As in SQL, a double equals the decimal that converts to it. */
static placed_literal place_real_among_exact(double number, const data_type *type)
{
    long double factor = (long double)decimal_power_of_ten(scale_of(type));
    long double scaled = number * factor;
    if (!(fabsl(scaled) < 1e38L))
        return (placed_literal){number < 0 ? LITERAL_BELOW_ALL : LITERAL_ABOVE_ALL};
    bool exact = (double)(roundl(scaled) / factor) == number;
    return place_floor((int128)(exact ? roundl(scaled) : floorl(scaled)), exact, type);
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

/* Digits stand for the nearest float or double, so that f = 0.1 finds the 0.1 that was stored. */
static placed_literal place_digits_among_reals(literal given, const data_type *type)
{
    double number = 0;
    short_text digits = value_text(given.type, &given.item);
    (type->kind == TYPE_FLOAT ? text_to_float : text_to_real)(slice_from_string(digits.text), &number);
    return (placed_literal){LITERAL_EXACT, VALUE_REAL(number)};
}

/* A date or a timestamp may be spelled more finely than its field holds it. */
static serac_status parse_string(arena *arena, slice text, const data_type *type, literal *parsed, serac_error *error)
{
    const data_type *attempts[] = {type, type_of(TYPE_TIMESTAMPTZ), type_of(TYPE_TIMESTAMPTZ_NS)};
    serac_status status = SERAC_INVALID;
    for (size_t i = 0; status == SERAC_INVALID && i < (type_is_dated(type) ? COUNT_OF(attempts) : 1); i++) {
        parsed->type = attempts[i];
        status = value_parse(arena, attempts[i], text, &parsed->item, i == 0 ? error : NULL);
    }
    return status == SERAC_NO_MEMORY ? fail_no_memory(error) : status;
}

serac_status literal_convert(arena *arena, literal given, const data_type *type, placed_literal *placed,
                             serac_error *error)
{
    if (given.item.is_null || type->kind == TYPE_UNKNOWN) {
        *placed = (placed_literal){LITERAL_NULL};
        return SERAC_OK;
    }
    if (given.type->kind == type->kind && (type->kind == TYPE_INT || type->kind == TYPE_LONG)) {
        *placed = (placed_literal){LITERAL_EXACT, given.item};
        return SERAC_OK;
    }
    bool comparable = type->kind < TYPE_GEOMETRY;
    if (comparable && given.type->kind == TYPE_STRING && (type->kind == TYPE_UUID || !is_byte_string(type)))
        TRY(parse_string(arena, given.item.bytes, type, &given, error));

    if (type_is_number(type) && type_is_real(given.type)) {
        *placed = place_real(given.item.real, type);
    } else if (type_is_number(type) && type_is_number(given.type)) {
        *placed = type_is_real(type) ? place_digits_among_reals(given, type) : place_exact_number(given, type);
    } else if (type_is_dated(type) && type_is_dated(given.type)) {
        int128 nanoseconds = (int128)given.item.integer * type_nanos_per_tick(given.type);
        *placed = place_fraction(nanoseconds, type_nanos_per_tick(type), type);
    } else if (comparable && (type->kind == given.type->kind || (is_byte_string(type) && is_byte_string(given.type)))) {
        *placed = (placed_literal){LITERAL_EXACT};
        TRY_ALLOC(value_copy(arena, given.type, &given.item, &placed->floor), error);
    } else {
        return fail(error, SERAC_INVALID, "a %s cannot be compared with the %s %s", type_text(type).text,
                    type_kind_name(given.type->kind), value_text(given.type, &given.item).text);
    }
    return SERAC_OK;
}
