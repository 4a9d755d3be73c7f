/* Which tables of a catalog keep files in which folders. It finds the sharing that left no note: what other engines
 * registered or imported, and folders that several tables write to. */
#ifndef SERAC_TABLE_MAINTENANCE_CLEANUP_CENSUS_H
#define SERAC_TABLE_MAINTENANCE_CLEANUP_CENSUS_H

#include "table/maintenance/cleanup/garbage.h"
#include "table/table.h"

typedef enum census_depth {
    CENSUS_NOT_TAKEN,
    /* Each table's metadata file, and the manifests of those that have imported files. This finds every table that can
     * reach a file which another table wrote. */
    CENSUS_FOLDERS,
    /* Every table's manifests, which also finds the folders that a table once wrote to and no longer names. */
    CENSUS_EVERY_FILE,
} census_depth;

/* Zeroed is ready. It is taken when it is first needed, and then serves any number of tables of one catalog, so that
 * maintaining all of them reads each a fixed number of times. One thread uses it at a time. */
typedef struct catalog_census {
    census_depth depth;
    LIST(table_name) tables;
    hash_map users; /* from a folder, or a table's UUID, to a list of positions in `tables` */
    location_resolver resolver;
    buffer key;
    arena memory;
} catalog_census;

void census_free(catalog_census *census);

/* Spares the files that the other tables of `table`'s catalog reach now. A table that is broken, or is hidden from this
 * user, is passed over, since it must not stop the maintenance of all others. `census` may be NULL. */
serac_status census_spare(catalog_census *census, const serac_table *table, census_depth depth, garbage *files,
                          serac_error *error);

/* Whether any table of the catalog reaches the file. */
serac_status catalog_uses_file(serac_catalog *catalog, const char *location, bool *is_used, serac_error *error);

#endif
