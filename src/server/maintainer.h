/* Automatic maintenance of every table, on one thread of the server. */
#ifndef SERAC_SERVER_MAINTAINER_H
#define SERAC_SERVER_MAINTAINER_H

#include "server/state.h"

serac_status maintainer_start(server *owner, serac_error *error);
/* Waits for the thread, if there is one, which ends when the context is cancelled. */
void maintainer_join(server *owner);

#endif
