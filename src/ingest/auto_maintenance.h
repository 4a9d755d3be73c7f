/* What keeps a table that is fed for days quick to read and small to load. Losing to another writer only puts it off.
 */
#ifndef SERAC_INGEST_AUTO_MAINTENANCE_H
#define SERAC_INGEST_AUTO_MAINTENANCE_H

#include "table/table.h"

/* Adds the properties of a table that is created for a stream; false when memory ran out. */
bool auto_maintenance_set_defaults(arena *arena, properties *settings);

/* Whether there is work after that many commits. */
bool auto_maintenance_is_due(int64_t commit_count);

/* Call it after each commit, with how many the ingest has made and the bytes that the last one wrote. When it is time,
 * it merges small files, and expires snapshots as the table's properties say. */
serac_status auto_maintenance_after_commit(serac_table *table, const char *branch, int64_t commit_count,
                                           int64_t bytes_written, bool writes_deletes, serac_error *error);

#endif
