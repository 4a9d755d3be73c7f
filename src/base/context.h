/* The internal interface of the context: cancellation, the memory budget, progress and shared state. */
#ifndef SERAC_BASE_CONTEXT_H
#define SERAC_BASE_CONTEXT_H

#include "base/error.h"
#include "serac/context.h"

/* As in serac/context.h. */
serac_status context_new(const serac_context_options *options, serac_context **context, serac_error *error);
void context_free(serac_context *context);
void context_cancel(serac_context *context);
void context_resume(serac_context *context);

/* SERAC_CANCELLED once the user has asked to stop. Long loops call it. */
serac_status context_check(serac_context *context, serac_error *error);
/* Sleeps, but wakes early with SERAC_CANCELLED. */
serac_status context_sleep(serac_context *context, int64_t milliseconds, serac_error *error);

size_t context_threads(const serac_context *context);
const char *context_temp_directory(const serac_context *context);

/* The memory budget, in bytes. Code that buffers rows in proportion to its input must reserve their memory, and flush
 * or spill when a reservation is refused. Reservations are limited to half of the budget. The rest is for working
 * buffers, metadata and DuckDB. */
uint64_t context_memory(const serac_context *context);
bool context_reserve(serac_context *context, uint64_t bytes);
void context_unreserve(serac_context *context, uint64_t bytes);

/* Long operations report how far they are, from any thread. `total` is 0 when unknown. */
typedef void progress_function(void *argument, const char *activity, uint64_t done, uint64_t total);
void context_on_progress(serac_context *context, progress_function *report, void *argument);
void context_progress(serac_context *context, const char *activity, uint64_t done, uint64_t total);

/* State that a layer keeps for the life of the context, such as a cache or a pool of connections. It is made on first
 * use, and made again in the child of a fork, where the parent's is abandoned. It does its own locking. */
typedef struct context_service {
    serac_status (*create)(serac_context *context, void **state, serac_error *error);
    void (*destroy)(void *state);
} context_service;

serac_status context_get_service(serac_context *context, const context_service *service, void **state,
                                 serac_error *error);

/* Copies a public option struct, whose first member is its size, into `options`. If the caller was compiled against an
 * earlier release, the members that it lacks become zero. If `given` is NULL, all of them do. */
serac_status options_read(void *options, size_t size, const void *given, serac_error *error);

#endif
