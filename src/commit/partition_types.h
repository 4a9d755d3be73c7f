/* The partition type of each of a table's specs, computed when it is first needed. */
#ifndef SERAC_COMMIT_PARTITION_TYPES_H
#define SERAC_COMMIT_PARTITION_TYPES_H

#include "manifest/data_file.h"
#include "metadata/table_metadata.h"

/* Set the first two members and zero the last. */
typedef struct partition_types {
    arena *arena;
    const table_metadata *metadata;
    const data_type **types; /* in the order of the metadata's specs */
} partition_types;

/* SERAC_INVALID when the table has no such spec. */
serac_status partition_types_get(partition_types *known, int32_t spec_id, const data_type **type, serac_error *error);
/* Replaces the contents of `key` with bytes that identify the file's spec and partition. */
serac_status partition_types_key(partition_types *known, const data_file *file, buffer *key, serac_error *error);

#endif
