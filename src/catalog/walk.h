/* Every table of a catalog. */
#ifndef SERAC_CATALOG_WALK_H
#define SERAC_CATALOG_WALK_H

#include "catalog/catalog.h"

/* `name` is valid during the call. */
typedef serac_status table_name_visitor(void *argument, table_name name, serac_error *error);

/* Namespaces that vanish meanwhile, or that this user may not list, are passed over. */
serac_status catalog_visit_tables(serac_catalog *catalog, table_name_visitor *visit, void *argument,
                                  serac_error *error);

/* The name of a table's current metadata file, without reading it. It is NULL when there is no such table, or when this
 * kind of catalog cannot give a name that stands for one version alone. */
serac_status catalog_table_version(serac_catalog *catalog, table_name name, arena *arena, const char **location,
                                   serac_error *error);

#endif
