/* Literals that start with a word: DATE '...', TIMESTAMP '...', X'...', INTERVAL 1 DAY. */
#include "base/text.h"
#include "sql/functions/time/intervals.h"
#include "sql/functions/time/moment_parse.h"

#define YEAR_MONTH_UNITS (1U << UNIT_YEAR | 1U << UNIT_MONTH)

/* Its type runs from the largest unit that the text names to the smallest. */
static serac_status interval_of_units(sql_builder *in, slice text, const sql_expr **constant, serac_error *error)
{
    calendar_interval parts;
    unsigned units;
    TRY(interval_parse_units(text, &parts, &units, error));
    if ((units & YEAR_MONTH_UNITS) && (units & ~YEAR_MONTH_UNITS))
        return fail(
            error, SERAC_INVALID,
            "an interval cannot mix years or months with smaller units: add two intervals, or use make_interval");
    const data_type *type = sql_type_interval(__builtin_ctz(units), 31 - __builtin_clz(units));
    value item;
    TRY(return_interval(type, parts.months + wall_time_total((wall_time){parts.days, parts.micros}), &item, error));
    return sql_constant(in, type, item, constant, error);
}

static int find_unit(slice word)
{
    if (word.size > 0 && (word.data[word.size - 1] | 0x20) == 's')
        word.size--;
    int unit = UNIT_SECOND;
    while (unit >= 0 && !text_is_word(word, interval_unit_name(unit)))
        unit--;
    return unit;
}

static serac_status interval_of_fields(sql_builder *in, const slice pieces[3], const sql_expr **constant,
                                       serac_error *error)
{
    int first = find_unit(pieces[1]);
    int last = find_unit(pieces[2]);
    if (first < 0 || last <= first || (first <= UNIT_MONTH) != (last <= UNIT_MONTH))
        return fail(error, SERAC_INVALID, "there is no interval from %.*s to %.*s", SLICE_ARGS(pieces[1]),
                    SLICE_ARGS(pieces[2]));
    value item;
    TRY(interval_parse_fields(sql_type_interval(first, last), pieces[0], &item, error));
    return sql_constant(in, sql_type_interval(first, last), item, constant, error);
}

static bool has_letter(slice text)
{
    for (size_t i = 0; i < text.size; i++) {
        if (text_is_word_byte(text.data[i]) && !text_is_digit(text.data[i]))
            return true;
    }
    return false;
}

serac_status sql_interval_literal(sql_builder *in, const slice *pieces, size_t count, bool has_to_unit,
                                  const sql_expr **constant, serac_error *error)
{
    if (has_to_unit)
        return interval_of_fields(in, pieces, constant, error);
    for (size_t i = 0; i + 1 < count; i += 2) {
        if (has_letter(pieces[i]))
            return fail(error, SERAC_INVALID, "the amount before an interval's unit must be a number, not '%.*s'",
                        SLICE_ARGS(utf8_prefix(pieces[i], 80)));
    }
    buffer joined = {0};
    for (size_t i = 0; i < count; i++) {
        buffer_append_byte(&joined, ' ');
        buffer_append(&joined, pieces[i].data, pieces[i].size);
    }
    const char *text;
    TRY_ALLOC(text = buffer_finish(&joined, in->arena), error);
    return interval_of_units(in, slice_from_string(text), constant, error);
}

/* An odd count of digits has a zero put in front. */
static serac_status binary_literal(sql_builder *in, slice digits, const sql_expr **constant, serac_error *error)
{
    buffer bytes = {0};
    size_t odd = digits.size % 2;
    bool valid = (!odd || text_decode_hex(&bytes, slice_of((uint8_t[]){'0', digits.data[0]}, 2))) &&
                 text_decode_hex(&bytes, slice_of(digits.data + odd, digits.size - odd));
    size_t size = bytes.size;
    const char *data;
    TRY_ALLOC(data = buffer_finish(&bytes, in->arena), error);
    if (!valid)
        return fail(error, SERAC_INVALID, "X'%.*s' holds something other than hexadecimal digits",
                    SLICE_ARGS(utf8_prefix(digits, 80)));
    return sql_constant(in, type_of(TYPE_BINARY), VALUE_BYTES(slice_of(data, size)), constant, error);
}

serac_status sql_typed_literal(sql_builder *in, const char *word, slice text, const sql_expr **constant,
                               serac_error *error)
{
    static const struct {
        const char *word;
        type_kind kind;
    } kinds[] = {
        {"date", TYPE_DATE},
        {"time", TYPE_TIME},
        {"timestamp", TYPE_TIMESTAMPTZ},
        {"timestamp_ltz", TYPE_TIMESTAMPTZ},
        {"timestamp_ntz", TYPE_TIMESTAMP},
        {"timestamptz", TYPE_TIMESTAMPTZ},
        {"timestamp_ns", TYPE_TIMESTAMP_NS},
        {"timestamptz_ns", TYPE_TIMESTAMPTZ_NS},
    };
    if (text_equal(word, "x"))
        return binary_literal(in, text, constant, error);
    if (text_equal(word, "interval"))
        return interval_of_units(in, text, constant, error);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!text_equal(word, kinds[i].word))
            continue;
        const data_type *type = type_of(kinds[i].kind);
        if (text_equal(word, "timestamp") && !moment_names_zone(text))
            type = session_timestamp_type(in->environment);
        value item = VALUE_INTEGER(0);
        if (!sql_temporal_special_value(in->environment, in->arena, type, text, &item))
            TRY(moment_parse(in->environment, in->arena, type, text, &item.integer, error));
        return sql_constant(in, type, item, constant, error);
    }
    return fail(
        error, SERAC_INVALID,
        "there are no literals of the type %s: use CAST, or DATE, TIME, TIMESTAMP, TIMESTAMP_NTZ, INTERVAL or X", word);
}
