/* Translates the properties of PostgreSQL's JDBC driver, which Java's catalog takes with the prefix "jdbc.", into
 * libpq's parameters. */
#ifndef SERAC_CATALOG_JDBC_POSTGRES_SETTINGS_H
#define SERAC_CATALOG_JDBC_POSTGRES_SETTINGS_H

#include "base/properties.h"

/* `parameters` holds those from the URI. This adds the ones that the URI does not set. A TLS property with no libpq
 * equivalent is refused. */
serac_status postgres_settings_apply(arena *arena, const properties *settings, properties *parameters,
                                     serac_error *error);

#endif
