/* Other tables that keep files in a table's folders. Their files look like orphans, and must be spared. */
#ifndef SERAC_TABLE_MAINTENANCE_CLEANUP_NEIGHBOURS_H
#define SERAC_TABLE_MAINTENANCE_CLEANUP_NEIGHBOURS_H

#include "table/maintenance/cleanup/garbage.h"

/* Spares all that the other tables of the catalog reach, where their locations overlap `folders`. This finds tables
 * that were registered from the same metadata, and those that keep only their data here. */
serac_status spare_catalog_neighbours(garbage *files, const serac_table *table, const folder_list *folders,
                                      serac_error *error);

/* Spares the tables, of any catalog or none, that some metadata files under the table's folders belong to: the whole
 * folder of one that is nested, and all that is reached by one that shares the location. */
serac_status spare_listed_neighbours(garbage *files, const serac_table *table, const string_list *metadata_files,
                                     serac_error *error);

#endif
