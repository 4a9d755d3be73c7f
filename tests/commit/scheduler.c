#include "support/unit.h"

#include <ucontext.h>

#include "base/random.h"
#include "commit/scheduler.h"

#define MOST_TASKS 8
#define STACK_BYTES (512 << 10)
#define START_MS INT64_C(1700000000000)

typedef struct task {
    void (*run)(void *argument); /* NULL once it has ended */
    void *argument;
    int64_t due_ms;
    ucontext_t context;
    char stack[STACK_BYTES];
} task;

static task tasks[MOST_TASKS];
static size_t task_count;
static _Thread_local task *running;
static ucontext_t between_tasks;
static int64_t now_ms;
static uint64_t random_state;

void scheduler_reset(uint64_t seed)
{
    task_count = 0;
    running = NULL;
    now_ms = START_MS;
    random_state = seed;
}

static void run_task(void)
{
    running->run(running->argument);
    running->run = NULL;
}

void scheduler_spawn(void (*run)(void *argument), void *argument)
{
    assert_true(task_count < MOST_TASKS);
    task *added = &tasks[task_count++];
    added->run = run;
    added->argument = argument;
    added->due_ms = now_ms;
    assert_int_equal(getcontext(&added->context), 0);
    added->context.uc_stack = (stack_t){.ss_sp = added->stack, .ss_size = STACK_BYTES};
    added->context.uc_link = &between_tasks;
    makecontext(&added->context, run_task, 0);
}

bool scheduler_step(void)
{
    for (task *next = tasks; next < tasks + task_count; next++) {
        if (next->run && (!running || next->due_ms < running->due_ms))
            running = next;
    }
    if (!running)
        return false;
    now_ms = running->due_ms;
    assert_int_equal(swapcontext(&between_tasks, &running->context), 0);
    running = NULL;
    return true;
}

void *scheduler_running(void)
{
    return running ? running->argument : NULL;
}

void scheduler_wait(int64_t milliseconds)
{
    if (!running)
        return;
    running->due_ms = now_ms + milliseconds;
    assert_int_equal(swapcontext(&running->context, &between_tasks), 0);
}

int64_t scheduler_now_ms(void)
{
    return now_ms;
}

size_t random_below(size_t limit)
{
    return (size_t)(random_next(&random_state) % limit);
}
