/* to_number and to_char, whose format is [MI | S] [$] [0 | 9 | G | ,]... [. | D] [0 | 9]... [$] [PR | MI | S]. */
#include "sql/functions/text/characters.h"

#define SIGN 'S'
#define MINUS 'M'    /* MI */
#define BRACKETS 'P' /* PR */

typedef struct number_template {
    slice text;
    char leading_sign;
    char trailing_sign;
    bool has_dollar;
    bool has_point;
    slice whole; /* runs of 0 and 9, with separators between. A run that starts with 0 needs all of its digits */
    int32_t precision;
    int32_t scale;
} number_template;

static bool skip(slice *rest, const char *word)
{
    slice start = text_between(*rest, 0, MIN(strlen(word), rest->size));
    bool is_there = text_is_word(start, word);
    *rest = text_from(*rest, is_there ? start.size : 0);
    return is_there;
}

static int32_t skip_digits(slice *rest)
{
    int32_t count = 0;
    while (skip(rest, "0") || skip(rest, "9"))
        count++;
    return count;
}

static serac_status read_template(slice text, number_template *format, serac_error *error)
{
    slice rest = text;
    *format = (number_template){text};
    format->leading_sign = skip(&rest, "S") ? SIGN : skip(&rest, "MI") ? MINUS : '\0';
    format->has_dollar = skip(&rest, "$");
    format->whole = rest;
    int32_t run = skip_digits(&rest);
    format->precision = run;
    while (run && (skip(&rest, ",") || skip(&rest, "G")))
        format->precision += run = skip_digits(&rest);
    bool ends_in_separator = format->precision && !run;
    format->whole.size -= rest.size;
    format->has_point = skip(&rest, ".") || skip(&rest, "D");
    format->precision += format->scale = format->has_point ? skip_digits(&rest) : 0;
    format->trailing_sign = skip(&rest, "S") ? SIGN : skip(&rest, "MI") ? MINUS : skip(&rest, "PR") ? BRACKETS : '\0';
    if (rest.size || ends_in_separator || format->precision == 0 ||
        (format->leading_sign && format->leading_sign == format->trailing_sign))
        return fail(error, SERAC_INVALID,
                    "the number format '%.*s' is not of the form [S|MI] [$] 9,999 [.99] [S|MI|PR], in which 0 may "
                    "stand for 9, G for the comma and D for the point",
                    SLICE_ARGS(text));
    return SERAC_OK;
}

static serac_status resolve_template(sql_builder *in, sql_expr *call, serac_error *error)
{
    const value *text = sql_known_argument(call, 1);
    number_template *format = arena_new(in->arena, number_template, 1);
    TRY_ALLOC(call->state = format, error);
    format->precision = 10;
    return text ? read_template(text->bytes, format, error) : SERAC_OK;
}

/* ---- Reading numbers. */

/* Takes digits, commas and white space. */
static slice take_digit_groups(slice *rest)
{
    size_t end = 0;
    for (size_t at = 0; at < rest->size; end = at) {
        uint32_t character = character_read(*rest, &at);
        if (character != ',' && character_digit(character) < 0 && !character_is_whitespace(character))
            break;
    }
    slice groups = text_between(*rest, 0, end);
    *rest = text_from(*rest, end);
    return groups;
}

/* Removes the last group, with the separator before it. After the first group there is no data. */
static slice take_last_group(slice *groups)
{
    size_t start = groups->size;
    while (start > 0 && !is_one_of(groups->data[start - 1], ",Gg"))
        start--;
    slice last = text_from(*groups, start);
    *groups = start ? text_between(*groups, 0, start - 1) : (slice){0};
    return last;
}

/* Gives the number of digits, and appends them to `*number` unless that is NULL. */
static size_t count_digits(slice text, int128 *number)
{
    size_t count = 0;
    for (size_t at = 0; at < text.size;) {
        int digit = character_digit(character_read(text, &at));
        count += digit >= 0;
        if (number && digit >= 0)
            *number = *number * 10 + digit;
    }
    return count;
}

static bool groups_match(slice groups, slice runs)
{
    while (runs.data) {
        slice run = take_last_group(&runs);
        size_t count = count_digits(take_last_group(&groups), NULL);
        if (count > run.size || (count < run.size && run.data[0] == '0'))
            return false;
    }
    return !groups.data;
}

static bool skip_minus(slice *rest, char sign)
{
    if (sign == SIGN && skip(rest, "+"))
        return false;
    return (sign == SIGN || sign == MINUS) && skip(rest, "-");
}

static bool read_number(const number_template *format, slice rest, int128 *number)
{
    bool is_bracketed = format->trailing_sign == BRACKETS && skip(&rest, "<");
    bool is_negative = is_bracketed ^ skip_minus(&rest, format->leading_sign);
    if (format->has_dollar && !skip(&rest, "$"))
        return false;
    slice whole = format->whole.size ? take_digit_groups(&rest) : (slice){0};
    if (format->whole.size && !groups_match(whole, format->whole))
        return false;
    bool has_point = format->has_point && skip(&rest, ".");
    slice fraction = format->scale ? take_digit_groups(&rest) : (slice){0};
    size_t places = count_digits(fraction, NULL);
    is_negative ^= skip_minus(&rest, format->trailing_sign);
    if ((is_bracketed && !skip(&rest, ">")) || rest.size || places > (size_t)format->scale || (places && !has_point) ||
        text_find(fraction, slice_from_string(","), 0) != NOT_FOUND)
        return false;
    *number = 0;
    size_t digits = count_digits(whole, number);
    digits += count_digits(fraction, number);
    *number *= (is_negative ? -1 : 1) * decimal_power_of_ten(format->scale - (int32_t)places);
    return digits > 0;
}

static serac_status to_number(const sql_row *row, const value *args, value *result, serac_error *error)
{
    const number_template *format = row->call->state;
    int128 number;
    if (!read_number(format, args[0].bytes, &number))
        return fail(error, SERAC_INVALID, "'%.*s' does not match the number format '%.*s'",
                    SLICE_ARGS(utf8_prefix(args[0].bytes, 100)), SLICE_ARGS(format->text));
    *result = VALUE_DECIMAL(number);
    return SERAC_OK;
}

static serac_status resolve_to_number(sql_builder *in, sql_expr *call, serac_error *error)
{
    TRY(resolve_template(in, call, error));
    const number_template *format = call->state;
    if (format->precision > DECIMAL_MAX_PRECISION)
        return fail(error, SERAC_INVALID, "the number format has more than %d digits", DECIMAL_MAX_PRECISION);
    TRY_ALLOC(call->type = type_decimal(in->arena, format->precision, format->scale), error);
    return SERAC_OK;
}

/* ---- Writing numbers. Signs and brackets keep close to the digits, with the padding outside them. */

/* Inserts `byte` before as many of `passed` as end the text. */
static void append_before(buffer *out, char byte, const char *passed)
{
    buffer_append_byte(out, (uint8_t)byte);
    for (size_t i = out->size - 1; !out->failed && i > 0 && is_one_of(out->data[i - 1], passed); i--) {
        out->data[i] = out->data[i - 1];
        out->data[i - 1] = (uint8_t)byte;
    }
}

static uint8_t *last_byte(buffer *out, uint8_t *otherwise)
{
    return out->size ? &out->data[out->size - 1] : otherwise;
}

static void blank_lone_point(buffer *out)
{
    size_t point = text_find(buffer_slice(out), slice_from_string("."), 0);
    if (point != NOT_FOUND && (point + 1 == out->size || out->data[point + 1] == ' '))
        out->data[point] = ' ';
}

static void append_sign(buffer *out, char sign, bool is_negative)
{
    blank_lone_point(out);
    if (sign == SIGN || (sign && is_negative))
        append_before(out, sign == BRACKETS ? '>' : is_negative ? '-' : '+', " ");
    else if (sign)
        append_repeated(out, ' ', sign == BRACKETS ? 2 : 1);
}

/* The digit that counts ten to the power of `place`, or a space before the first. */
static char digit_at(uint128 magnitude, int32_t scale, int32_t place)
{
    int32_t exponent = scale + place;
    uint128 upper =
        exponent < 0 || exponent > DECIMAL_MAX_PRECISION ? 0 : magnitude / (uint128)decimal_power_of_ten(exponent);
    return (char)(upper == 0 && place >= 0 ? ' ' : '0' + (int)(upper % 10));
}

static serac_status number_to_text(const sql_row *row, const value *args, value *result, serac_error *error)
{
    (void)error;
    const number_template *format = row->call->state;
    buffer *out = row->text;
    bool is_negative = args[0].decimal < 0;
    uint128 magnitude = is_negative ? -(uint128)args[0].decimal : (uint128)args[0].decimal;
    int32_t scale = row->call->args[0]->type->scale;
    int32_t place = format->precision - format->scale;
    bool overflows = digit_at(magnitude, scale, place) != ' ' ||
                     (scale > format->scale && magnitude % (uint128)decimal_power_of_ten(scale - format->scale));

    buffer_append(out, "<", is_negative && format->trailing_sign == BRACKETS);
    append_sign(out, format->leading_sign, is_negative);
    buffer_append(out, "$", format->has_dollar);
    bool pads_with_zeros = false;
    for (size_t i = 0; i < format->whole.size; i++) {
        uint8_t letter = format->whole.data[i];
        if (i == 0 || !text_is_digit(format->whole.data[i - 1]))
            pads_with_zeros = letter == '0';
        char shown = text_is_digit(*last_byte(out, &(uint8_t){0})) ? ',' : ' ';
        if (text_is_digit(letter))
            shown = overflows ? '#' : digit_at(magnitude, scale, --place);
        if (shown == ' ' && text_is_digit(letter) && pads_with_zeros)
            shown = '0';
        append_before(out, shown, shown == ' ' ? "+-<" : "");
    }
    if (format->has_point && *last_byte(out, &(uint8_t){0}) == ' ')
        out->data[out->size - 1] = '0';
    buffer_append(out, ".", format->has_point);
    for (int32_t i = 1; i <= format->scale; i++)
        buffer_append_byte(out, (uint8_t)(overflows ? '#' : digit_at(magnitude, scale, -i)));
    append_sign(out, format->trailing_sign, is_negative);
    return sql_return_text(row, result);
}

static serac_status become_call(sql_builder *in, sql_expr *call, const char *name, size_t count, serac_error *error)
{
    const sql_expr *other;
    TRY(sql_call(in, name, call->args, count, &other, error));
    /* Spark names the column after the function that does the work, except for to_varchar of a binary. */
    call->spelling = other->spelling;
    if (text_equal(in->called, "to_varchar") && !type_is_dated(call->args[0]->type))
        call->spelling.pattern = count == 1 ? "to_varchar($1)" : "to_varchar($*)";
    return sql_become(call, other);
}

static serac_status resolve_to_char(sql_builder *in, sql_expr *call, serac_error *error)
{
    const data_type *type = sql_type_in_spark(call->args[0]->type);
    if (type_is_dated(type))
        return become_call(in, call, "date_format", 2, error);
    if (type->kind != TYPE_BINARY) {
        TRY(sql_match_signature(in, "decimal, const string -> string", NULL, call, error));
        return resolve_template(in, call, error);
    }
    TRY(sql_match_signature(in, "binary, const string", NULL, call, error));
    const value *format = sql_known_argument(call, 1);
    slice name = format ? text_trimmed(format->bytes) : slice_from_string("");
    if (text_is_word(name, "utf-8"))
        return become_call(in, call, "decode", 2, error);
    if (text_is_word(name, "hex") || text_is_word(name, "base64"))
        return become_call(in, call, text_is_word(name, "hex") ? "hex" : "base64", 1, error);
    return fail(error, SERAC_INVALID, "the format of a binary in %s is 'base64', 'hex' or 'utf-8'", in->called);
}

const sql_function sql_number_template_functions[] = {
    {"to_number", "string, const string", .kernel = to_number, .resolve = resolve_to_number},
    {"try_to_number", "string, const string", .kernel = to_number, .resolve = resolve_to_number, .flags = SQL_TRIES},
    {"to_char to_varchar", "any, any", .kernel = number_to_text, .resolve = resolve_to_char, .spelling = "to_char($*)"},
    {0},
};
