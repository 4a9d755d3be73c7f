/* The access to storage that a REST catalog grants with a table: vended credentials, which are fetched again before
 * they expire, and remote signing. */
#ifndef SERAC_CATALOG_REST_ACCESS_H
#define SERAC_CATALOG_REST_ACCESS_H

#include "catalog/backend.h"

/* The file_io for a table that `reply`, a LoadTableResult, describes; the caller releases it. `earlier` may be NULL: it
 * is the file_io of another version of the same table, which then takes the new credentials and is given again. */
serac_status rest_table_io(serac_catalog *catalog, table_name name, const json_t *reply, file_io *earlier, file_io **io,
                           serac_error *error);

/* The bearer token that the catalog last gave for requests about the table of this file_io, copied into `arena`. NULL
 * when there is none, and then the catalog's own credentials serve. */
const char *rest_table_token(const file_io *io, arena *arena);

/* If `reply`, a completed plan, has credentials, replaces `*io`, a table's, by a file_io with those alone. `plan_id`
 * may be NULL. */
serac_status rest_plan_io(const json_t *reply, const char *plan_id, file_io **io, serac_error *error);

#endif
