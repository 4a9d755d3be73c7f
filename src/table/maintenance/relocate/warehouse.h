/* A local warehouse that was copied or moved still names its old folder in every location. Opening it rewrites those,
 * so that it is whole where it now lies, for other engines too, and never changes the old folder. */
#ifndef SERAC_TABLE_MAINTENANCE_RELOCATE_WAREHOUSE_H
#define SERAC_TABLE_MAINTENANCE_RELOCATE_WAREHOUSE_H

#include "catalog/catalog.h"
#include "catalog/config.h"

/* Call it on a catalog that was just opened for a user. It does nothing but to a SQLite catalog whose file is not where
 * it was last seen. The tables that came along with the file are rewritten. The others are now shared with the original
 * catalog, if that still exists. After an interruption, the next call goes on. */
serac_status warehouse_settle(serac_catalog *catalog, serac_error *error);

/* catalog_set_open(), with that call. */
serac_status warehouse_open(catalog_set *set, const char *name, serac_catalog **catalog, serac_error *error);

/* catalog_load_table(). A filesystem catalog cannot list its tables cheaply, so each is rewritten when it is loaded. */
serac_status warehouse_load_table(serac_catalog *catalog, table_name name, const loaded_table **table,
                                  serac_error *error);

#endif
