#include "base/properties.h"

#include <stdlib.h>

#include "base/hash_map.h"
#include "base/text.h"

static property *find(const properties *settings, const char *key)
{
    for (size_t i = 0; settings && i < settings->count; i++) {
        if (strcmp(settings->items[i].key, key) == 0)
            return &settings->items[i];
    }
    return NULL;
}

const char *properties_get(const properties *settings, const char *key, const char *fallback)
{
    const property *found = find(settings, key);
    return found ? found->value : fallback;
}

serac_status properties_get_integer(const properties *settings, const char *key, int64_t fallback, int64_t *number,
                                    serac_error *error)
{
    const char *text = properties_get(settings, key, NULL);
    *number = fallback;
    if (text && !text_to_integer(slice_from_string(text), number))
        return fail(error, SERAC_INVALID, "%s must be a whole number, not '%s'", key, text);
    return SERAC_OK;
}

serac_status properties_get_real(const properties *settings, const char *key, double fallback, double *number,
                                 serac_error *error)
{
    const char *text = properties_get(settings, key, NULL);
    *number = fallback;
    if (text && !text_to_real(slice_from_string(text), number))
        return fail(error, SERAC_INVALID, "%s must be a number, not '%s'", key, text);
    return SERAC_OK;
}

serac_status properties_get_boolean(const properties *settings, const char *key, bool fallback, bool *on,
                                    serac_error *error)
{
    const char *text = properties_get(settings, key, NULL);
    *on = text ? text_is_word(slice_from_string(text), "true") : fallback;
    if (text && !*on && !text_is_word(slice_from_string(text), "false"))
        return fail(error, SERAC_INVALID, "%s must be true or false, not '%s'", key, text);
    return SERAC_OK;
}

bool properties_set(arena *arena, properties *settings, const char *key, const char *value)
{
    property *found = find(settings, key);
    property copy = {found ? found->key : arena_strdup(arena, key), arena_strdup(arena, value)};
    if (!copy.key || !copy.value)
        return false;
    if (!found)
        return list_push(arena, settings, copy);
    *found = copy;
    return true;
}

/* `places` leads from each key to its property, and `settings` has room for one more. */
static bool update_one(arena *arena, properties *settings, hash_map *places, property update, bool *changed)
{
    hash_entry *place = hash_map_insert(places, slice_from_string(update.key), NULL);
    if (!place)
        return false;
    property *found = place->pointer;
    if (found && strcmp(found->value, update.value) == 0)
        return true;
    property copy = {found ? found->key : arena_strdup(arena, update.key), arena_strdup(arena, update.value)};
    if (!copy.key || !copy.value)
        return false;
    place->pointer = found = found ? found : &settings->items[settings->count++];
    *found = copy;
    *changed = true;
    return true;
}

bool properties_update(arena *arena, properties *settings, const properties *from, bool *changed)
{
    if (!from || from->count == 0)
        return true;
    hash_map places = {0};
    bool ok = list_reserve(arena, settings, from->count);
    for (size_t i = settings->count; ok && i-- > 0;) {
        hash_entry *place = hash_map_insert(&places, slice_from_string(settings->items[i].key), NULL);
        if ((ok = place != NULL))
            place->pointer = &settings->items[i];
    }
    for (size_t i = 0; ok && i < from->count; i++)
        ok = update_one(arena, settings, &places, from->items[i], changed);
    hash_map_free(&places);
    return ok;
}

bool properties_merge(arena *arena, properties *settings, const properties *from)
{
    return properties_update(arena, settings, from, &(bool){false});
}

void properties_remove(properties *settings, const char *key)
{
    property *found = find(settings, key);
    if (!found)
        return;
    settings->count--;
    memmove(found, found + 1, (size_t)(settings->items + settings->count - found) * sizeof *found);
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(((const property *)a)->key, ((const property *)b)->key);
}

void properties_sort(properties *settings)
{
    if (settings->count)
        qsort(settings->items, settings->count, sizeof(property), compare_keys);
}
