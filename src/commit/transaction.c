#include "base/calendar.h"
#include "base/memory.h"
#include "commit/steps.h"
#include "metadata/apply.h"

serac_status transaction_new(serac_catalog *catalog, table_name name, const loaded_table *base, file_io *io,
                             transaction **result, serac_error *error)
{
    transaction *work;
    TRY_ALLOC(work = memory_new(transaction, 1), error);
    *work = (transaction){.catalog = catalog, .io = io_retain(io), .base = loaded_table_retain(base)};
    if (!table_name_copy(&work->arena, name, &work->name)) {
        transaction_free(work);
        return fail_no_memory(error);
    }
    *result = work;
    return SERAC_OK;
}

static void unapply_steps(transaction *work, size_t kept)
{
    for (; work->applied > kept; work->applied--) {
        const transaction_step *step = &work->steps.items[work->applied - 1];
        table_metadata_release(step->result);
        work->changes.updates.count = step->first_update;
    }
    if (work->applied == 0) {
        work->changes = (metadata_changes){0};
        arena_reset(&work->attempt_arena);
    }
}

void transaction_rebase(transaction *work, const loaded_table *base)
{
    unapply_steps(work, 0);
    loaded_table_release(work->base);
    work->base = base;
}

static void drop_waiting_steps(transaction *work)
{
    for (; work->steps.count > work->applied; work->steps.count--) {
        snapshot_producer *producer = work->steps.items[work->steps.count - 1].producer;
        if (producer)
            producer_free(producer, work->outcome);
    }
}

size_t transaction_step_count(const transaction *work)
{
    return work->steps.count;
}

void transaction_rewind(transaction *work, size_t step_count)
{
    unapply_steps(work, step_count);
    drop_waiting_steps(work);
}

void transaction_free(transaction *work)
{
    if (!work)
        return;
    transaction_rebase(work, NULL);
    drop_waiting_steps(work);
    io_release(work->io);
    arena_free(&work->attempt_arena);
    arena_free(&work->arena);
    memory_free(work);
}

const loaded_table *transaction_base(const transaction *work)
{
    return work->base;
}

const table_metadata *transaction_metadata(const transaction *work)
{
    return work->applied ? work->steps.items[work->applied - 1].result : work->base->metadata;
}

serac_status transaction_add_snapshot(transaction *work, const snapshot_change *change, int64_t *snapshot_id,
                                      serac_error *error)
{
    snapshot_producer *producer;
    TRY(producer_new(work->io, work->base->metadata, transaction_metadata(work), change, &producer, error));
    if (!list_push(&work->arena, &work->steps, (transaction_step){producer_attempt, producer, producer})) {
        producer_free(producer, OUTCOME_NOT_COMMITTED);
        return fail_no_memory(error);
    }
    *snapshot_id = producer_snapshot_id(producer);
    return SERAC_OK;
}

serac_status transaction_add_action(transaction *work, metadata_action *action, void *argument, serac_error *error)
{
    TRY_ALLOC(list_push(&work->arena, &work->steps, (transaction_step){action, argument}), error);
    return SERAC_OK;
}

static serac_status repeat_changes(void *recorded, arena *arena, const table_metadata *base, metadata_changes *changes,
                                   serac_error *error)
{
    (void)arena;
    (void)base;
    (void)error;
    *changes = *(const metadata_changes *)recorded;
    return SERAC_OK;
}

/* The copy goes through JSON, which every update has. */
static serac_status record_changes(transaction *work, metadata_action *action, void *argument, arena *scratch,
                                   metadata_changes *recorded, serac_error *error)
{
    const table_metadata *base = transaction_metadata(work);
    metadata_changes changes = {0};
    TRY(action(argument, scratch, base, &changes, error));
    TRY(changes_derive_requirements(scratch, base, &changes, error));
    json_t *json;
    TRY_ALLOC(json = changes_to_json(&changes), error);
    serac_status status = changes_from_json(&work->arena, json, recorded, error);
    json_decref(json);
    return status;
}

serac_status transaction_add_updates(transaction *work, metadata_action *action, void *argument, serac_error *error)
{
    TRY(transaction_apply(work, error));
    metadata_changes *recorded;
    TRY_ALLOC(recorded = arena_new(&work->arena, metadata_changes, 1), error);
    arena scratch = {0};
    serac_status status = record_changes(work, action, argument, &scratch, recorded, error);
    arena_free(&scratch);
    TRY(status);
    return transaction_add_action(work, repeat_changes, recorded, error);
}

static serac_status apply_step(transaction *work, transaction_step *step, serac_error *error)
{
    arena *arena = &work->attempt_arena;
    const table_metadata *base = transaction_metadata(work);
    metadata_changes own = {0};
    TRY(step->action(step->argument, arena, base, &own, error));
    TRY_ALLOC(list_reserve(arena, &work->changes.updates, own.updates.count), error);
    TRY_ALLOC(list_reserve(arena, &work->changes.requirements, own.requirements.count), error);
    TRY(table_metadata_apply(base, &own, clock_now_ms(), &step->result, error));
    step->first_update = work->changes.updates.count;
    for (size_t i = 0; i < own.updates.count; i++)
        work->changes.updates.items[work->changes.updates.count++] = own.updates.items[i];
    /* The requirements of later steps are about versions that the catalog never sees. */
    for (size_t i = 0; work->applied == 0 && base->metadata_location && i < own.requirements.count; i++)
        work->changes.requirements.items[work->changes.requirements.count++] = own.requirements.items[i];
    work->applied++;
    return SERAC_OK;
}

serac_status transaction_apply(transaction *work, serac_error *error)
{
    serac_status status = SERAC_OK;
    while (status == SERAC_OK && work->applied < work->steps.count)
        status = apply_step(work, &work->steps.items[work->applied], error);
    drop_waiting_steps(work);
    return status;
}
