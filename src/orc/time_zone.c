#include "orc/time_zone.h"

#include <stdlib.h>

#include "base/calendar.h"
#include "base/cursor.h"
#include "base/text.h"

#define ZONE_FOLDER "/usr/share/zoneinfo/"
#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789/_+-"
#define SECONDS_PER_DAY 86400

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
static bool skip_abbreviation(char **text)
{
    size_t length = **text == '<' ? strcspn(*text, ">") : strcspn(*text, "+-0123456789,\n");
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
    if (!skip_abbreviation(&text))
        return false;
    zone->standard_offset = -parse_clock(&text);
    if (!skip_abbreviation(&text))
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
    zone->transitions = arena_new(arena, int64_t, zone->count);
    zone->offsets = arena_new(arena, int32_t, zone->count);
    char *rule = arena_string(arena, slice_of(in.at, cursor_remaining(&in)));
    TRY_ALLOC(zone->transitions && zone->offsets && rule, error);
    for (size_t i = 0; whole && i < zone->count; i++) {
        uint64_t time;
        uint32_t offset = 0;
        cursor type = cursor_of(types);
        memcpy(&time, times.data + i * sizeof time, sizeof time);
        whole = cursor_skip(&type, i == 0 ? 0 : indexes.data[i - 1] * 6U) && cursor_read(&type, &offset, sizeof offset);
        zone->transitions[i] = (int64_t)__builtin_bswap64(time);
        zone->offsets[i] = (int32_t)__builtin_bswap32(offset);
    }
    return whole && parse_rule(rule, zone) ? SERAC_OK : fail(error, SERAC_UNSUPPORTED, "its file is not understood");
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
        return fail(error, SERAC_CORRUPT, "the writer's time zone has an impossible name");
    return error_prefix(error, load_file(arena, context, name, zone, error),
                        "the writer's time zone %s needs the package tzdata", name);
}

/* When a change happens in a year, in local seconds since 1970. */
static int64_t local_time_of(const zone_change *change, int32_t year)
{
    int64_t first = calendar_days((civil_date){year, change->month, 1});
    int64_t day = first + floor_modulo(change->weekday - (first + 4), 7) + (int64_t)(change->week - 1) * 7;
    if (calendar_date(day).month != change->month)
        day -= 7;
    return day * SECONDS_PER_DAY + change->seconds;
}

int32_t time_zone_offset(const time_zone *zone, int64_t instant)
{
    size_t low = 0;
    for (size_t high = zone->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (zone->transitions[middle] <= instant)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < zone->count)
        return zone->offsets[low];
    if (zone->daylight_start.month == 0)
        return zone->standard_offset;
    int32_t year = calendar_date(floor_divide(instant, SECONDS_PER_DAY)).year;
    int64_t start = local_time_of(&zone->daylight_start, year) - zone->standard_offset;
    int64_t end = local_time_of(&zone->daylight_end, year) - zone->daylight_offset;
    bool daylight = start < end ? instant >= start && instant < end : instant >= start || instant < end;
    return daylight ? zone->daylight_offset : zone->standard_offset;
}
