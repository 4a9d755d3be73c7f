/* Reads dates, times and timestamps by a compiled pattern, strictly but in any case. A field that is left out is that
 * of 1970-01-01 00:00:00. */
#include <stdlib.h>

#include "sql/functions/time/pattern.h"
#include "sql/functions/time/scanner.h"
#include "sql/functions/time/zones.h"

/* What has been read so far. An optional section that fails restores it. */
typedef struct reading {
    slice rest;
    uint32_t known; /* a bit for each field */
    int64_t fields[PATTERN_FIELDS];
    bool has_region;
    const time_zone *region;

    arena *arena;
    serac_context *context;
    serac_status *trouble; /* what stops the reading altogether */
} reading;

static bool knows(const reading *in, pattern_field field)
{
    return in->known >> field & 1;
}

/* False when the field already has another value. */
static bool learn(reading *in, pattern_field field, int64_t number)
{
    bool agrees = !knows(in, field) || in->fields[field] == number;
    in->known |= 1U << field;
    in->fields[field] = number;
    return agrees;
}

static int fold_case(uint8_t byte)
{
    return byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte;
}

static bool scan_text(slice *rest, slice text)
{
    if (rest->size < text.size)
        return false;
    for (size_t i = 0; i < text.size; i++) {
        if (fold_case(rest->data[i]) != fold_case(text.data[i]))
            return false;
    }
    scan_skip(rest, text.size);
    return true;
}

static bool read_number(reading *in, const pattern_step *step)
{
    bool has_plus = step->sign == SIGN_IF_WIDE && scan_byte(&in->rest, '+');
    bool negative = step->sign != SIGN_NEVER && !has_plus && scan_byte(&in->rest, '-');
    size_t digits = MIN(scan_count_digits(&in->rest), step->most + step->size);
    digits = MAX(digits, step->least + step->size) - step->size;
    int64_t number;
    if (!scan_number(&in->rest, digits, digits, &number) || (negative && number == 0))
        return false;
    if (step->sign == SIGN_IF_WIDE && !negative && has_plus != (digits > step->least))
        return false;
    return learn(in, step->field, step->kind == STEP_TWO_DIGIT_YEAR ? 2000 + number : negative ? -number : number);
}

static bool read_name(reading *in, const pattern_step *step)
{
    for (int64_t number = 0; number <= 12; number++) {
        slice name = pattern_name(step, number);
        if (name.size > 0 && scan_text(&in->rest, name))
            return learn(in, step->field, number);
    }
    return false;
}

/* A sign, the hours, and from `step->least` to `step->most` more parts. */
static bool scan_offset(slice *rest, const pattern_step *step, size_t least_hour_digits, int64_t *offset)
{
    if (scan_peek(rest) != '+' && scan_peek(rest) != '-')
        return false;
    int sign = scan_sign(rest);
    if (!scan_number(rest, least_hour_digits, 2, offset))
        return false;
    *offset *= 3600;
    size_t parts = 0;
    for (int64_t worth = 60; parts < step->most; worth /= 60, parts++) {
        slice ahead = *rest;
        int64_t number;
        if (!scan_word(&ahead, step->separator) || !scan_number(&ahead, 2, 2, &number) || number > 59)
            break;
        *offset += number * worth;
        *rest = ahead;
    }
    *offset *= sign;
    return parts >= step->least;
}

static bool read_offset(reading *in, const pattern_step *step)
{
    int64_t offset = 0;
    if (step->kind == STEP_OFFSET)
        return (scan_text(&in->rest, step->text) || scan_offset(&in->rest, step, 2, &offset)) &&
               learn(in, FIELD_OFFSET, offset);
    pattern_step shape = {.least = step->in_full, .most = 2, .separator = ":"};
    if (!scan_word(&in->rest, "GMT"))
        return false;
    bool has_sign = scan_peek(&in->rest) == '+' || scan_peek(&in->rest) == '-';
    return (!has_sign || scan_offset(&in->rest, &shape, step->in_full ? 2 : 1, &offset)) &&
           learn(in, FIELD_OFFSET, offset);
}

static bool learn_region(reading *in, slice region)
{
    const time_zone *zone;
    serac_status status = zone_find(in->arena, in->context, region, &zone, NULL);
    if (status == SERAC_NO_MEMORY)
        *in->trouble = status;
    if (status == SERAC_OK) {
        in->has_region = true;
        in->region = zone;
    }
    return status == SERAC_OK;
}

/* The longest region that the text starts with. Java's three-letter ids are not regions. */
static bool read_region(reading *in, slice region)
{
    bool has_area = memchr(region.data, '/', region.size);
    for (; region.size > 3 && !text_is_digit(region.data[0]); region.size--) {
        if (learn_region(in, region)) {
            scan_skip(&in->rest, region.size);
            return true;
        }
        if (!has_area)
            break;
    }
    return false;
}

/* An offset with any of UTC, GMT and UT before it, a name, or a region. */
static bool read_zone(reading *in, const pattern_step *step)
{
    static const pattern_step shape = {.least = 1, .most = 2, .separator = ":"};
    slice word = slice_of(in->rest.data, 0);
    while (word.size < MIN(in->rest.size, ZONE_MAX_ID_SIZE) &&
           (text_is_word_byte(word.data[word.size]) || (word.size > 0 && memchr("/+-", word.data[word.size], 3))))
        word.size++;
    bool has_prefix = scan_word(&in->rest, "UTC") || scan_word(&in->rest, "GMT") || scan_word(&in->rest, "UT");
    slice ahead = in->rest;
    int64_t offset;
    if (scan_offset(&ahead, &shape, 2, &offset)) {
        in->rest = ahead;
        return learn(in, FIELD_OFFSET, offset);
    }
    if (has_prefix)
        return learn(in, FIELD_OFFSET, 0);
    if (read_region(in, word))
        return true;
    bool may_be_name = step->kind == STEP_ZONE_NAME || text_is_word(word, "CET") || text_is_word(word, "EET");
    const char *named = may_be_name ? zone_scan_name(&in->rest, step->in_full) : NULL;
    if (named)
        return learn_region(in, slice_from_string(named));
    if (step->kind == STEP_ZONE_NAME && word.size > 2 && !text_is_digit(word.data[0]) && *in->trouble == SERAC_OK)
        *in->trouble = SERAC_UNSUPPORTED;
    return scan_word(&in->rest, "Z") && learn(in, FIELD_OFFSET, 0);
}

static bool read_steps(reading *in, const pattern_step *steps, size_t count);

static bool read_step(reading *in, const pattern_step *step)
{
    int64_t nanos;
    reading before;
    switch (step->kind) {
    case STEP_LITERAL:
        return scan_text(&in->rest, step->text);
    case STEP_OPTIONAL:
        before = *in;
        if (!read_steps(in, step + 1, step->size))
            *in = before;
        return true;
    case STEP_NUMBER:
    case STEP_TWO_DIGIT_YEAR:
        return read_number(in, step);
    case STEP_FRACTION:
        return scan_fraction(&in->rest, step->most, &nanos) >= step->least && learn(in, FIELD_NANOS, nanos);
    case STEP_NAME:
        return read_name(in, step);
    case STEP_OFFSET:
    case STEP_GMT_OFFSET:
        return read_offset(in, step);
    default:
        return read_zone(in, step);
    }
}

static bool read_steps(reading *in, const pattern_step *steps, size_t count)
{
    for (size_t i = 0; i < count; i += 1 + (steps[i].kind == STEP_OPTIONAL ? steps[i].size : 0)) {
        if (!read_step(in, &steps[i]))
            return false;
    }
    return true;
}

/* ---- From fields to a date and a time. */

static int64_t field_or(const reading *in, pattern_field field, int64_t fallback)
{
    return knows(in, field) ? in->fields[field] : fallback;
}

static bool is_within(const reading *in, pattern_field field, int64_t least, int64_t most)
{
    return !knows(in, field) || (in->fields[field] >= least && in->fields[field] <= most);
}

static bool resolve_day(reading *in, int64_t *day)
{
    const int64_t *fields = in->fields;
    if (!is_within(in, FIELD_YEAR_OF_ERA, 1, INT32_MAX) || !is_within(in, FIELD_DAY_OF_YEAR, 1, 366) ||
        !is_within(in, FIELD_JULIAN_DAY, INT32_MIN / 2, INT32_MAX))
        return false;
    if (knows(in, FIELD_ERA) && knows(in, FIELD_YEAR_OF_ERA))
        learn(in, FIELD_YEAR, fields[FIELD_ERA] ? fields[FIELD_YEAR_OF_ERA] : 1 - fields[FIELD_YEAR_OF_ERA]);
    int64_t year = field_or(in, FIELD_YEAR, 1970);
    if (knows(in, FIELD_JULIAN_DAY))
        *day = fields[FIELD_JULIAN_DAY] - MODIFIED_JULIAN_1970;
    else if (!knows(in, FIELD_DAY_OF_YEAR))
        return day_from_parts(year, field_or(in, FIELD_MONTH, 1), field_or(in, FIELD_DAY, 1), day);
    else if (learn(in, FIELD_YEAR, year) && day_from_parts(year, 1, 1, day))
        *day += fields[FIELD_DAY_OF_YEAR] - 1;
    else
        return false;
    civil_date date = calendar_date(*day);
    return learn(in, FIELD_YEAR, date.year) && learn(in, FIELD_MONTH, date.month) && learn(in, FIELD_DAY, date.day);
}

static bool resolve_time(reading *in, int64_t *time)
{
    const int64_t *fields = in->fields;
    if (!is_within(in, FIELD_HOUR_FROM_1, 1, 24) || !is_within(in, FIELD_HALF_DAY_HOUR_FROM_1, 1, 12) ||
        !is_within(in, FIELD_HALF_DAY_HOUR, 0, 11))
        return false;
    if ((knows(in, FIELD_HOUR_FROM_1) && !learn(in, FIELD_HOUR, fields[FIELD_HOUR_FROM_1] % 24)) ||
        (knows(in, FIELD_HALF_DAY_HOUR_FROM_1) &&
         !learn(in, FIELD_HALF_DAY_HOUR, fields[FIELD_HALF_DAY_HOUR_FROM_1] % 12)))
        return false;
    int64_t hour =
        field_or(in, FIELD_HOUR, field_or(in, FIELD_HALF_DAY, 0) * 12 + field_or(in, FIELD_HALF_DAY_HOUR, 0));
    return learn(in, FIELD_HALF_DAY, hour / 12) && learn(in, FIELD_HALF_DAY_HOUR, hour % 12) &&
           time_from_parts(hour, field_or(in, FIELD_MINUTE, 0), field_or(in, FIELD_SECOND, 0),
                           field_or(in, FIELD_NANOS, 0) / 1000, time);
}

serac_status date_pattern_parse(const date_pattern *pattern, const sql_environment *environment, arena *arena,
                                slice text, const data_type *type, int64_t *stored, serac_error *error)
{
    serac_status trouble = SERAC_OK;
    reading in = {text.size > 0 ? text : slice_from_string(""), .arena = arena, .context = environment->context,
                  .trouble = &trouble};
    wall_time wall;
    bool matches = read_steps(&in, pattern->steps.items, pattern->steps.count) && in.rest.size == 0;
    TRY_ALLOC(trouble != SERAC_NO_MEMORY, error);
    if (!matches && trouble != SERAC_OK)
        return fail(error, trouble, "the name of the zone in '%.*s' is not supported: give an offset or a region",
                    SLICE_ARGS(utf8_prefix(text, 80)));
    if (!matches)
        return fail(error, SERAC_INVALID, "'%.*s' does not match the date pattern '%.*s'",
                    SLICE_ARGS(utf8_prefix(text, 80)), SLICE_ARGS(pattern->text));
    if (!resolve_day(&in, &wall.day) || !resolve_time(&in, &wall.micros) ||
        !is_within(&in, FIELD_OFFSET, -ZONE_MAX_OFFSET, ZONE_MAX_OFFSET))
        return fail(error, SERAC_INVALID, "'%.*s' matches the date pattern '%.*s', but there is no such date or time",
                    SLICE_ARGS(utf8_prefix(text, 80)), SLICE_ARGS(pattern->text));
    time_zone fixed = {.standard_offset = (int32_t)in.fields[FIELD_OFFSET]};
    const time_zone *zone = in.has_region ? in.region : knows(&in, FIELD_OFFSET) ? &fixed : environment->zone;
    if (!type_is_timestamp(type)) {
        *stored = type->kind == TYPE_DATE ? wall.day : wall.micros;
        return SERAC_OK;
    }
    int64_t instant;
    TRY(wall_time_instant(type_has_zone(type) ? zone : NULL, wall, &instant, error));
    return moment_store(type, instant, in.fields[FIELD_NANOS] % 1000, stored, error);
}
