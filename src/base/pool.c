#include "base/pool.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

#include "base/cancel.h"
#include "base/memory.h"

/* Deep enough for recursion over LIMIT_NESTING levels, whatever the system's default. */
#define WORKER_STACK_BYTES ((size_t)8 << 20)
#define WAITING_THREADS 32

enum {
    TASK_IDLE,
    TASK_QUEUED,
    TASK_RUNNING
};

typedef struct pool_worker {
    struct thread_pool *pool;
    pthread_t thread;
    pthread_cond_t woken;
    bool is_idle;
} pool_worker;

typedef struct thread_pool {
    pthread_mutex_t lock; /* guards the queue, the workers and every task's state */
    pthread_cond_t finished;
    pool_task queue; /* the head of a circular list */
    bool stopping;
    size_t most_workers;
    size_t worker_count;
    pool_worker workers[];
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
    serac_cancel_token *own = cancel_token_attach(task->token);
    task->run(task->argument);
    cancel_token_free(cancel_token_attach(own));
    pthread_mutex_lock(&pool->lock);
    task->state = TASK_IDLE;
    pthread_cond_broadcast(&pool->finished);
}

static void *work(void *argument)
{
    pool_worker *worker = argument;
    thread_pool *pool = worker->pool;
    pthread_mutex_lock(&pool->lock);
    while (!pool->stopping) {
        worker->is_idle = pool->queue.next == &pool->queue;
        if (worker->is_idle)
            pthread_cond_wait(&worker->woken, &pool->lock);
        else
            run_queued(pool, pool->queue.next);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

/* A worker that cannot start only makes the pool smaller. Signals are left to the program's own threads. */
static void start_worker(thread_pool *pool)
{
    pool_worker *worker = &pool->workers[pool->worker_count];
    pthread_attr_t attributes;
    sigset_t all;
    sigset_t previous;
    *worker = (pool_worker){.pool = pool, .woken = PTHREAD_COND_INITIALIZER};
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, WORKER_STACK_BYTES);
    sigfillset(&all);
    sigdelset(&all, SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pool->worker_count += pthread_create(&worker->thread, &attributes, work, worker) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
}

/* Finds a thread for a new task, and gives it if it must be woken. The first idle one is chosen, so that work keeps to
 * few threads, whose memory is warm. Called with the lock held. */
static pool_worker *find_worker(thread_pool *pool)
{
    for (pool_worker *worker = pool->workers; worker < pool->workers + pool->worker_count; worker++) {
        if (worker->is_idle) {
            worker->is_idle = false;
            return worker;
        }
    }
    if (pool->worker_count < pool->most_workers)
        start_worker(pool);
    return NULL;
}

static serac_status new_pool(size_t most_workers, void **state, serac_error *error)
{
    thread_pool *pool = memory_zeroed(1, sizeof *pool + most_workers * sizeof(pool_worker));
    TRY_ALLOC(pool, error);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->finished, NULL);
    pool->queue.next = &pool->queue;
    pool->queue.previous = &pool->queue;
    pool->most_workers = most_workers;
    *state = pool;
    return SERAC_OK;
}

static void destroy_pool(void *state)
{
    thread_pool *pool = state;
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 0; i < pool->worker_count; i++)
        pthread_cond_signal(&pool->workers[i].woken);
    for (size_t i = 0; i < pool->worker_count; i++) {
        pthread_join(pool->workers[i].thread, NULL);
        pthread_cond_destroy(&pool->workers[i].woken);
    }
    pthread_cond_destroy(&pool->finished);
    pthread_mutex_destroy(&pool->lock);
    memory_free(pool);
}

static serac_status create_pool(serac_context *context, void **state, serac_error *error)
{
    return new_pool(context_threads(context) - 1, state, error);
}

static serac_status create_waiting_pool(serac_context *context, void **state, serac_error *error)
{
    return new_pool(pool_workers(context), state, error);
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
    task->token = cancel_token_retain_attached();
    pthread_mutex_lock(&pool->lock);
    task->next = &pool->queue;
    task->previous = pool->queue.previous;
    task->previous->next = task;
    pool->queue.previous = task;
    pool_worker *idle = find_worker(pool);
    pthread_mutex_unlock(&pool->lock);
    if (idle)
        pthread_cond_signal(&idle->woken);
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
        cancel_token_free(task->token);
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

static serac_status run_in_parallel(serac_context *context, const context_service *service, size_t threads,
                                    size_t count, pool_body *body, void *argument, serac_error *error)
{
    parallel_loop loop = {.context = context,
                          .body = body,
                          .argument = argument,
                          .count = count,
                          .failure_lock = PTHREAD_MUTEX_INITIALIZER,
                          .error = error};
    size_t task_count = count > 1 ? MIN(count, threads) - 1 : 0;
    pool_task *tasks = NULL;
    if (task_count > 0)
        TRY_ALLOC(tasks = memory_new(pool_task, task_count), error);
    for (size_t i = 0; i < task_count; i++) {
        tasks[i] = (pool_task){.run = run_loop, .argument = &loop};
        submit(context, service, &tasks[i]);
    }
    run_loop(&loop);
    for (size_t i = task_count; i > 0; i--)
        pool_withdraw(&tasks[i - 1]);
    memory_free(tasks);
    return loop.status;
}

serac_status pool_for(serac_context *context, size_t count, pool_body *body, void *argument, serac_error *error)
{
    return run_in_parallel(context, &pool_service, context_threads(context), count, body, argument, error);
}

size_t pool_workers(const serac_context *context)
{
    return MAX(context_threads(context), WAITING_THREADS);
}

serac_status pool_for_waiting(serac_context *context, size_t count, pool_body *body, void *argument, serac_error *error)
{
    return run_in_parallel(context, &waiting_pool_service, pool_workers(context), count, body, argument, error);
}
