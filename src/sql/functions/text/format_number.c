/* format_number, which takes a number of decimal places or a pattern of Java's DecimalFormat. */
#include <math.h>
#include <stdio.h>

#include "sql/functions/text/characters.h"
#include "sql/functions/text/compiled.h"
#include "sql/functions/text/digits.h"

#define PER_MILLE 0x2030
#define CURRENCY_SIGN 0xa4
#define MOST_PLACES_OF_DOUBLE 340

typedef struct decimal_format {
    const char *prefixes[2]; /* of a positive number and a negative one */
    const char *suffixes[2];
    int64_t least_whole;
    int64_t least_places;
    int64_t most_places;
    int64_t group;
    int shift; /* the power of ten for a percentage or per mille */
    bool always_has_point;
} decimal_format;

static const decimal_format grouped = {{"", "-"}, {"", ""}, .least_whole = 1, .group = 3};

/* ---- Patterns. */

static bool next_is(slice text, size_t at, const char *bytes)
{
    return at < text.size && is_one_of(text.data[at], bytes);
}

static serac_status read_affix(arena *arena, slice text, size_t *at, int *shift, const char **affix, serac_error *error)
{
    buffer out = {0};
    bool is_quoted = false;
    bool is_valid = true;
    while (*at < text.size && (is_quoted || !next_is(text, *at, "#0,.;"))) {
        uint32_t character = character_read(text, at);
        if (character == '\'' && !next_is(text, *at, "'")) {
            is_quoted = !is_quoted;
            continue;
        }
        *at += character == '\'';
        if (!is_quoted && (character == '%' || character == PER_MILLE)) {
            is_valid &= *shift == 0;
            *shift = character == '%' ? 2 : 3;
        }
        if (is_quoted || character != CURRENCY_SIGN) {
            utf8_append(&out, character);
            continue;
        }
        bool is_code = slice_starts_with(text_from(text, *at), slice_from_string("¤"));
        *at += is_code ? strlen("¤") : 0;
        buffer_append_string(&out, is_code ? "USD" : "$");
    }
    TRY_ALLOC(*affix = buffer_finish(&out, arena), error);
    return is_valid && !is_quoted ? SERAC_OK
                                  : fail(error, SERAC_INVALID, "it has an open quote or a second percent sign");
}

/* Reads #...0...[.0...#...], with commas before the point. */
static serac_status read_digits(slice text, size_t *at, decimal_format *format, serac_error *error)
{
    int64_t whole = 0;
    int64_t since_comma = -1;
    bool is_valid = true;
    for (; next_is(text, *at, "#0,"); ++*at) {
        uint8_t letter = text.data[*at];
        is_valid &= letter != '#' || format->least_whole == 0;
        whole += letter != ',';
        format->least_whole += letter == '0';
        since_comma = letter == ',' ? 0 : since_comma + (since_comma >= 0);
    }
    format->group = since_comma;
    bool has_point = next_is(text, *at, ".");
    for (*at += has_point; next_is(text, *at, "0"); ++*at)
        format->least_places++;
    for (format->most_places = format->least_places; next_is(text, *at, "#"); ++*at)
        format->most_places++;
    if (!is_valid || since_comma == 0 || next_is(text, *at, "0,."))
        return fail(error, SERAC_INVALID, "its digits, commas and point are out of order");
    if (next_is(text, *at, "E"))
        return fail(error, SERAC_UNSUPPORTED, "an exponent is not supported");
    /* Java makes the digit beside the point a required one when no other is. */
    if (has_point && format->least_whole + format->least_places == 0)
        *(whole ? &format->least_whole : &format->least_places) = whole || format->most_places;
    format->always_has_point = has_point && (whole == 0 || format->most_places == 0);
    return SERAC_OK;
}

static serac_status read_pattern(arena *arena, slice text, decimal_format *format, serac_error *error)
{
    size_t at = 0;
    TRY(read_affix(arena, text, &at, &format->shift, &format->prefixes[0], error));
    TRY(read_digits(text, &at, format, error));
    TRY(read_affix(arena, text, &at, &format->shift, &format->suffixes[0], error));
    bool has_negative = next_is(text, at, ";") && ++at < text.size;
    if (has_negative) {
        int shift = 0;
        TRY(read_affix(arena, text, &at, &shift, &format->prefixes[1], error));
        while (next_is(text, at, "#0,."))
            at++;
        TRY(read_affix(arena, text, &at, &shift, &format->suffixes[1], error));
    }
    if (!has_negative || (text_equal(format->prefixes[0], format->prefixes[1]) &&
                          text_equal(format->suffixes[0], format->suffixes[1]))) {
        TRY_ALLOC(format->prefixes[1] = arena_printf(arena, "-%s", format->prefixes[0]), error);
        format->suffixes[1] = format->suffixes[0];
    }
    return at == text.size ? SERAC_OK : fail(error, SERAC_UNSUPPORTED, "text among its digits is not supported");
}

static serac_status compile_pattern(arena *arena, slice text, void **compiled, serac_error *error)
{
    TRY_ALLOC(*compiled = arena_new(arena, decimal_format, 1), error);
    return error_prefix(error, read_pattern(arena, text, *compiled, error), "the number pattern '%.*s'",
                        SLICE_ARGS(text));
}

/* ---- Numbers. */

/* Digits that end in a 5 just past those kept may stand for a double that lies to one side of that tie. */
static void take_exact_digits(double real, number_digits *number)
{
    char text[128];
    snprintf(text, sizeof text, "%.80e", fabs(real));
    number->count = 0;
    for (const char *at = text; *at != 'e'; at++) {
        if (text_is_digit(*at))
            number->digits[number->count++] = *at;
    }
    while (number->digits[number->count - 1] == '0')
        number->count--;
}

static void append_digits(buffer *out, const decimal_format *format, const data_type *type, const value *item)
{
    number_digits number;
    digits_of_number(type, item, &number);
    number.point += number.count && !type_is_real(type) ? format->shift : 0;
    int64_t limit = type->kind == TYPE_DECIMAL ? INT32_MAX : MOST_PLACES_OF_DOUBLE;
    int64_t kept = number.point + MIN(format->most_places, limit);
    if (type_is_real(type) && kept >= 0 && kept + 1 == (int64_t)number.count && number.digits[kept] == '5')
        take_exact_digits(item->real, &number);
    digits_round(&number, kept, true);

    int64_t whole = MAX(number.point, format->least_whole);
    int64_t places = MAX((int64_t)number.count - number.point, MIN(format->least_places, limit));
    digits_write(out, &number, number.point - (whole || places ? whole : 1), number.point, format->group);
    buffer_append(out, ".", places > 0 || format->always_has_point);
    digits_write(out, &number, number.point, number.point + places, 0);
}

static serac_status format_number(const sql_row *row, const value *args, value *result, serac_error *error)
{
    static const sql_compiler compiler = {compile_pattern};
    decimal_format format = grouped;
    if (row->call->args[1]->type->kind == TYPE_INT) {
        if (args[1].integer < 0)
            return SERAC_OK;
        format.least_places = format.most_places = args[1].integer;
    } else if (args[1].bytes.size) {
        void *compiled;
        TRY(sql_compile_argument(row, 1, args[1].bytes, &compiler, &compiled, error));
        format = *(decimal_format *)compiled;
    }
    const data_type *type = row->call->args[0]->type;
    value item = args[0];
    if (type_is_real(type) && isnan(item.real)) {
        *result = value_from_string("NaN");
        return SERAC_OK;
    }
    if (type_is_real(type))
        item.real *= (double)decimal_power_of_ten(format.shift);
    bool is_negative = type_is_real(type)           ? signbit(item.real)
                       : type->kind == TYPE_DECIMAL ? item.decimal < 0
                                                    : item.integer < 0;
    buffer_append_string(row->text, format.prefixes[is_negative]);
    if (type_is_real(type) && isinf(item.real))
        buffer_append_string(row->text, "∞");
    else
        append_digits(row->text, &format, type, &item);
    buffer_append_string(row->text, format.suffixes[is_negative]);
    return sql_return_text(row, result);
}

/* Spark applies no casts here. */
static serac_status resolve_format_number(sql_builder *in, sql_expr *call, serac_error *error)
{
    const data_type *number = call->args[0]->type;
    if (!sql_type_is_numeric(number) && number->kind != TYPE_UNKNOWN)
        return fail(error, SERAC_INVALID, "argument 1 of format_number() must be a number, not %s",
                    sql_type_text(number).text);
    if (!sql_type_same(call->args[1]->type, type_of(TYPE_INT)))
        TRY(sql_require_string(in, call, 1, error));
    return sql_keeps_compiled(in, call, error);
}

const sql_function sql_format_number_functions[] = {
    {"format_number", "any, any -> string", .kernel = format_number, .resolve = resolve_format_number},
    {0},
};
