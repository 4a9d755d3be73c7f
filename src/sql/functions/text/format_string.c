/* format_string, which follows java.util.Formatter: %[position$][flags][width][.precision]conversion. */
#include <math.h>

#include "sql/functions/text/characters.h"
#include "sql/functions/text/digits.h"
#include "sql/functions/text/stored_text.h"

#define WIDEST 1000000

#define FLAG_LETTERS "-#+ 0,(<"
enum {
    LEFT = 1 << 0,
    ALTERNATE = 1 << 1,
    PLUS = 1 << 2,
    SPACE = 1 << 3,
    ZEROS = 1 << 4,
    GROUPS = 1 << 5,
    BRACKETS = 1 << 6,
    PREVIOUS = 1 << 7,
    SIGNS = PLUS | SPACE | BRACKETS,
};

typedef struct specifier {
    slice text;
    int64_t position; /* each is -1 when absent */
    int64_t width;
    int64_t precision;
    unsigned flags;
    char conversion; /* in lower case */
    bool is_upper;
} specifier;

/* ---- Reading. */

static int64_t read_number(slice format, size_t *at)
{
    int64_t number = -1;
    for (; *at < format.size && text_is_digit(format.data[*at]); ++*at)
        number = MIN(MAX(number, 0) * 10 + format.data[*at] - '0', INT32_MAX);
    return number;
}

static bool skip(slice format, size_t *at, char byte)
{
    bool is_there = *at < format.size && format.data[*at] == (uint8_t)byte;
    *at += is_there;
    return is_there;
}

static bool has_both(unsigned flags, unsigned both)
{
    return (flags & both) == both;
}

static bool is_allowed(const specifier *item)
{
    static const struct {
        const char *conversions;
        unsigned flags;
        bool takes_precision;
    } rules[] = {
        {"sbh", LEFT, true},
        {"c%", LEFT},
        {"d", LEFT | SIGNS | ZEROS | GROUPS},
        {"xo", LEFT | ALTERNATE | ZEROS},
        {"ea", LEFT | SIGNS | ZEROS | ALTERNATE, true},
        {"f", LEFT | SIGNS | ZEROS | GROUPS | ALTERNATE, true},
        {"g", LEFT | SIGNS | ZEROS | GROUPS, true},
        {"t", LEFT},
        {"n", 0},
    };
    if (item->position == 0 || has_both(item->flags, PLUS | SPACE) || has_both(item->flags, LEFT | ZEROS) ||
        (item->width < 0 ? item->flags & (LEFT | ZEROS) : item->conversion == 'n') ||
        (item->is_upper && is_one_of((uint8_t)item->conversion, "dofn")))
        return false;
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        if (is_one_of((uint8_t)item->conversion, rules[i].conversions))
            return !(item->flags & ~(rules[i].flags | PREVIOUS)) && (item->precision < 0 || rules[i].takes_precision);
    }
    return false;
}

static serac_status read_specifier(slice format, size_t *at, specifier *item, serac_error *error)
{
    size_t start = (*at)++;
    *item = (specifier){.position = read_number(format, at), .precision = -1};
    if (item->position < 0 || !skip(format, at, '$')) {
        item->position = -1;
        *at = start + 1;
    }
    bool is_valid = true;
    for (; *at < format.size && is_one_of(format.data[*at], FLAG_LETTERS); ++*at) {
        unsigned flag = 1U << (strlen(FLAG_LETTERS) - strlen(strchr(FLAG_LETTERS, format.data[*at])));
        is_valid &= !(item->flags & flag);
        item->flags |= flag;
    }
    item->width = read_number(format, at);
    if (skip(format, at, '.'))
        is_valid &= (item->precision = read_number(format, at)) >= 0;
    uint32_t letter = *at < format.size ? character_read(format, at) : 0;
    item->is_upper = letter >= 'A' && letter <= 'Z';
    item->conversion = (char)(is_ascii_letter(letter) ? letter | 0x20 : letter == '%' ? '%' : 0);
    item->text = text_between(format, start, *at);
    if (!is_valid || !is_allowed(item))
        return fail(error, SERAC_INVALID, "the format specifier %.*s is malformed", SLICE_ARGS(item->text));
    if (MAX(item->width, item->precision) > WIDEST)
        return fail(error, SERAC_LIMIT, "a width or a precision in format_string may be %d at most", WIDEST);
    if (is_one_of((uint8_t)item->conversion, "aht"))
        return fail(error, SERAC_UNSUPPORTED, "the format specifier %.*s is not supported", SLICE_ARGS(item->text));
    return SERAC_OK;
}

/* ---- Writing. */

/* Puts `byte` at `at` until the text from `start` is as wide as the specifier wants. */
static void widen(buffer *out, const specifier *item, size_t start, size_t at, uint8_t byte)
{
    size_t end = out->size;
    int64_t missing = item->width - (int64_t)utf16_length(text_from(buffer_slice(out), start));
    if (missing <= 0 || !buffer_extend(out, (size_t)missing))
        return;
    memmove(out->data + at + missing, out->data + at, end - at);
    memset(out->data + at, byte, (size_t)missing);
}

static void append_scientific(buffer *out, const specifier *item, const number_digits *number, int64_t places)
{
    digits_write(out, number, 0, 1, 0);
    buffer_append(out, ".", places > 0 || (item->flags & ALTERNATE));
    digits_write(out, number, 1, 1 + places, 0);
    buffer_printf(out, "e%+03" PRId64, number->count ? number->point - 1 : 0);
}

static void append_magnitude(buffer *out, const specifier *item, number_digits *number)
{
    int64_t places = item->conversion == 'd' ? 0 : item->precision < 0 ? 6 : item->precision;
    if (item->conversion == 'e' || item->conversion == 'g') {
        places = item->conversion == 'g' ? MAX(places - 1, 0) : places;
        digits_round(number, places + 1, false);
        int64_t exponent = number->count ? number->point - 1 : 0;
        if (item->conversion == 'e' || exponent < -4 || exponent > places) {
            append_scientific(out, item, number, places);
            return;
        }
        places -= exponent;
    }
    digits_round(number, number->point + places, false);
    digits_write(out, number, MIN(number->point - 1, 0), number->point, item->flags & GROUPS ? 3 : 0);
    buffer_append(out, ".", places > 0 || (item->flags & ALTERNATE));
    digits_write(out, number, number->point, number->point + places, 0);
}

static void append_decimal_number(buffer *out, const specifier *item, const data_type *type, const value *argument)
{
    bool is_finite = !type_is_real(type) || isfinite(argument->real);
    if (!is_finite && isnan(argument->real)) {
        buffer_append_string(out, "NaN");
        return;
    }
    number_digits number = {.is_negative = !is_finite && argument->real < 0};
    if (is_finite)
        digits_of_number(type, argument, &number);
    size_t start = out->size;
    if (number.is_negative)
        buffer_append_byte(out, item->flags & BRACKETS ? '(' : '-');
    else
        buffer_append_string(out, item->flags & PLUS ? "+" : item->flags & SPACE ? " " : "");
    size_t after_sign = out->size;
    if (is_finite)
        append_magnitude(out, item, &number);
    else
        buffer_append_string(out, "Infinity");
    buffer_append(out, ")", number.is_negative && (item->flags & BRACKETS));
    if (is_finite && (item->flags & ZEROS))
        widen(out, item, start, after_sign, '0');
}

static void append_bits(buffer *out, const specifier *item, const data_type *type, int64_t number)
{
    int bits = type->refinement == REFINED_TINYINT    ? 8
               : type->refinement == REFINED_SMALLINT ? 16
                                                      : 8 * type_width(type);
    size_t start = out->size;
    buffer_append_string(out, !(item->flags & ALTERNATE) ? "" : item->conversion == 'x' ? "0x" : "0");
    size_t after_prefix = out->size;
    buffer_printf(out, item->conversion == 'x' ? "%" PRIx64 : "%" PRIo64, (uint64_t)number & UINT64_MAX >> (64 - bits));
    if (item->flags & ZEROS)
        widen(out, item, start, after_prefix, '0');
}

/* Spark passes what it stores, so a date is its number of days, and a decimal is no number that Java knows. */
static serac_status append_argument(const sql_row *row, const specifier *item, const data_type *type, value argument,
                                    serac_error *error)
{
    buffer *out = row->text;
    size_t start = out->size;
    type_layout layout = type_kind_layout(type->kind);
    bool is_integer = layout == LAYOUT_INT32 || layout == LAYOUT_INT64;
    if (item->conversion == 'b') {
        buffer_append_string(out,
                             argument.is_null || (type->kind == TYPE_BOOLEAN && !argument.integer) ? "false" : "true");
    } else if (item->conversion == 's' || argument.is_null) {
        TRY(append_stored_text(out, row->environment, type, &argument, error));
    } else if (item->conversion == 'c' && layout == LAYOUT_INT32 && argument.integer >= 0 &&
               argument.integer <= 0x10ffff) {
        utf8_append(out, argument.integer >> 11 == 0xd800 >> 11 ? '?' : (uint32_t)argument.integer);
    } else if (is_one_of((uint8_t)item->conversion, "xo") && is_integer) {
        append_bits(out, item, type, argument.integer * (type->kind == TYPE_TIME ? 1000 : 1));
    } else if (item->conversion == 'd'
                   ? is_integer
                   : type_is_real(type) && item->conversion != 'c' && !is_one_of((uint8_t)item->conversion, "xo")) {
        if (type->kind == TYPE_TIME)
            argument.integer *= 1000;
        append_decimal_number(out, item, type, &argument);
    } else {
        return fail(error, SERAC_INVALID, "the format specifier %.*s does not take this %s", SLICE_ARGS(item->text),
                    sql_type_text(type).text);
    }
    if (item->precision >= 0 && (is_one_of((uint8_t)item->conversion, "bs") || argument.is_null))
        out->size = start + utf16_prefix(text_from(buffer_slice(out), start), (size_t)item->precision).size;
    return SERAC_OK;
}

static serac_status make_upper(const sql_row *row, size_t start, serac_error *error)
{
    slice text;
    TRY(sql_take_text(row, start, &text, error));
    append_upper_case(row->text, text);
    return SERAC_OK;
}

static serac_status format_string(const sql_row *row, const value *args, value *result, serac_error *error)
{
    if (args[0].is_null)
        return SERAC_OK;
    slice format = args[0].bytes;
    size_t in_turn = 0;
    size_t position = 0;
    for (size_t at = 0; at < format.size;) {
        if (format.data[at] != '%') {
            buffer_append_byte(row->text, format.data[at++]);
            continue;
        }
        specifier item;
        size_t start = row->text->size;
        TRY(read_specifier(format, &at, &item, error));
        if (item.conversion == '%' || item.conversion == 'n') {
            buffer_append_byte(row->text, item.conversion == '%' ? '%' : '\n');
        } else {
            if (!(item.flags & PREVIOUS))
                position = item.position > 0 ? (size_t)item.position : ++in_turn;
            if (position == 0 || position >= row->call->count)
                return fail(error, SERAC_INVALID, "the format specifier %.*s has no argument", SLICE_ARGS(item.text));
            TRY(append_argument(row, &item, row->call->args[position]->type, args[position], error));
        }
        if (item.is_upper)
            TRY(make_upper(row, start, error));
        widen(row->text, &item, start, item.flags & LEFT ? row->text->size : start, ' ');
    }
    return sql_return_text(row, result);
}

const sql_function sql_format_string_functions[] = {
    {"format_string printf", "string, any... -> string", .kernel = format_string, .flags = SQL_SEES_NULLS},
    {0},
};
