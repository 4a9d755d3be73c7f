#include "io/disk_pool.h"

/* A small commit's syncs need the few, and so never pay for starting the many. */
#define FEW_THREADS 6
#define MANY_THREADS 32

/* The threads are those of a context of their own. */
static serac_status create_threads(size_t count, void **state, serac_error *error)
{
    serac_context *threads;
    TRY(serac_context_new(&(serac_context_options){sizeof(serac_context_options), count}, &threads, error));
    *state = threads;
    return SERAC_OK;
}

static serac_status create_few(serac_context *context, void **state, serac_error *error)
{
    (void)context;
    return create_threads(FEW_THREADS, state, error);
}

static serac_status create_many(serac_context *context, void **state, serac_error *error)
{
    (void)context;
    return create_threads(MANY_THREADS, state, error);
}

static void destroy_threads(void *state)
{
    serac_context_free(state);
}

serac_status disk_pool_for(serac_context *context, size_t count, pool_body *body, void *argument, serac_error *error)
{
    static const context_service few = {create_few, destroy_threads};
    static const context_service many = {create_many, destroy_threads};
    void *threads;
    TRY(context_get_service(context, count > MANY_THREADS ? &many : &few, &threads, error));
    return pool_for(threads, count, body, argument, error);
}
