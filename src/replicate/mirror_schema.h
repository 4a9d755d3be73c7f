/* The schema of a mirror: the source's columns in their order, with its key as the identifier fields. */
#ifndef SERAC_REPLICATE_MIRROR_SCHEMA_H
#define SERAC_REPLICATE_MIRROR_SCHEMA_H

#include "metadata/changes.h"
#include "replicate/source_table.h"

serac_status mirror_schema_new(arena *arena, const source_table *source, const schema **result, serac_error *error);
bool mirror_schema_fits(const schema *current, const source_table *source);

typedef struct schema_move {
    const source_table *from; /* which the schema fits; or NULL to match columns by name */
    const source_table *to;
} schema_move;

/* A metadata_action of a schema_move. A type that Iceberg cannot promote is SERAC_INVALID. */
serac_status mirror_schema_follow(void *argument, arena *arena, const table_metadata *base, metadata_changes *changes,
                                  serac_error *error);

#endif
