#include "sql/functions/time/moment_parse.h"

#include "sql/functions/time/scanner.h"
#include "sql/functions/time/zones.h"

typedef struct written_moment {
    bool has_date;
    bool has_day; /* a date may stop after its year or its month */
    int64_t day;
    int64_t clock[3];
    int64_t nanos;
    slice zone;
} written_moment;

/* [+-]yyyy[-[m]m[-[d]d]] */
static bool scan_date(slice *text, size_t most_year_digits, written_moment *moment)
{
    int sign = scan_sign(text);
    int64_t year;
    int64_t month = 1;
    int64_t day = 1;
    moment->has_date = true;
    if (!scan_number(text, 4, most_year_digits, &year) || (scan_byte(text, '-') && !scan_number(text, 1, 2, &month)))
        return false;
    moment->has_day = scan_byte(text, '-');
    return (!moment->has_day || scan_number(text, 1, 2, &day)) && day_from_parts(sign * year, month, day, &moment->day);
}

/* [h]h[:[m]m[:[s]s[.fraction][zone]]] */
static bool parse_clock(slice text, written_moment *moment)
{
    for (size_t i = 0; i < COUNT_OF(moment->clock); i++) {
        if (i > 0 && !scan_byte(&text, ':'))
            return text.size == 0;
        if (!scan_number(&text, 1, 2, &moment->clock[i]) || text_is_digit(scan_peek(&text)))
            return false;
    }
    if (scan_byte(&text, '.'))
        scan_fraction(&text, SIZE_MAX, &moment->nanos);
    moment->zone = scan_trimmed(text);
    return true;
}

static bool scan_separator(slice *text, const written_moment *moment)
{
    return moment->has_day && (scan_byte(text, ' ') || scan_byte(text, 'T'));
}

static bool parse_timestamp(slice text, written_moment *moment)
{
    bool marked = scan_peek(&text) == 'T';
    text = scan_trimmed(text);
    size_t digits = scan_count_digits(&text);
    if ((marked && scan_byte(&text, 'T')) || (digits < text.size && text.data[digits] == ':'))
        return parse_clock(text, moment);
    return scan_date(&text, 6, moment) &&
           (text.size == 0 || (scan_separator(&text, moment) && parse_clock(text, moment)));
}

/* A time of day may end in AM or PM. */
static bool parse_time(slice text, written_moment *moment)
{
    text = scan_trimmed(text);
    slice suffix = text.size > 2 ? slice_of(text.data + text.size - 2, 2) : text;
    bool afternoon = text_is_word(suffix, "pm");
    bool has_suffix = afternoon || text_is_word(suffix, "am");
    text.size -= has_suffix ? 2 : 0;
    if (!parse_timestamp(text, moment) || moment->has_date || moment->zone.size > 0)
        return false;
    int64_t hour = moment->clock[0];
    if (has_suffix)
        moment->clock[0] = hour % 12 + (afternoon ? 12 : 0);
    return !has_suffix || (hour >= 1 && hour <= 12);
}

static bool parse_moment(const data_type *type, slice text, written_moment *moment)
{
    if (type->kind == TYPE_TIME)
        return parse_time(text, moment);
    if (type->kind != TYPE_DATE)
        return parse_timestamp(text, moment) && (moment->has_date || type_has_zone(type));
    text = scan_trimmed(text);
    return scan_date(&text, 7, moment) && (text.size == 0 || scan_separator(&text, moment));
}

serac_status moment_parse(const sql_environment *environment, arena *arena, const data_type *type, slice text,
                          int64_t *stored, serac_error *error)
{
    written_moment moment = {0};
    wall_time wall;
    if (!parse_moment(type, text, &moment) ||
        !time_from_parts(moment.clock[0], moment.clock[1], moment.clock[2], moment.nanos / 1000, &wall.micros))
        return fail(error, SERAC_INVALID, "'%.*s' is not a valid %s", SLICE_ARGS(utf8_prefix(text, 80)),
                    sql_type_text(type).text);
    if (!type_is_timestamp(type)) {
        *stored = type->kind == TYPE_DATE ? moment.day : wall.micros;
        return SERAC_OK;
    }
    const time_zone *zone = environment->zone;
    if (moment.zone.size > 0)
        TRY(error_prefix(error, zone_find(arena, environment->context, moment.zone, &zone, error),
                         "'%.*s' is not a valid %s", SLICE_ARGS(utf8_prefix(text, 80)), sql_type_text(type).text));
    wall.day = moment.has_date ? moment.day : wall_time_at(zone, environment->now).day;
    int64_t instant;
    TRY(wall_time_instant(type_has_zone(type) ? zone : NULL, wall, &instant, error));
    return moment_store(type, instant, moment.nanos % 1000, stored, error);
}

bool moment_names_zone(slice text)
{
    written_moment moment = {0};
    return parse_timestamp(text, &moment) && moment.zone.size > 0;
}

bool sql_temporal_special_value(const sql_environment *environment, arena *arena, const data_type *type, slice text,
                                value *result)
{
    enum {
        YESTERDAY,
        TODAY,
        TOMORROW,
        EPOCH,
        NOW,
        WORDS
    };
    static const char *const words[WORDS] = {"yesterday", "today", "tomorrow", "epoch", "now"};
    text = scan_trimmed(text);
    int word = 0;
    while (word < WORDS && !scan_word(&text, words[word]))
        word++;
    if (word == WORDS || !type_is_dated(type))
        return false;
    /* A zone may follow, but it changes nothing. */
    const time_zone *ignored;
    scan_blanks(&text);
    if (text.size > 0 && (word == NOW || zone_find(arena, environment->context, text, &ignored, NULL) != SERAC_OK))
        return false;
    wall_time wall = word == EPOCH ? (wall_time){0} : wall_time_at(environment->zone, environment->now);
    if (word < EPOCH)
        wall = (wall_time){wall.day + word - TODAY, 0};
    *result = VALUE_INTEGER(wall.day);
    const time_zone *zone = word == EPOCH ? NULL : zone_for_type(environment, type);
    int64_t instant;
    return type->kind == TYPE_DATE ||
           (wall_time_instant_like(zone, wall, environment->now, &instant, NULL) == SERAC_OK &&
            moment_store(type, instant, 0, &result->integer, NULL) == SERAC_OK);
}
