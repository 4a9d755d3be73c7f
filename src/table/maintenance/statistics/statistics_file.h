/* What table statistics and partition statistics share: choosing a snapshot, naming the file, and committing it. */
#ifndef SERAC_TABLE_MAINTENANCE_STATISTICS_STATISTICS_FILE_H
#define SERAC_TABLE_MAINTENANCE_STATISTICS_STATISTICS_FILE_H

#include "table/read/scan.h"

/* Writes the file at `file->path`, and fills in the rest of `file`, in `arena`. It may decide to write none, and then
 * sets the path to NULL. After a failure no file is left. */
typedef serac_status statistics_writer(void *argument, arena *arena, const serac_table *table, table_version version,
                                       statistics_file *file, serac_error *error);

typedef struct statistics_kind {
    update_kind update;
    const char *prefix; /* of the file's name */
    const char *extension;
    statistics_writer *write;
} statistics_kind;

serac_status statistics_compute(arena *arena, serac_table *table, int64_t snapshot_id, const statistics_kind *kind,
                                void *argument, const char **location, serac_error *error);

#endif
