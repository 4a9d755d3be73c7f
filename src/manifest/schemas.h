/* The structs that the spec defines for manifests and manifest lists. Each gives NULL when memory ran out. */
#ifndef SERAC_MANIFEST_SCHEMAS_H
#define SERAC_MANIFEST_SCHEMAS_H

#include "arrow/data_type.h"

/* In place of a format version: as metadata tables show a file, with every field of version 3 and `spec_id`, and
 * without `partition` when that has no fields. */
#define METADATA_TABLE_LAYOUT 4

const data_type *data_file_type(arena *arena, int32_t format_version, const data_type *partition_type);
const data_type *manifest_entry_type(arena *arena, int32_t format_version, const data_type *partition_type);
const data_type *manifest_file_type(arena *arena, int32_t format_version);

#endif
