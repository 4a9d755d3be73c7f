/* Threads for calls that wait on a disk, such as syncs and unlinks. A device serves several of them with one flush or
 * one journal commit, so there are more of these threads than processors. */
#ifndef SERAC_IO_DISK_POOL_H
#define SERAC_IO_DISK_POOL_H

#include "base/pool.h"

/* As pool_for(), but it does not heed cancellation. */
serac_status disk_pool_for(serac_context *context, size_t count, pool_body *body, void *argument, serac_error *error);

#endif
