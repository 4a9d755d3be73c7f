#include "sql/functions/time/zones.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/hash_map.h"
#include "base/memory.h"
#include "sql/functions/time/moments.h"
#include "sql/functions/time/scanner.h"

/* ZoneId.SHORT_IDS. */
static const char *const short_ids[][2] = {
    {"ACT", "Australia/Darwin"},
    {"AET", "Australia/Sydney"},
    {"AGT", "America/Argentina/Buenos_Aires"},
    {"ART", "Africa/Cairo"},
    {"AST", "America/Anchorage"},
    {"BET", "America/Sao_Paulo"},
    {"BST", "Asia/Dhaka"},
    {"CAT", "Africa/Harare"},
    {"CNT", "America/St_Johns"},
    {"CST", "America/Chicago"},
    {"CTT", "Asia/Shanghai"},
    {"EAT", "Africa/Addis_Ababa"},
    {"ECT", "Europe/Paris"},
    {"EST", "-05:00"},
    {"HST", "-10:00"},
    {"IET", "America/Indiana/Indianapolis"},
    {"IST", "Asia/Kolkata"},
    {"JST", "Asia/Tokyo"},
    {"MIT", "Pacific/Apia"},
    {"MST", "-07:00"},
    {"NET", "Asia/Yerevan"},
    {"NST", "Pacific/Auckland"},
    {"PLT", "Asia/Karachi"},
    {"PNT", "America/Phoenix"},
    {"PRT", "America/Puerto_Rico"},
    {"PST", "America/Los_Angeles"},
    {"SST", "Pacific/Guadalcanal"},
    {"VST", "Asia/Ho_Chi_Minh"},
};

/* The English names of the zones in widest use, by the abbreviation and the offset in minutes that tzdata has. When
 * text is read, the first with a name stands for all that share it. One with no region is ambiguous. */
static const struct zone_name {
    const char *abbreviation;
    int32_t minutes;
    const char *full;
    const char *region;
} names[] = {
    {"UTC", 0, "Coordinated Universal Time", "UTC"},
    {"GMT", 0, "Greenwich Mean Time", "GMT"},
    {"PST", -480, "Pacific Standard Time", "America/Los_Angeles"},
    {"PDT", -420, "Pacific Daylight Time", "America/Los_Angeles"},
    {"MST", -420, "Mountain Standard Time", "America/Denver"},
    {"MDT", -360, "Mountain Daylight Time", "America/Denver"},
    {"CST", -360, "Central Standard Time", "America/Chicago"},
    {"CDT", -300, "Central Daylight Time", "America/Chicago"},
    {"EST", -300, "Eastern Standard Time", "America/New_York"},
    {"EDT", -240, "Eastern Daylight Time", "America/New_York"},
    {"AKST", -540, "Alaska Standard Time", "America/Juneau"},
    {"AKDT", -480, "Alaska Daylight Time", "America/Juneau"},
    {"BST", 60, "British Summer Time", NULL},
    {"CET", 60, "Central European Standard Time", "Europe/Paris"},
    {"CEST", 120, "Central European Summer Time", "Europe/Paris"},
    {"EET", 120, "Eastern European Standard Time", "Europe/Bucharest"},
    {"EEST", 180, "Eastern European Summer Time", "Europe/Bucharest"},
    {"MSK", 180, "Moscow Standard Time", "Europe/Moscow"},
    {"IST", 330, "India Standard Time", NULL},
    {"CST", 480, "China Standard Time", "Asia/Shanghai"},
    {"HKT", 480, "Hong Kong Standard Time", "Asia/Hong_Kong"},
    {"JST", 540, "Japan Standard Time", "Asia/Tokyo"},
    {"KST", 540, "Korean Standard Time", "Asia/Seoul"},
    {"AEST", 600, "Australian Eastern Standard Time", "Australia/Sydney"},
    {"AEDT", 660, "Australian Eastern Daylight Time", "Australia/Sydney"},
    {"NZST", 720, "New Zealand Standard Time", "Pacific/Auckland"},
    {"NZDT", 780, "New Zealand Daylight Time", "Pacific/Auckland"},
};

/* ---- Ids. */

static slice expand_short_id(slice id)
{
    for (size_t i = 0; id.size == 3 && i < COUNT_OF(short_ids); i++) {
        if (memcmp(id.data, short_ids[i][0], 3) == 0)
            return slice_from_string(short_ids[i][1]);
    }
    return id;
}

/* +h, +hh, +hhmm, +hhmmss, +[h]h:[m]m or +[h]h:mm:ss. */
static bool parse_offset(slice text, int32_t *offset)
{
    if (scan_peek(&text) != '+' && scan_peek(&text) != '-')
        return false;
    int sign = scan_sign(&text);
    int64_t parts[3] = {0};
    size_t digits = scan_count_digits(&text);
    bool valid = scan_number(&text, 1, 2, &parts[0]);
    for (size_t i = 1; valid && i < 3 && text.size > 0; i++) {
        valid = (digits > 2 || scan_byte(&text, ':')) &&
                scan_number(&text, digits <= 2 && i == 1 && text.size == 1 ? 1 : 2, 2, &parts[i]) && parts[i] < 60;
    }
    *offset = (int32_t)(sign * (parts[0] * 3600 + parts[1] * 60 + parts[2]));
    return valid && text.size == 0 && abs(*offset) <= ZONE_MAX_OFFSET;
}

/* Whether an id is Z, an offset, or UTC, GMT or UT with any offset after it. */
static bool parse_fixed_id(slice id, const char **prefix, int32_t *offset)
{
    static const char *const prefixes[] = {"UTC", "GMT", "UT", "Z"};
    *prefix = "";
    *offset = 0;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (slice_starts_with(id, slice_from_string(prefixes[i]))) {
            *prefix = prefixes[i];
            scan_skip(&id, strlen(*prefix));
            return id.size == 0 || (**prefix != 'Z' && parse_offset(id, offset));
        }
    }
    return parse_offset(id, offset);
}

/* ---- Regions. */

typedef struct region_cache {
    pthread_mutex_t lock;
    hash_map zones;
    arena arena;
} region_cache;

static serac_status create_cache(serac_context *context, void **state, serac_error *error)
{
    (void)context;
    region_cache *cache;
    TRY_ALLOC(*state = cache = memory_zeroed(1, sizeof *cache), error);
    pthread_mutex_init(&cache->lock, NULL);
    return SERAC_OK;
}

static void destroy_cache(void *state)
{
    region_cache *cache = state;
    pthread_mutex_destroy(&cache->lock);
    hash_map_free(&cache->zones);
    arena_free(&cache->arena);
    memory_free(cache);
}

/* Every region starts with a capital letter, and tzdata's other files and folders do not. */
static bool may_be_region(slice id)
{
    if (id.size < 2 || id.size > ZONE_MAX_ID_SIZE || id.data[0] < 'A' || id.data[0] > 'Z' ||
        memchr(id.data, 0, id.size))
        return false;
    return !memmem(id.data, id.size, "//", 2) && !slice_starts_with(id, slice_from_string("GMT+")) &&
           !slice_starts_with(id, slice_from_string("GMT-"));
}

static serac_status load_region(region_cache *cache, serac_context *context, slice id, const time_zone **zone,
                                serac_error *error)
{
    hash_entry *entry = hash_map_find(&cache->zones, id);
    if (!entry) {
        char name[ZONE_MAX_ID_SIZE + 1] = {0};
        memcpy(name, id.data, id.size);
        time_zone loaded;
        void *kept;
        TRY(time_zone_load(&cache->arena, context, name, &loaded, error));
        TRY_ALLOC(kept = arena_copy(&cache->arena, &loaded, sizeof loaded), error);
        TRY_ALLOC(entry = hash_map_insert(&cache->zones, id, NULL), error);
        entry->pointer = loaded.count == 0 && loaded.standard_offset == 0 ? NULL : kept;
    }
    *zone = entry->pointer;
    return SERAC_OK;
}

const time_zone *zone_of_offset(arena *arena, int32_t seconds)
{
    return arena_copy(arena, &(time_zone){.standard_offset = seconds}, sizeof(time_zone));
}

serac_status zone_find(arena *arena, serac_context *context, slice id, const time_zone **zone, serac_error *error)
{
    static const context_service service = {create_cache, destroy_cache};
    const char *prefix;
    int32_t offset;
    *zone = NULL;
    id = expand_short_id(id);
    if (parse_fixed_id(id, &prefix, &offset)) {
        TRY_ALLOC(offset == 0 || (*zone = zone_of_offset(arena, offset)), error);
        return SERAC_OK;
    }
    if (may_be_region(id)) {
        region_cache *cache;
        TRY(context_get_service(context, &service, (void **)&cache, error));
        pthread_mutex_lock(&cache->lock);
        serac_status status = load_region(cache, context, id, zone, error);
        pthread_mutex_unlock(&cache->lock);
        if (status == SERAC_OK || status == SERAC_NO_MEMORY || status == SERAC_CANCELLED)
            return status;
    }
    return fail(error, SERAC_INVALID,
                "'%.*s' is not a time zone: give an offset from -18:00 to +18:00, or a region of the package tzdata "
                "such as Europe/Paris",
                SLICE_ARGS(utf8_prefix(id, ZONE_MAX_ID_SIZE)));
}

serac_status sql_load_zone(arena *arena, serac_context *context, const char *name, const struct time_zone **zone,
                           serac_error *error)
{
    return zone_find(arena, context, slice_from_string(name), zone, error);
}

/* ---- Text. */

void zone_append_offset(buffer *out, int32_t offset, const char *separator, int least, int most)
{
    uint64_t seconds = (uint64_t)abs(offset);
    uint64_t parts[] = {seconds / 60 % 60, seconds % 60};
    int needed = most == 2 && parts[1] != 0 ? 2 : parts[0] != 0;
    buffer_append_byte(out, offset < 0 ? '-' : '+');
    digits_append(out, seconds / 3600, 2);
    for (int i = 0; i < 2 && i < MAX(least, needed); i++) {
        buffer_append_string(out, separator);
        digits_append(out, parts[i], 2);
    }
}

void zone_append_id(buffer *out, const char *id)
{
    slice full = expand_short_id(slice_from_string(id));
    const char *prefix;
    int32_t offset;
    if (!parse_fixed_id(full, &prefix, &offset)) {
        buffer_append(out, full.data, full.size);
        return;
    }
    buffer_append_string(out, offset == 0 && !*prefix ? "Z" : prefix);
    if (offset != 0)
        zone_append_offset(out, offset, ":", 1, 2);
}

serac_status zone_append_name(buffer *out, const char *id, const time_zone *zone, int64_t instant, bool in_full,
                              serac_error *error)
{
    const char *abbreviation = strstr(id, "GMT") || strstr(id, "Greenwich") ? "GMT" : "UTC";
    const char *prefix;
    int32_t fixed;
    if (parse_fixed_id(expand_short_id(slice_from_string(id)), &prefix, &fixed) && (zone || strlen(prefix) < 3)) {
        zone_append_id(out, id);
        return SERAC_OK;
    }
    /* The local mean time of old has the name of today's standard time. */
    bool is_mean_time = zone && zone->count > 0 && floor_divide(instant, MICROS_PER_SECOND) < zone->transitions[0];
    int32_t offset = is_mean_time ? zone->standard_offset : zone_offset_at(zone, instant);
    if (zone)
        abbreviation = offset == zone->standard_offset ? zone->standard_name : zone->daylight_name;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (names[i].minutes * 60 == offset && strcmp(names[i].abbreviation, abbreviation) == 0) {
            buffer_append_string(out, in_full ? names[i].full : abbreviation);
            return SERAC_OK;
        }
    }
    return fail(error, SERAC_UNSUPPORTED,
                "the pattern letter z is not supported for this time in the zone %s: use VV for its id or XXX for its "
                "offset",
                id);
}

const char *zone_scan_name(slice *text, bool in_full)
{
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (names[i].region && scan_word(text, in_full ? names[i].full : names[i].abbreviation))
            return names[i].region;
    }
    return NULL;
}
