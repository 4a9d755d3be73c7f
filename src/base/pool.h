/* The context's thread pool. A thread that waits for tasks runs them itself, so the pool has one worker fewer than the
 * context has threads. A wait blocks only on tasks that are already running, so calls may nest without deadlock.
 *
 * Work that mostly waits on a disk or the network runs on extra threads (the waiting threads), however few processors
 * there are. Every thread starts when it is first needed. */
#ifndef SERAC_BASE_POOL_H
#define SERAC_BASE_POOL_H

#include "base/context.h"

/* `worker` is less than context_threads(). Calls of one loop that run at the same time get different values, so it can
 * index scratch memory. */
typedef serac_status pool_body(void *argument, size_t index, size_t worker, serac_error *error);

/* Calls `body` for each index below `count`, starting them in order. After a failure or a cancellation no more are
 * started, and the failure of the lowest index is returned. Nothing is running when it returns. */
serac_status pool_for(serac_context *context, size_t count, pool_body *body, void *argument, serac_error *error);

/* The same for work that mostly waits for I/O. Here `worker` is less than pool_workers(), which is at least
 * context_threads(). */
serac_status pool_for_waiting(serac_context *context, size_t count, pool_body *body, void *argument,
                              serac_error *error);
size_t pool_workers(const serac_context *context);

/* One piece of background work. Zero it, set `run` and `argument`, submit it, and then call pool_wait() or
 * pool_withdraw() before freeing it or submitting it again. */
typedef struct pool_task {
    void (*run)(void *argument);
    void *argument;
    /* Private to the pool. */
    struct thread_pool *pool;
    struct serac_cancel_token *token; /* of the call that submitted it */
    struct pool_task *previous;
    struct pool_task *next;
    int state;
} pool_task;

/* Tasks start in order of submission. Without workers a task runs in pool_wait(). */
void pool_submit(serac_context *context, pool_task *task);
void pool_submit_waiting(serac_context *context, pool_task *task);
/* Returns when the task has run, running it here if no worker has started it. */
void pool_wait(pool_task *task);
/* Runs the task on this thread if no worker has started it, and returns whether it did. It never blocks. A consumer
 * whose next task is running elsewhere calls this on a later task instead of idling. */
bool pool_help(pool_task *task);
/* Whether pool_wait() would return at once. */
bool pool_is_done(pool_task *task);
/* Cancels the task if it has not started, and otherwise waits for it to finish. */
void pool_withdraw(pool_task *task);

#endif
