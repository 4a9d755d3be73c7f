/* The metadata of a local warehouse that was copied or moved still refers to the old folder. Opening the warehouse
 * rewrites those locations, so that it works in its new place, for other engines too, and never changes the old
 * folder. */
#ifndef SERAC_TABLE_MAINTENANCE_RELOCATE_WAREHOUSE_H
#define SERAC_TABLE_MAINTENANCE_RELOCATE_WAREHOUSE_H

#include "catalog/catalog.h"
#include "catalog/config.h"

/* Call this on a catalog that was just opened for a user. It acts only on a SQLite catalog whose file is not where it
 * was last seen. The tables that were copied or moved with the file are rewritten. The others are recorded as shared
 * with the original catalog, if that still exists. After an interruption, the next call resumes the work. */
serac_status warehouse_settle(serac_catalog *catalog, serac_error *error);

/* catalog_set_open(), followed by warehouse_settle(). */
serac_status warehouse_open(catalog_set *set, const char *name, serac_catalog **catalog, serac_error *error);

/* Like catalog_load_table(). A filesystem catalog cannot list its tables cheaply, so a moved table is rewritten here,
 * when it is loaded. */
serac_status warehouse_load_table(serac_catalog *catalog, table_name name, const loaded_table **table,
                                  serac_error *error);

#endif
