#include "sql/functions/time/intervals.h"

#include "sql/functions/time/scanner.h"

static const struct {
    const char *name;
    int64_t size;
    char separator; /* that stands before it when it is not the first */
    int64_t limit;  /* of its amount there */
} fields[] = {
    [UNIT_YEAR] = {"YEAR", 12},
    [UNIT_MONTH] = {"MONTH", 1, '-', 11},
    [UNIT_DAY] = {"DAY", MICROS_PER_DAY},
    [UNIT_HOUR] = {"HOUR", MICROS_PER_HOUR, ' ', 23},
    [UNIT_MINUTE] = {"MINUTE", MICROS_PER_MINUTE, ':', 59},
    [UNIT_SECOND] = {"SECOND", MICROS_PER_SECOND, ':', 59},
};

int64_t interval_unit_size(interval_unit unit)
{
    return fields[unit].size;
}

const char *interval_unit_name(interval_unit unit)
{
    return fields[unit].name;
}

serac_status return_interval(const data_type *type, int128 amount, value *result, serac_error *error)
{
    *result = VALUE_INTEGER((int64_t)amount);
    bool fits = type->kind == TYPE_INT ? amount == (int32_t)amount : amount == (int64_t)amount;
    return fits ? SERAC_OK : fail_out_of_range(error, "an interval");
}

static serac_status narrow_parts(int128 months, int128 days, int128 micros, calendar_interval *interval,
                                 serac_error *error)
{
    *interval = (calendar_interval){(int32_t)months, (int32_t)days, (int64_t)micros};
    bool fits = interval->months == months && interval->days == days && interval->micros == micros;
    return fits ? SERAC_OK : fail_out_of_range(error, "an interval");
}

serac_status return_calendar_interval(arena *arena, int128 months, int128 days, int128 micros, value *result,
                                      serac_error *error)
{
    calendar_interval *interval;
    TRY_ALLOC(interval = arena_new(arena, calendar_interval, 1), error);
    *result = VALUE_BYTES(slice_of(interval, sizeof *interval));
    return narrow_parts(months, days, micros, interval, error);
}

calendar_interval interval_parts(const data_type *type, const value *item)
{
    calendar_interval interval = {0};
    if (type->refinement == REFINED_CALENDAR)
        memcpy(&interval, item->bytes.data, sizeof interval);
    else if (type->refinement == REFINED_YEAR_MONTH)
        interval.months = (int32_t)item->integer;
    else
        interval = (calendar_interval){0, (int32_t)(item->integer / MICROS_PER_DAY), item->integer % MICROS_PER_DAY};
    return interval;
}

/* ---- Amounts and units. */

static const struct unit_word {
    const char *word;
    interval_unit unit;
    int32_t months;
    int32_t days;
    int64_t micros;
} unit_words[] = {
    {"year", UNIT_YEAR, .months = 12},
    {"month", UNIT_MONTH, .months = 1},
    {"week", UNIT_DAY, .days = 7},
    {"day", UNIT_DAY, .days = 1},
    {"hour", UNIT_HOUR, .micros = MICROS_PER_HOUR},
    {"minute", UNIT_MINUTE, .micros = MICROS_PER_MINUTE},
    {"second", UNIT_SECOND, .micros = MICROS_PER_SECOND},
    {"millisecond", UNIT_SECOND, .micros = 1000},
    {"microsecond", UNIT_SECOND, .micros = 1},
};

static const struct unit_word *scan_unit(slice *text)
{
    for (size_t i = 0; i < COUNT_OF(unit_words); i++) {
        if (scan_word(text, unit_words[i].word)) {
            scan_word(text, "s");
            return scan_blanks(text) || text->size == 0 ? &unit_words[i] : NULL;
        }
    }
    return NULL;
}

static serac_status add_next_amount(slice *text, calendar_interval *sum, unsigned *units, serac_error *error)
{
    bool starts_with_point = scan_peek(text) == '.';
    int sign = scan_sign(text);
    scan_blanks(text);
    int64_t whole;
    int64_t nanos = 0;
    if (!scan_number(text, scan_peek(text) != '.', SIZE_MAX, &whole))
        return fail(error, SERAC_INVALID, "each unit needs a number of at most 18 digits before it");
    bool has_fraction = scan_byte(text, '.');
    if (has_fraction && scan_fraction(text, 9, &nanos) == 0 && starts_with_point)
        return fail(error, SERAC_INVALID, "a point is not a number");
    const struct unit_word *unit = scan_blanks(text) ? scan_unit(text) : NULL;
    if (!unit)
        return fail(error, SERAC_INVALID, "each number has at most 9 decimals, then a space and a unit such as days");
    if (has_fraction && unit->micros != MICROS_PER_SECOND)
        return fail(error, SERAC_INVALID, "only seconds can have a fraction");
    *units |= 1U << unit->unit;
    int128 amount = (int128)sign * whole;
    return narrow_parts(sum->months + amount * unit->months, sum->days + amount * unit->days,
                        sum->micros + amount * unit->micros + (int128)sign * (nanos / 1000), sum, error);
}

serac_status interval_parse_units(slice text, calendar_interval *interval, unsigned *units, serac_error *error)
{
    slice whole = scan_trimmed(text);
    text = whole;
    if (!scan_word(&text, "interval") || !scan_blanks(&text))
        text = whole;
    *interval = (calendar_interval){0};
    *units = 0;
    do {
        TRY(error_prefix(error, add_next_amount(&text, interval, units, error), "'%.*s' is not an interval",
                         SLICE_ARGS(utf8_prefix(whole, 80))));
    } while (text.size > 0);
    return SERAC_OK;
}

/* ---- The standard's fields. */

static bool scan_fields(slice *text, const data_type *type, int128 *amount)
{
    int sign = scan_sign(text);
    *amount = 0;
    for (int unit = type->first_unit; unit <= type->last_unit; unit++) {
        bool leads = unit == type->first_unit;
        int64_t number;
        if ((!leads && !scan_byte(text, fields[unit].separator)) ||
            !scan_number(text, 1, leads || unit == UNIT_MONTH ? SIZE_MAX : 2, &number) ||
            (!leads && number > fields[unit].limit))
            return false;
        *amount += (int128)number * fields[unit].size;
    }
    int64_t nanos = 0;
    if (type->last_unit == UNIT_SECOND && scan_byte(text, '.') && scan_fraction(text, 9, &nanos) == 0)
        return false;
    *amount = sign * (*amount + nanos / 1000);
    return true;
}

/* What follows the word INTERVAL. */
static bool scan_literal(slice *text, const data_type *type, int128 *amount)
{
    if (!scan_blanks(text))
        return false;
    int sign = scan_sign(text);
    if (!scan_byte(text, '\'') || !scan_fields(text, type, amount) || !scan_byte(text, '\'') || !scan_blanks(text) ||
        !scan_word(text, fields[type->first_unit].name))
        return false;
    *amount *= sign;
    return type->first_unit == type->last_unit || (scan_blanks(text) && scan_word(text, "TO") && scan_blanks(text) &&
                                                   scan_word(text, fields[type->last_unit].name));
}

serac_status interval_parse_fields(const data_type *type, slice text, value *result, serac_error *error)
{
    slice rest = scan_trimmed(text);
    int128 amount;
    bool valid = scan_word(&rest, "INTERVAL") ? scan_literal(&rest, type, &amount) : scan_fields(&rest, type, &amount);
    if (!valid || rest.size > 0)
        return fail(error, SERAC_INVALID, "'%.*s' is not a valid %s", SLICE_ARGS(utf8_prefix(text, 80)),
                    sql_type_text(type).text);
    return return_interval(type, amount, result, error);
}

static void append_fields(buffer *out, const data_type *type, int64_t amount)
{
    uint64_t rest = amount < 0 ? -(uint64_t)amount : (uint64_t)amount;
    buffer_append_string(out, amount < 0 ? "INTERVAL '-" : "INTERVAL '");
    for (int unit = type->first_unit; unit <= type->last_unit; unit++) {
        if (unit > type->first_unit)
            buffer_append_byte(out, (uint8_t)fields[unit].separator);
        digits_append(out, rest / (uint64_t)fields[unit].size, unit >= UNIT_HOUR ? 2 : 1);
        rest %= (uint64_t)fields[unit].size;
    }
    if (type->last_unit == UNIT_SECOND)
        fraction_append(out, (int64_t)rest * 1000);
    buffer_printf(out, "' %s", fields[type->first_unit].name);
    if (type->last_unit != type->first_unit)
        buffer_printf(out, " TO %s", fields[type->last_unit].name);
}

static void append_units(buffer *out, calendar_interval interval)
{
    static const char *const words[] = {"years", "months", "days", "hours", "minutes"};
    int64_t amounts[] = {interval.months / 12, interval.months % 12, interval.days, interval.micros / MICROS_PER_HOUR,
                         interval.micros / MICROS_PER_MINUTE % 60};
    const char *space = "";
    for (size_t i = 0; i < COUNT_OF(amounts); i++) {
        if (amounts[i] != 0) {
            buffer_printf(out, "%s%" PRId64 " %s", space, amounts[i], words[i]);
            space = " ";
        }
    }
    int64_t micros = imaxabs(interval.micros % MICROS_PER_MINUTE);
    if (micros == 0 && *space)
        return;
    buffer_printf(out, "%s%s%" PRId64, space, interval.micros < 0 ? "-" : "", micros / MICROS_PER_SECOND);
    fraction_append(out, micros % MICROS_PER_SECOND * 1000);
    buffer_append_string(out, " seconds");
}

void interval_append_text(buffer *out, const data_type *type, const value *item)
{
    if (type->refinement == REFINED_CALENDAR)
        append_units(out, interval_parts(type, item));
    else
        append_fields(out, type, item->integer);
}
