#include "base/properties.h"

#include <stdlib.h>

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

bool properties_merge(arena *arena, properties *settings, const properties *from)
{
    for (size_t i = 0; from && i < from->count; i++) {
        if (!properties_set(arena, settings, from->items[i].key, from->items[i].value))
            return false;
    }
    return true;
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
