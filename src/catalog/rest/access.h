/* The access to storage that a REST catalog grants with a table: vended credentials, which are fetched again before
 * they expire, and remote signing. */
#ifndef SERAC_CATALOG_REST_ACCESS_H
#define SERAC_CATALOG_REST_ACCESS_H

#include "catalog/backend.h"

/* Returns the file_io for the table in `reply`, a LoadTableResult. The caller releases it. `earlier` is NULL, or the
 * file_io of another version of the same table, which is then updated with the new credentials and returned. */
serac_status rest_table_io(serac_catalog *catalog, table_name name, const json_t *reply, file_io *earlier, file_io **io,
                           serac_error *error);

/* The bearer token that the catalog last sent for requests about this file_io's table, copied into `arena`. If it is
 * NULL, use the catalog's own credentials. */
const char *rest_table_token(const file_io *io, arena *arena);

/* If `reply`, a completed plan, has credentials, replaces the table's file_io in `*io` with one that has only those
 * credentials. `plan_id` may be NULL. */
serac_status rest_plan_io(const json_t *reply, const char *plan_id, file_io **io, serac_error *error);

#endif
