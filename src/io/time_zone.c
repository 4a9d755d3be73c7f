#include "io/time_zone.h"

#include <stdlib.h>

#include "base/calendar.h"
#include "base/cursor.h"
#include "base/text.h"

#define ZONE_FOLDER "/usr/share/zoneinfo/"
#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789/_+-"
#define SECONDS_PER_DAY 86400

/* The index has 512 stretches of 2^24 seconds, with 1970 in the middle. */
#define STRETCH_BITS 24
#define STRETCHES 512
#define INDEX_START (-(INT64_C(1) << 32))
/* A file's rule is written out as transitions up to this year, since a lookup is far quicker than the rule. */
#define FIRST_RULE_YEAR 1900
#define LAST_RULE_YEAR 2100

/* The counts in a header, in their order. */
enum {
    COUNT_UTC_FLAGS,
    COUNT_STANDARD_FLAGS,
    COUNT_LEAPS,
    COUNT_TRANSITIONS,
    COUNT_TYPES,
    COUNT_LETTERS,
    COUNTS
};

/* [+-]hh[:mm[:ss]] */
static int32_t parse_clock(char **text)
{
    int sign = **text == '-' ? -1 : 1;
    int32_t seconds = (int32_t)(labs(strtol(*text, text, 10) % 1000) * 3600);
    for (int32_t unit = 60; unit > 0 && **text == ':'; unit /= 60)
        seconds += (int32_t)(strtol(*text + 1, text, 10) % 60 * unit);
    return sign * seconds;
}

/* "PST" or "<-08>" */
static bool parse_abbreviation(char **text, char name[8])
{
    size_t length = **text == '<' ? strcspn(*text, ">") : strcspn(*text, "+-0123456789,\n");
    memcpy(name, *text, MIN(length, 7));
    *text += length + ((*text)[length] == '>');
    return length > 0;
}

static bool parse_change(char **text, zone_change *change)
{
    int *parts[] = {&change->month, &change->week, &change->weekday};
    if (!text_starts_with((*text)++, ",M"))
        return false;
    for (size_t i = 0; i < COUNT_OF(parts) && **text; i++)
        *parts[i] = (int)strtol(*text + 1, text, 10);
    change->seconds = 2 * 3600;
    if (**text == '/') {
        (*text)++;
        change->seconds = parse_clock(text);
    }
    return change->month >= 1 && change->month <= 12;
}

/* As in "PST8PDT,M3.2.0,M11.1.0", where offsets count westwards. */
static bool parse_rule(char *text, time_zone *zone)
{
    if (!parse_abbreviation(&text, zone->standard_name))
        return false;
    zone->standard_offset = -parse_clock(&text);
    if (!parse_abbreviation(&text, zone->daylight_name))
        return true;
    zone->daylight_offset = *text == ',' ? zone->standard_offset + 3600 : -parse_clock(&text);
    return parse_change(&text, &zone->daylight_start) && parse_change(&text, &zone->daylight_end);
}

/* Reads a header and cuts the block after it into transitions, their types' indexes and the types. */
static bool read_block(cursor *in, size_t time_width, slice *times, slice *indexes, slice *types)
{
    uint32_t stored[COUNTS];
    size_t counts[COUNTS];
    if (!cursor_skip(in, 20) || !cursor_read(in, stored, sizeof stored))
        return false;
    for (size_t i = 0; i < COUNTS; i++)
        counts[i] = __builtin_bswap32(stored[i]);
    return cursor_take(in, counts[COUNT_TRANSITIONS] * time_width, times) &&
           cursor_take(in, counts[COUNT_TRANSITIONS], indexes) && cursor_take(in, counts[COUNT_TYPES] * 6, types) &&
           cursor_skip(in, counts[COUNT_LETTERS] + counts[COUNT_LEAPS] * (time_width + 4) +
                               counts[COUNT_STANDARD_FLAGS] + counts[COUNT_UTC_FLAGS]);
}

/* When a change happens in a year, in local time. */
static int64_t local_time_of(const zone_change *change, int32_t year)
{
    int64_t first = calendar_days((civil_date){year, change->month, 1});
    int64_t day = first + floor_modulo(change->weekday - (first + 4), 7) + (int64_t)(change->week - 1) * 7;
    if (calendar_date(day).month != change->month)
        day -= 7;
    return day * SECONDS_PER_DAY + change->seconds;
}

static int64_t daylight_start(const time_zone *zone, int32_t year)
{
    return local_time_of(&zone->daylight_start, year) - zone->standard_offset;
}

static int64_t daylight_end(const time_zone *zone, int32_t year)
{
    return local_time_of(&zone->daylight_end, year) - zone->daylight_offset;
}

static void index_transitions(time_zone *zone)
{
    bool has_rule = zone->count > 0 && zone->daylight_start.month != 0;
    for (int32_t year = FIRST_RULE_YEAR; has_rule && year <= LAST_RULE_YEAR; year++) {
        int64_t start = daylight_start(zone, year);
        int64_t end = daylight_end(zone, year);
        int64_t changes[] = {MIN(start, end), MAX(start, end)};
        for (size_t i = 0; i < COUNT_OF(changes); i++) {
            if (changes[i] <= zone->transitions[zone->count - 1])
                continue;
            zone->transitions[zone->count] = changes[i];
            zone->offsets[zone->count++] = changes[i] == start ? zone->standard_offset : zone->daylight_offset;
        }
    }
    uint32_t before = 0;
    for (int64_t i = 0; i < STRETCHES; i++) {
        while (before < zone->count && zone->transitions[before] < INDEX_START + (i << STRETCH_BITS))
            before++;
        zone->index[i] = i == 0 ? 0 : before;
    }
}

/* A block of 32-bit times comes first, then one of 64-bit times, then the rule between two newlines. */
static serac_status parse_file(arena *arena, slice bytes, time_zone *zone, serac_error *error)
{
    cursor in = cursor_of(bytes);
    slice times;
    slice indexes;
    slice types;
    bool whole = read_block(&in, 4, &times, &indexes, &types) && read_block(&in, 8, &times, &indexes, &types) &&
                 cursor_skip(&in, 1);
    zone->count = whole ? indexes.size : 0;
    size_t capacity = zone->count + (size_t)2 * (LAST_RULE_YEAR - FIRST_RULE_YEAR + 1);
    zone->transitions = arena_new(arena, int64_t, capacity);
    zone->offsets = arena_new(arena, int32_t, capacity);
    zone->index = arena_new(arena, uint32_t, STRETCHES);
    char *rule = arena_string(arena, slice_of(in.at, cursor_remaining(&in)));
    TRY_ALLOC(zone->transitions && zone->offsets && zone->index && rule, error);
    for (size_t i = 0; whole && i < zone->count; i++) {
        uint64_t time;
        uint32_t offset = 0;
        cursor type = cursor_of(types);
        memcpy(&time, times.data + i * sizeof time, sizeof time);
        whole = cursor_skip(&type, i == 0 ? 0 : indexes.data[i - 1] * 6U) && cursor_read(&type, &offset, sizeof offset);
        zone->transitions[i] = (int64_t)__builtin_bswap64(time);
        zone->offsets[i] = (int32_t)__builtin_bswap32(offset);
    }
    if (!whole || !parse_rule(rule, zone))
        return fail(error, SERAC_UNSUPPORTED, "its file is not understood");
    index_transitions(zone);
    return SERAC_OK;
}

static serac_status load_file(arena *arena, serac_context *context, const char *name, time_zone *zone,
                              serac_error *error)
{
    const char *path = arena_printf(arena, ZONE_FOLDER "%s", name);
    TRY_ALLOC(path, error);
    file_io *io;
    TRY(io_new(context, NULL, &io, error));
    buffer bytes = {0};
    serac_status status = io_read_all(io, path, &bytes, error);
    if (status == SERAC_OK)
        status = parse_file(arena, buffer_slice(&bytes), zone, error);
    buffer_free(&bytes);
    io_release(io);
    return status;
}

serac_status time_zone_load(arena *arena, serac_context *context, const char *name, time_zone *zone, serac_error *error)
{
    *zone = (time_zone){0};
    if (strcmp(name, "") == 0 || strcmp(name, "UTC") == 0 || strcmp(name, "GMT") == 0)
        return SERAC_OK;
    if (text_starts_with(name, "GMT+") || text_starts_with(name, "GMT-")) {
        zone->standard_offset = parse_clock(&(char *){(char *)name + strlen("GMT")});
        return SERAC_OK;
    }
    if (name[strspn(name, NAME_CHARACTERS)] != '\0')
        return fail(error, SERAC_CORRUPT, "no zone can have such a name");
    return error_prefix(error, load_file(arena, context, name, zone, error), "%s needs the package tzdata", name);
}

int32_t time_zone_offset(const time_zone *zone, int64_t instant)
{
    if (zone->count > 0 && instant < zone->transitions[zone->count - 1]) {
        uint64_t stretch = instant < INDEX_START ? 0 : ((uint64_t)instant - (uint64_t)INDEX_START) >> STRETCH_BITS;
        size_t next = zone->index[MIN(stretch, STRETCHES - 1)];
        while (zone->transitions[next] <= instant)
            next++;
        return zone->offsets[next];
    }
    if (zone->daylight_start.month == 0)
        return zone->standard_offset;
    int32_t year = calendar_date(floor_divide(instant, SECONDS_PER_DAY)).year;
    int64_t start = daylight_start(zone, year);
    int64_t end = daylight_end(zone, year);
    bool daylight = start < end ? instant >= start && instant < end : instant >= start || instant < end;
    return daylight ? zone->daylight_offset : zone->standard_offset;
}

/* No zone changes its clocks twice within two days. */
int32_t time_zone_local_offset(const time_zone *zone, int64_t local, int32_t preferred)
{
    int32_t before = time_zone_offset(zone, local - SECONDS_PER_DAY);
    int32_t after = time_zone_offset(zone, local + SECONDS_PER_DAY);
    if (before == after || time_zone_offset(zone, local - after) != after)
        return before;
    return preferred != after && time_zone_offset(zone, local - before) == before ? before : after;
}
