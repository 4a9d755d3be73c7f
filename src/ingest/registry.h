/* Avro records in the framing of Confluent's schema registry: a zero byte, a big-endian schema id, and the datum. */
#ifndef SERAC_INGEST_REGISTRY_H
#define SERAC_INGEST_REGISTRY_H

#include "arrow/data_type.h"
#include "base/context.h"
#include "base/properties.h"
#include "text/json_tape.h"

typedef struct schema_registry schema_registry;

/* `settings` may hold "credential" (USER:PASSWORD) or "token", and what net/http.h reads. Both must outlive it. */
serac_status registry_new(serac_context *context, const char *url, const properties *settings,
                          schema_registry **registry, serac_error *error);
/* Accepts NULL. */
void registry_free(schema_registry *registry);

static inline bool registry_frames(slice record)
{
    return record.size > 0 && record.data[0] == 0;
}

/* Gives a record as JSON, with bytes in hexadecimal, valid until the next call; the type that it was written with; and
 * the names of its types, as in avro_names.h, or NULL. Only a malformed record is SERAC_INVALID: a schema that cannot
 * be had or used says nothing against the record. */
serac_status registry_decode(schema_registry *registry, slice record, slice *json, const data_type **type,
                             const tape_node **names, serac_error *error);

#endif
