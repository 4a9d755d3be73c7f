#include "sql/load/cell.h"

#include <stdio.h>
#include <strings.h>

#include "arrow/cast.h"
#include "arrow/value_text.h"
#include "base/calendar.h"
#include "base/cursor.h"
#include "base/text.h"
#include "sql/literal.h"

#define NO_BREAK_SPACE "\xC2\xA0"
#define NARROW_SPACE "\xE2\x80\xAF"
#define MINUS_SIGN "\xE2\x88\x92"

/* A cell as value_parse() reads it. Longer text is no number and no date. */
typedef struct plain_text {
    char text[96];
    size_t size;
} plain_text;

#define MAX_CELL_BYTES 64

static bool accept(cursor *in, const char *text)
{
    slice wanted = slice_from_string(text);
    return slice_starts_with(slice_of(in->at, cursor_remaining(in)), wanted) && cursor_skip(in, wanted.size);
}

static slice take_digits(cursor *in)
{
    const uint8_t *start = in->at;
    while (in->at < in->end && *in->at >= '0' && *in->at <= '9')
        in->at++;
    return slice_of(start, (size_t)(in->at - start));
}

static void put(plain_text *out, slice text)
{
    memcpy(out->text + out->size, text.data, text.size);
    out->size += text.size;
}

static slice plain_slice(const plain_text *plain)
{
    return slice_of(plain->text, plain->size);
}

static bool is_one_of(slice text, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (text_is_word(text, words[i]))
            return true;
    }
    return false;
}

slice cell_trim(slice text)
{
    while (text.size > 0 && (text.data[0] == ' ' || text.data[0] == '\t'))
        text = slice_of(text.data + 1, text.size - 1);
    while (text.size > 0 && (text.data[text.size - 1] == ' ' || text.data[text.size - 1] == '\t'))
        text.size--;
    return text;
}

bool cell_is_missing(slice text)
{
    static const char *const markers[] = {"null", "na", "n/a", "#n/a", "none", "\\N"};
    return text.size == 0 ||
           (text.size <= 4 && text.data[text.size - 1] > '9' && is_one_of(text, markers, COUNT_OF(markers)));
}

/* ---- Numbers. */

typedef struct number {
    plain_text plain;
    size_t whole_size; /* of the sign and the digits before any fraction */
    bool is_code;
} number;

static bool read_groups(cursor *in, bool decimal_comma, slice first, plain_text *out)
{
    while (in->at < in->end &&
           (accept(in, decimal_comma ? "." : ",") || accept(in, NO_BREAK_SPACE) || accept(in, NARROW_SPACE))) {
        slice group = take_digits(in);
        if (group.size != 3 || first.size == 0 || first.size > 3 || first.data[0] == '0')
            return false;
        put(out, group);
    }
    return true;
}

/* Reads -1234.5, 1,234.5, 1.2e3, and the (12.5) and 12.5- of accountants. */
static bool read_number(slice text, bool decimal_comma, number *out)
{
    cursor in = cursor_of(text);
    bool in_brackets = text.size > 2 && in.end[-1] == ')' && accept(&in, "(");
    bool minus_last = !in_brackets && text.size > 1 && in.end[-1] == '-';
    in.end -= in_brackets || minus_last;
    out->plain.size = 0;
    if (in_brackets || minus_last || accept(&in, "-") || accept(&in, MINUS_SIGN))
        put(&out->plain, slice_from_string("-"));
    bool has_plus = out->plain.size == 0 && accept(&in, "+");

    slice whole = take_digits(&in);
    put(&out->plain, whole.size ? whole : slice_from_string("0"));
    if (!read_groups(&in, decimal_comma, whole, &out->plain))
        return false;
    out->whole_size = out->plain.size;
    slice fraction = {0};
    if (accept(&in, decimal_comma ? "," : ".") && (fraction = take_digits(&in)).size > 0) {
        put(&out->plain, slice_from_string("."));
        put(&out->plain, fraction);
    }
    const uint8_t *exponent = in.at;
    if (accept(&in, "e") || accept(&in, "E")) {
        if (!accept(&in, "-"))
            accept(&in, "+");
        if (take_digits(&in).size == 0)
            return false;
        put(&out->plain, slice_of(exponent, (size_t)(in.at - exponent)));
    }
    out->is_code = (whole.size > 1 && whole.data[0] == '0') || (has_plus && out->whole_size == out->plain.size);
    return in.at == in.end && whole.size + fraction.size > 0;
}

static bool is_special_real(slice text)
{
    static const char *const names[] = {"nan", "inf", "-inf", "infinity", "-infinity"};
    return text.data[text.size - 1] > '9' && is_one_of(text, names, COUNT_OF(names));
}

static unsigned number_readings(slice text)
{
    if (is_special_real(text))
        return READS_POINT | READS_COMMA | READS_ALIKE | READS_WITHOUT_LOSS;
    unsigned readings = 0;
    bool is_code = false;
    number read[2];
    for (size_t comma = 0; comma < 2; comma++) {
        number *each = &read[comma];
        int64_t whole;
        if (!read_number(text, comma, each))
            continue;
        bool looks_whole = each->whole_size == each->plain.size;
        bool is_long = looks_whole && text_to_integer(plain_slice(&each->plain), &whole);
        is_code |= each->is_code || (looks_whole && !is_long);
        readings |=
            (comma ? READS_COMMA : READS_POINT) | (is_long ? (comma ? READS_COMMA_WHOLE : READS_POINT_WHOLE) : 0);
    }
    if (!readings)
        return 0;
    bool differ = (readings & READS_POINT) && (readings & READS_COMMA) &&
                  !slice_equal(plain_slice(&read[0].plain), plain_slice(&read[1].plain));
    return readings | (differ ? 0 : READS_ALIKE) | (is_code ? 0 : READS_WITHOUT_LOSS);
}

/* ---- Dates and timestamps. */

static int32_t to_number(slice digits)
{
    int32_t number = 0;
    for (size_t i = 0; i < MIN(digits.size, 8); i++)
        number = number * 10 + (digits.data[i] - '0');
    return number;
}

/* A part of a date: its digits, or a month's English name. */
typedef struct date_part {
    int32_t number;
    size_t digits;
} date_part;

static bool read_date_part(cursor *in, date_part *part)
{
    static const char *const months[] = {"january", "february", "march",     "april",   "may",      "june",
                                         "july",    "august",   "september", "october", "november", "december"};
    slice digits = take_digits(in);
    *part = (date_part){to_number(digits), digits.size};
    if (digits.size > 0)
        return digits.size <= 2 || digits.size == 4;
    size_t length = 0;
    while (length < cursor_remaining(in) && (in->at[length] | ' ') >= 'a' && (in->at[length] | ' ') <= 'z')
        length++;
    for (size_t i = 0; length >= 3 && i < COUNT_OF(months); i++) {
        if (strncasecmp((const char *)in->at, months[i], length) == 0) {
            part->number = (int32_t)i + 1;
            return cursor_skip(in, length);
        }
    }
    return false;
}

static bool read_date(cursor *in, bool month_first, civil_date *date)
{
    date_part parts[3];
    bool dotted = false;
    for (size_t i = 0; i < 3; i++) {
        if (i > 0 && !accept(in, "-") && !accept(in, "/") && !accept(in, ", ") && !accept(in, " ")) {
            if (!accept(in, "."))
                return false;
            dotted = true;
        }
        if (!read_date_part(in, &parts[i]))
            return false;
    }
    if (parts[0].digits == 4 && parts[2].digits > 0) {
        *date = (civil_date){parts[0].number, parts[1].number, parts[2].number};
    } else {
        /* Where dots part a date, the day comes first. */
        size_t month = parts[0].digits == 0 || (parts[1].digits > 0 && month_first && !dotted) ? 0 : 1;
        *date = (civil_date){parts[2].number, parts[month].number, parts[1 - month].number};
        if (parts[2].digits != 4 || parts[1 - month].digits == 0)
            return false;
    }
    return date->month >= 1 && date->month <= 12 && date->day >= 1 && date->day <= 31 &&
           calendar_date(calendar_days(*date)).day == date->day;
}

/* Appends "T13:05" and whatever follows the minutes, but for AM or PM. */
static bool read_time(cursor *in, plain_text *out)
{
    if (!accept(in, "T") && !accept(in, ", ") && !accept(in, " "))
        return false;
    slice hours = take_digits(in);
    int32_t hour = to_number(hours);
    if (hours.size == 0 || hours.size > 2 || cursor_remaining(in) < 3 || in->at[0] != ':')
        return false;
    slice rest = slice_of(in->at, cursor_remaining(in));
    slice half = slice_of(in->end - 2, 2);
    bool is_utc = rest.size > 4 && text_is_word(slice_of(in->end - 4, 4), " UTC");
    if (text_is_word(half, "AM") || text_is_word(half, "PM")) {
        if (hour < 1 || hour > 12)
            return false;
        hour = hour % 12 + (text_is_word(half, "PM") ? 12 : 0);
        rest = cell_trim(slice_of(rest.data, rest.size - 2));
    }
    out->size += (size_t)snprintf(out->text + out->size, 8, "T%02d", hour % 100);
    put(out, slice_of(rest.data, rest.size - (is_utc ? 4 : 0)));
    put(out, slice_of("Z", is_utc));
    return true;
}

static bool read_moment(slice text, bool month_first, plain_text *out)
{
    cursor in = cursor_of(text);
    civil_date date;
    if (!read_date(&in, month_first, &date))
        return false;
    const int32_t digits[] = {
        date.year / 1000, date.year / 100, date.year / 10, date.year, -1, date.month / 10, date.month, -1,
        date.day / 10,    date.day};
    for (out->size = 0; out->size < COUNT_OF(digits); out->size++)
        out->text[out->size] = (char)(digits[out->size] < 0 ? '-' : '0' + digits[out->size] % 10);
    return in.at == in.end || read_time(&in, out);
}

static unsigned moment_readings(slice text)
{
    plain_text read[2];
    bool day_first = read_moment(text, false, &read[0]);
    bool month_first = read_moment(text, true, &read[1]);
    if (!day_first && !month_first)
        return 0;
    slice plain = plain_slice(&read[!day_first]);
    unsigned readings = (day_first ? READS_DAY_FIRST : 0) | (month_first ? READS_MONTH_FIRST : 0) | READS_WITHOUT_LOSS;
    if (!day_first || !month_first || slice_equal(plain, plain_slice(&read[1])))
        readings |= READS_ALIKE;
    if (plain.size == sizeof "2024-06-15" - 1)
        return readings | READS_WITHOUT_TIME | READS_WITHOUT_ZONE | READS_IN_MICROS;
    value item;
    if (value_parse(NULL, type_of(TYPE_TIMESTAMPTZ), plain, &item, NULL) == SERAC_OK)
        readings |= READS_IN_MICROS;
    else if (value_parse(NULL, type_of(TYPE_TIMESTAMPTZ_NS), plain, &item, NULL) != SERAC_OK)
        return 0;
    return readings | (sql_text_has_offset(plain) ? 0 : READS_WITHOUT_ZONE);
}

unsigned cell_readings(slice text)
{
    if (text.size == 0 || text.size > MAX_CELL_BYTES)
        return 0;
    if (text_is_word(text, "true") || text_is_word(text, "false"))
        return READS_BOOLEAN | READS_ALIKE | READS_WITHOUT_LOSS;
    unsigned readings = number_readings(text);
    return readings ? readings : moment_readings(text);
}

static serac_status parse_boolean(slice text, value *item, serac_error *error)
{
    static const char *const yes[] = {"true", "t", "yes", "y", "1"};
    static const char *const no[] = {"false", "f", "no", "n", "0"};
    *item = VALUE_INTEGER(is_one_of(text, yes, COUNT_OF(yes)));
    if (item->integer || is_one_of(text, no, COUNT_OF(no)))
        return SERAC_OK;
    return fail(error, SERAC_INVALID, "'%.*s' is not a boolean", SLICE_ARGS(utf8_prefix(text, 60)));
}

static serac_status parse_number(arena *arena, const data_type *type, slice plain, value *item, serac_error *error)
{
    if (value_parse(arena, type, plain, item, NULL) == SERAC_OK)
        return SERAC_OK;
    /* 12.0 is a whole number too. */
    const data_type whole = {TYPE_DECIMAL, DECIMAL_MAX_PRECISION};
    if (type->kind <= TYPE_LONG && value_parse(arena, &whole, plain, item, NULL) == SERAC_OK)
        return value_cast(arena, &whole, type, *item, item, error);
    return value_parse(arena, type, plain, item, error);
}

serac_status cell_parse(arena *arena, const data_type *type, cell_style style, slice text, value *item,
                        serac_error *error)
{
    number read;
    bool is_short = text.size <= MAX_CELL_BYTES;
    if (type->kind == TYPE_BOOLEAN)
        return parse_boolean(text, item, error);
    if (type_is_number(type) && is_short) {
        if (read_number(text, style.decimal_comma, &read))
            return parse_number(arena, type, plain_slice(&read.plain), item, error);
        if (style.decimal_comma && memchr(text.data, '.', text.size))
            return fail(error, SERAC_INVALID, "'%.*s' is not a number with a decimal comma", SLICE_ARGS(text));
    }
    if (type_is_dated(type) && is_short && read_moment(text, style.month_first, &read.plain))
        return value_parse(arena, type, plain_slice(&read.plain), item, error);
    return value_parse(arena, type, text, item, error);
}
