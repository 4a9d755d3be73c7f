/* Stands in for the Kafka source in a build with SERAC_KAFKA=OFF. */
#include "base/library.h"
#include "ingest/source.h"

serac_status kafka_source_open(const kafka_options *options, record_source **source, serac_error *error)
{
    (void)options, (void)source;
    return fail_switched_off(error, "Kafka", "KAFKA");
}
