/* The catalogs that a user has configured, each opened on first use. Properties come from the options, then from
 * SERAC_* and PYICEBERG_* variables, then from .serac.yaml or .pyiceberg.yaml. */
#ifndef SERAC_CATALOG_CONFIG_H
#define SERAC_CATALOG_CONFIG_H

#include "base/context.h"
#include "base/properties.h"
#include "serac/catalog.h"

/* Safe to share between threads. */
typedef struct catalog_set catalog_set;

/* `catalog`, `warehouse` and `overrides` are the flags --catalog, --warehouse and --set; each may be NULL. It reads the
 * configuration, and neither contacts nor creates anything. */
serac_status catalog_set_new(serac_context *context, const char *catalog, const char *warehouse,
                             const properties *overrides, catalog_set **set, serac_error *error);
void catalog_set_free(catalog_set *set);

/* The name of the catalog that the flags and variables chose. */
const char *catalog_set_current(const catalog_set *set);
/* Every configured name, the current one first. */
const string_list *catalog_set_names(const catalog_set *set);
/* The properties of a catalog (NULL for the current one) without opening it, or NULL when there is none of that name.
 * They serve a file_io for locations outside any table. */
const properties *catalog_set_settings(const catalog_set *set, const char *name);

/* Opens a catalog (NULL for the current one), which the set owns. `prepare` is called once, before anyone uses the
 * catalog. Most callers want warehouse_open(), which passes the function that repairs a moved warehouse. */
typedef serac_status catalog_preparation(serac_catalog *catalog, serac_error *error);
serac_status catalog_set_open(catalog_set *set, const char *name, catalog_preparation *prepare, serac_catalog **catalog,
                              serac_error *error);

#endif
