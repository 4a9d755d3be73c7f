/* Shared libraries that are loaded on first use, so that start-up is quick and each is needed only by its feature.
 *
 *     #define KAFKA_FUNCTIONS(X) X(rd_kafka_new) X(rd_kafka_destroy)
 *     typedef struct kafka_api { KAFKA_FUNCTIONS(LIBRARY_MEMBER) } kafka_api;
 *     static const library_spec kafka_library = {SYSTEM_LIBRARY("rdkafka", ".1"), "Kafka",
 *                                                "the package librdkafka1", KAFKA_FUNCTIONS(LIBRARY_SYMBOL)};
 *     TRY(library_load(&kafka_library, &consumer->api, error));
 */
#ifndef SERAC_BASE_LIBRARY_H
#define SERAC_BASE_LIBRARY_H

#include "base/error.h"
#include "base/system.h"

#define LIBRARY_MEMBER(function) __typeof__(&function) function;
#define LIBRARY_SYMBOL(function) #function "\0"

typedef struct library_spec {
    const char *file_name;
    const char *feature; /* what needs it, for the error */
    const char *install; /* what to install, for the error */
    const char *symbols; /* names, each ended by a zero byte */
} library_spec;

/* Fills `functions`, a struct of one pointer for each symbol. The library is looked for along the run path of
 * libserac and then the system's, and stays loaded until the process ends. */
serac_status library_load(const library_spec *library, void *functions, serac_error *error);

/* Refuses a part that the build left out (cmake/switches.cmake): fail_switched_off(error, "Kafka", "KAFKA"). */
#define fail_switched_off(error, feature, name)                                                                        \
    fail(error, SERAC_UNSUPPORTED,                                                                                     \
         "this build of serac has no support for " feature ": it was built with SERAC_" name "=OFF")

#endif
