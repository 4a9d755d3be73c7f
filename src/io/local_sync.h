/* The local files and folders that were changed but are not yet durable. Safe to share between threads. */
#ifndef SERAC_IO_LOCAL_SYNC_H
#define SERAC_IO_LOCAL_SYNC_H

#include "base/context.h"
#include "base/slice.h"

typedef struct sync_set sync_set;

/* NULL when memory ran out. */
sync_set *sync_set_new(serac_context *context);
void sync_set_free(sync_set *set);
serac_context *sync_set_context(const sync_set *set);

/* Notes that the content of the file at `path` changed. */
serac_status sync_set_add_content(sync_set *set, const char *path, serac_error *error);
/* Notes that `path` is a new name in its folder. */
serac_status sync_set_add_name(sync_set *set, const char *path, serac_error *error);

/* Notes that the file at `path` is being deleted. Any other file that is missing fails the flush. */
void sync_set_forget(sync_set *set, const char *path);

/* Returns once all that was noted before the call is durable, whichever thread synced it. */
serac_status sync_set_flush(sync_set *set, serac_error *error);

#endif
