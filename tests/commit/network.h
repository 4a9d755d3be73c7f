/* Puts an unreliable network between the scheduler's tasks and their catalog and storage. Every call takes time, in
 * which the others run, and now and then a request or its reply is lost. The tasks do not queue for commits, as if each
 * were on a machine of its own, and the library's clock and entropy are the scheduler's. */
#ifndef SERAC_TESTS_COMMIT_NETWORK_H
#define SERAC_TESTS_COMMIT_NETWORK_H

#include "catalog/catalog.h"

/* Each is called in the task that caused the event, at the moment when it takes effect. */
typedef struct network_events {
    void (*committed)(const table_metadata *version);
    void (*deleted)(void);
    void (*lost)(void);
} network_events;

void network_start(const network_events *events);
/* Routes a catalog's calls through the network. */
void network_attach(serac_catalog *catalog);
void network_stop(void);

#endif
