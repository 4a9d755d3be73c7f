/* Tables and views whose metadata a REST server keeps. */
#ifndef SERAC_CATALOG_REST_OPERATIONS_H
#define SERAC_CATALOG_REST_OPERATIONS_H

#include "catalog/backend.h"

extern const metadata_operations rest_operations;

/* Whether the server has views. One that lists no routes is taken to have none, unless view-endpoints-supported is set.
 */
bool rest_has_views(const serac_catalog *catalog);

#endif
