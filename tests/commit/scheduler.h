/* Runs tasks as coroutines on one thread, under a clock of its own. A task runs until it waits, so a seed decides the
 * whole order of events. */
#ifndef SERAC_TESTS_COMMIT_SCHEDULER_H
#define SERAC_TESTS_COMMIT_SCHEDULER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Forgets all tasks, and starts the clock and the random numbers again. */
void scheduler_reset(uint64_t seed);
void scheduler_spawn(void (*run)(void *argument), void *argument);
/* Runs the task that is due first until it waits or ends. Gives false when none is left. */
bool scheduler_step(void);

/* The argument of the running task, or NULL outside any. */
void *scheduler_running(void);
/* Lets the other tasks run meanwhile. Outside a task it does nothing. */
void scheduler_wait(int64_t milliseconds);
int64_t scheduler_now_ms(void);

size_t random_below(size_t limit);
static inline bool one_in(size_t count)
{
    return random_below(count) == 0;
}

#endif
