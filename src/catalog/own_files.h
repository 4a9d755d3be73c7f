/* The files that a catalog keeps for itself, which may lie in a table's folder. */
#ifndef SERAC_CATALOG_OWN_FILES_H
#define SERAC_CATALOG_OWN_FILES_H

#include "catalog/catalog.h"

/* The start of the local paths of a SQLite catalog's database, journals and lock file; empty for other catalogs. */
slice catalog_own_files_prefix(const serac_catalog *catalog);

#endif
