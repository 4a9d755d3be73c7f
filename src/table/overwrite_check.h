/* Keeps an export from replacing a file that a catalog or a table depends on. */
#ifndef SERAC_TABLE_OVERWRITE_CHECK_H
#define SERAC_TABLE_OVERWRITE_CHECK_H

#include "catalog/config.h"

/* Refuses a local path that is part of a SQLite database, is a file in the "data" or "metadata" folder of any table, or
 * is any other file that a table of the current catalog refers to. Links are followed. `catalogs` may be NULL. */
serac_status check_safe_to_overwrite(serac_context *context, catalog_set *catalogs, const char *path,
                                     serac_error *error);

#endif
