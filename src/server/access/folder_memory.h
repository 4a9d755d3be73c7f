/* Remembers the folders that each table's metadata names, so that checking a location against all tables reads only
 * those that have changed since the last check. Any thread may use it. */
#ifndef SERAC_SERVER_ACCESS_FOLDER_MEMORY_H
#define SERAC_SERVER_ACCESS_FOLDER_MEMORY_H

#include "catalog/catalog.h"

/* Copies a table's folders into `arena`, and sets `*known`, if they were remembered for this metadata file. */
serac_status folder_memory_recall(serac_context *context, table_name name, const char *metadata_location, arena *arena,
                                  string_list *folders, bool *known, serac_error *error);
serac_status folder_memory_store(serac_context *context, table_name name, const char *metadata_location,
                                 const string_list *folders, serac_error *error);

#endif
