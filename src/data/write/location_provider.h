/* Names the files of one write, in the layout that the table's properties ask for:
 *
 *     DATA/shipped_month=2024-06/UUID-00001.parquet
 *     DATA/0101/0110/1001/10110010/shipped_month=2024-06/UUID-00001.parquet     with write.object-storage.enabled
 */
#ifndef SERAC_DATA_WRITE_LOCATION_PROVIDER_H
#define SERAC_DATA_WRITE_LOCATION_PROVIDER_H

#include "base/random.h"
#include "metadata/table_metadata.h"

typedef struct location_provider {
    const char *data_folder;
    const char *table_context; /* "namespace/table", when hashed files lie outside the table's folder; else NULL */
    bool hashed;
    bool partition_folders;
    char write_id[UUID_TEXT_SIZE];
    atomic_uint file_count;
} location_provider;

serac_status location_provider_init(location_provider *provider, arena *arena, const table_metadata *table,
                                    serac_error *error);

/* A new location that ends in `suffix`, from any thread; NULL when memory ran out. `spec` is NULL for a file that
 * belongs to no partition. */
const char *location_provider_next(location_provider *provider, arena *arena, const partition_spec *spec,
                                   const data_type *partition_type, const value *partition, const char *suffix);

#endif
