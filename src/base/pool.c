#include "base/pool.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

#include "base/memory.h"

/* Deep enough for recursion over LIMIT_NESTING levels, whatever the system's default. */
#define WORKER_STACK_BYTES ((size_t)8 << 20)

enum {
    TASK_IDLE,
    TASK_QUEUED,
    TASK_RUNNING
};

typedef struct thread_pool {
    pthread_mutex_t lock; /* guards the queue and every task's state */
    pthread_cond_t queued;
    pthread_cond_t finished;
    pool_task queue; /* the head of a circular list */
    bool stopping;
    size_t worker_count;
    pthread_t workers[];
} thread_pool;

static void unlink_task(pool_task *task)
{
    task->previous->next = task->next;
    task->next->previous = task->previous;
}

/* Called and returns with the lock held. */
static void run_queued(thread_pool *pool, pool_task *task)
{
    unlink_task(task);
    task->state = TASK_RUNNING;
    pthread_mutex_unlock(&pool->lock);
    task->run(task->argument);
    pthread_mutex_lock(&pool->lock);
    task->state = TASK_IDLE;
    pthread_cond_broadcast(&pool->finished);
}

static void *work(void *argument)
{
    thread_pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    while (!pool->stopping) {
        if (pool->queue.next == &pool->queue)
            pthread_cond_wait(&pool->queued, &pool->lock);
        else
            run_queued(pool, pool->queue.next);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

/* A worker that cannot start only makes the pool smaller. Signals are left to the program's own threads. */
static void start_workers(thread_pool *pool, size_t wanted)
{
    pthread_attr_t attributes;
    sigset_t all;
    sigset_t previous;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, WORKER_STACK_BYTES);
    sigfillset(&all);
    sigdelset(&all, SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    while (pool->worker_count < wanted &&
           pthread_create(&pool->workers[pool->worker_count], &attributes, work, pool) == 0)
        pool->worker_count++;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
}

static serac_status new_pool(size_t wanted, void **state, serac_error *error)
{
    thread_pool *pool = memory_zeroed(1, sizeof *pool + wanted * sizeof(pthread_t));
    TRY_ALLOC(pool, error);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->queued, NULL);
    pthread_cond_init(&pool->finished, NULL);
    pool->queue.next = &pool->queue;
    pool->queue.previous = &pool->queue;
    start_workers(pool, wanted);
    *state = pool;
    return SERAC_OK;
}

static void destroy_pool(void *state)
{
    thread_pool *pool = state;
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->queued);
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 0; i < pool->worker_count; i++)
        pthread_join(pool->workers[i], NULL);
    pthread_cond_destroy(&pool->finished);
    pthread_cond_destroy(&pool->queued);
    pthread_mutex_destroy(&pool->lock);
    memory_free(pool);
}

static serac_status create_pool(serac_context *context, void **state, serac_error *error)
{
    return new_pool(context_threads(context) - 1, state, error);
}

static serac_status create_waiting_pool(serac_context *context, void **state, serac_error *error)
{
    (void)context;
    return new_pool(POOL_WAITING_THREADS, state, error);
}

static const context_service pool_service = {create_pool, destroy_pool};
static const context_service waiting_pool_service = {create_waiting_pool, destroy_pool};

static void submit(serac_context *context, const context_service *service, pool_task *task)
{
    void *state;
    task->state = TASK_QUEUED;
    /* Without a pool the task stays with its submitter, who runs it when waiting. */
    task->pool = context_get_service(context, service, &state, NULL) == SERAC_OK ? state : NULL;
    thread_pool *pool = task->pool;
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    task->next = &pool->queue;
    task->previous = pool->queue.previous;
    task->previous->next = task;
    pool->queue.previous = task;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_signal(&pool->queued);
}

void pool_submit(serac_context *context, pool_task *task)
{
    submit(context, &pool_service, task);
}

void pool_submit_waiting(serac_context *context, pool_task *task)
{
    submit(context, &waiting_pool_service, task);
}

bool pool_help(pool_task *task)
{
    thread_pool *pool = task->pool;
    if (!pool) {
        bool queued = task->state == TASK_QUEUED;
        task->state = TASK_IDLE;
        if (queued)
            task->run(task->argument);
        return queued;
    }
    pthread_mutex_lock(&pool->lock);
    bool queued = task->state == TASK_QUEUED;
    if (queued)
        run_queued(pool, task);
    pthread_mutex_unlock(&pool->lock);
    return queued;
}

void pool_withdraw(pool_task *task)
{
    thread_pool *pool = task->pool;
    if (!pool) {
        task->state = TASK_IDLE;
        return;
    }
    pthread_mutex_lock(&pool->lock);
    if (task->state == TASK_QUEUED) {
        unlink_task(task);
        task->state = TASK_IDLE;
    }
    while (task->state == TASK_RUNNING)
        pthread_cond_wait(&pool->finished, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

void pool_wait(pool_task *task)
{
    if (!pool_help(task))
        pool_withdraw(task);
}

bool pool_is_done(pool_task *task)
{
    if (!task->pool)
        return task->state == TASK_IDLE;
    pthread_mutex_lock(&task->pool->lock);
    bool done = task->state == TASK_IDLE;
    pthread_mutex_unlock(&task->pool->lock);
    return done;
}

typedef struct parallel_loop {
    serac_context *context;
    pool_body *body;
    void *argument;
    size_t count;
    atomic_size_t next_index;
    atomic_size_t next_worker;
    pthread_mutex_t failure_lock;
    size_t failed_index;
    serac_status status;
    serac_error *error;
} parallel_loop;

static void run_loop(void *argument)
{
    parallel_loop *loop = argument;
    size_t worker = atomic_fetch_add(&loop->next_worker, 1);
    serac_error error;
    error.message[0] = '\0';
    for (size_t index; (index = atomic_fetch_add(&loop->next_index, 1)) < loop->count;) {
        serac_status status = context_check(loop->context, &error);
        if (status == SERAC_OK)
            status = loop->body(loop->argument, index, worker, &error);
        if (status == SERAC_OK)
            continue;
        atomic_store(&loop->next_index, loop->count);
        pthread_mutex_lock(&loop->failure_lock);
        if (loop->status == SERAC_OK || index < loop->failed_index) {
            loop->failed_index = index;
            loop->status = fail(loop->error, status, "%s", error.message);
        }
        pthread_mutex_unlock(&loop->failure_lock);
    }
}

serac_status pool_for(serac_context *context, size_t count, pool_body *body, void *argument, serac_error *error)
{
    parallel_loop loop = {.context = context,
                          .body = body,
                          .argument = argument,
                          .count = count,
                          .failure_lock = PTHREAD_MUTEX_INITIALIZER,
                          .error = error};
    size_t task_count = count > 1 ? MIN(count, context_threads(context)) - 1 : 0;
    pool_task *tasks = NULL;
    if (task_count > 0)
        TRY_ALLOC(tasks = memory_new(pool_task, task_count), error);
    for (size_t i = 0; i < task_count; i++) {
        tasks[i] = (pool_task){.run = run_loop, .argument = &loop};
        pool_submit(context, &tasks[i]);
    }
    run_loop(&loop);
    for (size_t i = task_count; i > 0; i--)
        pool_withdraw(&tasks[i - 1]);
    memory_free(tasks);
    return loop.status;
}
