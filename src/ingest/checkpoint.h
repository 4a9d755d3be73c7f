/* How far a table has read a topic. Each commit of an ingest records that twice, as a JSON array with the next offset
 * of each partition: in its snapshot's summary, and in a table property, which survives expiry and compaction. */
#ifndef SERAC_INGEST_CHECKPOINT_H
#define SERAC_INGEST_CHECKPOINT_H

#include "ingest/source.h"
#include "metadata/changes.h"

typedef struct checkpoint {
    char *key;                        /* the property of the topic */
    partition_offsets stored;         /* as the table had them when the pending records began */
    const partition_offsets *reached; /* by those records, with 0 for a partition that gave none. Set for each commit */
    bool overtaken;                   /* another ingest has committed some of the same records */
} checkpoint;

/* At the beginning of the topic. */
serac_status checkpoint_init(checkpoint *position, const char *topic, serac_error *error);
/* Starts again from what the table records. */
serac_status checkpoint_load(checkpoint *position, const table_metadata *table, serac_error *error);
/* After the commit of all that was reached. */
serac_status checkpoint_settle(checkpoint *position, serac_error *error);
void checkpoint_free(checkpoint *position);

/* The property's value once the pending records are added to `table`. If another writer has advanced the table's offset
 * in a partition that they come from, it sets `overtaken` and fails with SERAC_CONFLICT. */
serac_status checkpoint_text(checkpoint *position, arena *arena, const table_metadata *table, const char **text,
                             serac_error *error);

/* A metadata_action of a checkpoint, which sets the property. Since it runs on each attempt of a commit, no record is
 * committed twice. */
serac_status checkpoint_action(void *argument, arena *arena, const table_metadata *base, metadata_changes *changes,
                               serac_error *error);

#endif
