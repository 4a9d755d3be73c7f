/* The names that Kafka Connect gives types inside an Avro schema, such as io.debezium.time.MicroTimestamp. */
#ifndef SERAC_INGEST_AVRO_NAMES_H
#define SERAC_INGEST_AVRO_NAMES_H

#include "base/json.h"

/* Appends a Connect schema, with only what debezium.h needs, for the last of an array of Avro schemas. Each may use the
 * types of those before it. They must have passed avro_schema_parse(), which bounds their size. */
serac_status avro_names_append(buffer *out, const json_t *schemas, serac_error *error);

#endif
