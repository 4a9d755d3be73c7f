/* The threads and the memory budget that operations share. */
#ifndef SERAC_CONTEXT_H
#define SERAC_CONTEXT_H

#include <stddef.h>
#include <stdint.h>

#include "serac/status.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Threads may share a context. The child of a fork() may keep using it, if no call was running at the fork. */
typedef struct serac_context serac_context;

/* Set `size` to sizeof the struct. A member left zero takes its default. */
typedef struct serac_context_options {
    size_t size;
    size_t threads;             /* default: the processors this process may use */
    uint64_t memory;            /* bytes; default: a quarter of the machine's or the container's memory */
    const char *temp_directory; /* where work past the budget spills; default: $TMPDIR, else /tmp */
} serac_context_options;

/* Creates a context. `options` may be NULL. The context must outlive everything opened with it. */
SERAC_API serac_status serac_context_new(const serac_context_options *options, serac_context **context,
                                         serac_error *error);
SERAC_API void serac_context_free(serac_context *context);

/* Makes running and later operations return SERAC_CANCELLED, until serac_context_resume(). Safe in a signal handler. */
SERAC_API void serac_context_cancel(serac_context *context);
SERAC_API void serac_context_resume(serac_context *context);

#ifdef __cplusplus
}
#endif

#endif
