#include "catalog/config.h"

#include <pthread.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
#include "catalog/catalog.h"
#include "catalog/config_file.h"
#include "net/secret_file.h"

#define DEFAULT_CATALOG "default"

struct catalog_set {
    serac_context *context;
    configuration config;
    catalog_config *current;
    string_list names;
    pthread_mutex_t mutex;
    serac_catalog **opened; /* beside config.catalogs */
    arena arena;
};

/* S3__ACCESS_KEY_ID becomes s3.access-key-id. */
static char *key_of_variable(arena *arena, const char *from, const char *end)
{
    buffer key = {0};
    for (const char *at = from; at < end; at++) {
        char letter = *at >= 'A' && *at <= 'Z' ? (char)(*at - 'A' + 'a') : *at;
        if (letter == '_' && at + 1 < end && at[1] == '_') {
            letter = '.';
            at++;
        }
        buffer_append_byte(&key, letter == '_' ? '-' : (uint8_t)letter);
    }
    return buffer_finish(&key, arena);
}

/* A variable cannot tell a dash from an underscore, so either spelling of a known name is taken for it. */
static catalog_config *catalog_of_variable(catalog_set *set, char *name)
{
    catalog_config *catalog = configuration_find(&set->config, name);
    if (catalog)
        return catalog;
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
    return configuration_add(&set->arena, &set->config, name);
}

static serac_status read_variables(catalog_set *set, const char *prefix, serac_error *error)
{
    for (char **entry = environ; *entry; entry++) {
        if (strncasecmp(*entry, prefix, strlen(prefix)) != 0)
            continue;
        const char *name = *entry + strlen(prefix);
        const char *name_end = strstr(name, "__");
        const char *equals = strchr(name, '=');
        if (!name_end || !equals || name_end > equals || !equals[1])
            continue;
        char *spelled = key_of_variable(&set->arena, name, name_end);
        const char *key = key_of_variable(&set->arena, name_end + 2, equals);
        catalog_config *catalog = spelled ? catalog_of_variable(set, spelled) : NULL;
        TRY_ALLOC(key && catalog && properties_set(&set->arena, &catalog->settings, key, equals + 1), error);
    }
    return SERAC_OK;
}

static serac_status fail_no_catalog(const catalog_set *set, const char *name, serac_error *error)
{
    const char *nearest = text_nearest(name, set->names.items + 1, set->names.count - 1);
    if (nearest)
        return fail(error, SERAC_NOT_FOUND, "no catalog is called %s; did you mean %s?", name, nearest);
    return fail(error, SERAC_NOT_FOUND, "no catalog is called %s in .serac.yaml, .pyiceberg.yaml or SERAC_CATALOG__*",
                name);
}

static serac_status list_names(catalog_set *set, serac_error *error)
{
    TRY_ALLOC(list_push(&set->arena, &set->names, set->current->name), error);
    for (size_t i = 0; i < set->config.catalogs.count; i++) {
        if (set->config.catalogs.items[i] != set->current)
            TRY_ALLOC(list_push(&set->arena, &set->names, set->config.catalogs.items[i]->name), error);
    }
    TRY_ALLOC(set->opened = arena_new(&set->arena, serac_catalog *, set->config.catalogs.count), error);
    return SERAC_OK;
}

static bool set_current(catalog_set *set, const char *key, const char *text)
{
    return !text || properties_set(&set->arena, &set->current->settings, key, text);
}

/* Each source is laid over the weaker ones before it. */
static serac_status gather(catalog_set *set, const char *chosen, const char *warehouse, const properties *overrides,
                           serac_error *error)
{
    arena *arena = &set->arena;
    TRY(configuration_read_file(arena, &set->config, error));
    const char *configured = set->config.default_catalog ? set->config.default_catalog : DEFAULT_CATALOG;
    chosen =
        chosen ? chosen : environment_get("SERAC_CATALOG", environment_get("PYICEBERG_DEFAULT_CATALOG", configured));
    const char *uri = strchr(chosen, ':') ? chosen : NULL;
    bool known = uri || strcmp(chosen, DEFAULT_CATALOG) == 0 || configuration_find(&set->config, chosen);
    TRY_ALLOC(set->current = configuration_add(arena, &set->config, uri ? DEFAULT_CATALOG : chosen), error);

    /* Credentials that the file holds for one server must not be sent to another. */
    if (uri && strcmp(uri, properties_get(&set->current->settings, "uri", uri)) != 0)
        set->current->settings = (properties){0};
    TRY(read_variables(set, "PYICEBERG_CATALOG__", error));
    const char *weaker_warehouse = properties_get(&set->current->settings, "warehouse", NULL);
    properties_remove(&set->current->settings, "warehouse");
    TRY(read_variables(set, "SERAC_CATALOG__", error));
    known |= set->current->settings.count || weaker_warehouse || warehouse || (overrides && overrides->count);
    if (!warehouse)
        warehouse =
            properties_get(&set->current->settings, "warehouse", environment_get("SERAC_WAREHOUSE", weaker_warehouse));
    if (uri)
        properties_remove(&set->current->settings, "type");
    TRY_ALLOC(set_current(set, "uri", uri) && set_current(set, "warehouse", warehouse), error);
    TRY_ALLOC(!overrides || properties_merge(arena, &set->current->settings, overrides), error);

    TRY(list_names(set, error));
    return known ? SERAC_OK : fail_no_catalog(set, chosen, error);
}

serac_status catalog_set_new(serac_context *context, const char *catalog, const char *warehouse,
                             const properties *overrides, catalog_set **set, serac_error *error)
{
    catalog_set *made = memory_new(catalog_set, 1);
    TRY_ALLOC(made, error);
    made->context = context;
    pthread_mutex_init(&made->mutex, NULL);
    serac_status status = gather(made, catalog, warehouse, overrides, error);
    if (status != SERAC_OK) {
        catalog_set_free(made);
        return status;
    }
    *set = made;
    return SERAC_OK;
}

void catalog_set_free(catalog_set *set)
{
    if (!set)
        return;
    for (size_t i = 0; set->opened && i < set->config.catalogs.count; i++)
        catalog_close(set->opened[i]);
    pthread_mutex_destroy(&set->mutex);
    arena_free(&set->arena);
    memory_free(set);
}

const char *catalog_set_current(const catalog_set *set)
{
    return set->current->name;
}

const string_list *catalog_set_names(const catalog_set *set)
{
    return &set->names;
}

const properties *catalog_set_settings(const catalog_set *set, const char *name)
{
    const catalog_config *config = name ? configuration_find(&set->config, name) : set->current;
    return config ? &config->settings : NULL;
}

serac_status catalog_set_open(catalog_set *set, const char *name, catalog_preparation *prepare, serac_catalog **catalog,
                              serac_error *error)
{
    const catalog_config *config = name ? configuration_find(&set->config, name) : set->current;
    if (!config)
        return fail_no_catalog(set, name, error);
    size_t index = 0;
    while (set->config.catalogs.items[index] != config)
        index++;
    serac_status status = SERAC_OK;
    pthread_mutex_lock(&set->mutex);
    if (!set->opened[index]) {
        serac_catalog *opened = NULL;
        status = catalog_open(set->context, config->name, &config->settings, &opened, error);
        if (status == SERAC_OK)
            status = prepare(opened, error);
        if (status == SERAC_OK)
            set->opened[index] = opened;
        else
            catalog_close(opened);
    }
    *catalog = set->opened[index];
    pthread_mutex_unlock(&set->mutex);
    return status;
}
