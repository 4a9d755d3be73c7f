/* Ordered string settings: table properties, snapshot summaries, catalog configuration. A zeroed struct means none.
 * Lookups accept NULL for no properties. */
#ifndef SERAC_BASE_PROPERTIES_H
#define SERAC_BASE_PROPERTIES_H

#include "base/list.h"

typedef struct property {
    const char *key;
    const char *value;
} property;

typedef LIST(property) properties;

/* The value of `key`, or `fallback`. */
const char *properties_get(const properties *settings, const char *key, const char *fallback);

/* Each gives `fallback` for a missing key, and an error that names the key for a malformed value. */
serac_status properties_get_integer(const properties *settings, const char *key, int64_t fallback, int64_t *number,
                                    serac_error *error);
serac_status properties_get_real(const properties *settings, const char *key, double fallback, double *number,
                                 serac_error *error);
serac_status properties_get_boolean(const properties *settings, const char *key, bool fallback, bool *on,
                                    serac_error *error);

/* These copy keys and values into `arena`, replace earlier values, and give false when memory ran out. */
bool properties_set(arena *arena, properties *settings, const char *key, const char *value);
bool properties_merge(arena *arena, properties *settings, const properties *from);
/* The same, and sets `*changed` if any value is new. */
bool properties_update(arena *arena, properties *settings, const properties *from, bool *changed);

void properties_remove(properties *settings, const char *key);
/* Sorts by key. */
void properties_sort(properties *settings);

#endif
