/* Maintenance copies rows and deletes files as the table's metadata tells it, and clients write that metadata. So it
 * acts as a caller with a write grant on the table's namespace, and no more. */
#include "server/maintainer.h"

#include "base/context.h"
#include "catalog/walk.h"
#include "server/access/location_policy.h"
#include "server/monitoring.h"
#include "table/maintenance/maintain.h"

#define LOG_NAME "maintenance"
/* Finding orphans lists every file of the table, so most rounds leave it out. */
#define ROUNDS_PER_ORPHAN_SEARCH 24

typedef struct maintainer {
    server *server;
    pthread_t thread;
    int64_t round;
    catalog_census census; /* of this round */
} maintainer;

static serac_status maintain_table(void *argument, table_name name, serac_error *error)
{
    maintainer *worker = argument;
    grant own = {LOG_NAME, name.space, ACCESS_WRITE};
    exchange call = {worker->server, worker->server->catalog, .name = name, .caller = {LOG_NAME, {&own, 1}}};
    maintain_options options = {
        .skip_orphans = worker->round % ROUNDS_PER_ORPHAN_SEARCH != 0, .back_off = true, .census = &worker->census};
    maintain_steps steps = {0};
    confined_table confined;
    serac_status status = confined_table_open(&call, ACCESS_WRITE, &confined, error);
    if (status == SERAC_OK)
        status = table_maintain(&call.arena, confined.table, &options, &steps, error);
    confined_table_close(&confined);
    for (size_t i = 0; i < steps.count; i++)
        monitor_event(worker->server, LOG_NAME, name,
                      arena_printf(&call.arena, "%s%s: %s", steps.items[i].procedure,
                                   steps.items[i].conflicted ? " gave way to a writer" : "", steps.items[i].reason));
    if (status != SERAC_OK && status != SERAC_CANCELLED)
        monitor_event(worker->server, LOG_NAME, name, error->message);
    arena_free(&call.arena);
    return status == SERAC_CANCELLED ? status : SERAC_OK;
}

static void *run_rounds(void *argument)
{
    maintainer *worker = argument;
    server *owner = worker->server;
    do {
        serac_error error;
        serac_status status = catalog_visit_tables(owner->catalog, maintain_table, worker, &error);
        if (status != SERAC_OK && status != SERAC_CANCELLED)
            monitor_event(owner, LOG_NAME, (table_name){0}, error.message);
        census_free(&worker->census);
        worker->round++;
    } while (context_sleep(catalog_context(owner->catalog), owner->options.maintain_interval_ms, NULL) == SERAC_OK);
    return NULL;
}

serac_status maintainer_start(server *owner, serac_error *error)
{
    maintainer *worker = arena_new(&owner->arena, maintainer, 1);
    TRY_ALLOC(worker, error);
    worker->server = owner;
    int problem = pthread_create(&worker->thread, NULL, run_rounds, worker);
    if (problem)
        return fail_errno(error, problem, "cannot start maintenance");
    owner->maintainer = worker;
    return SERAC_OK;
}

void maintainer_join(server *owner)
{
    if (owner->maintainer)
        pthread_join(owner->maintainer->thread, NULL);
}
