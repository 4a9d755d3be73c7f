/* From the properties of PostgreSQL's JDBC driver, which Java's catalog takes after "jdbc.", to libpq's parameters. */
#ifndef SERAC_CATALOG_JDBC_POSTGRES_SETTINGS_H
#define SERAC_CATALOG_JDBC_POSTGRES_SETTINGS_H

#include "base/properties.h"

/* Adds to `parameters`, which holds those of the URI, what that leaves unsaid. A property about TLS that libpq has no
 * counterpart for is refused. */
serac_status postgres_settings_apply(arena *arena, const properties *settings, properties *parameters,
                                     serac_error *error);

#endif
