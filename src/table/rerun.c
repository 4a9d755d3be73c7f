/* Priority settles a race with the writers of this machine, and backoff one with any others. */
#include "table/rerun.h"

#include "base/calendar.h"
#include "base/text.h"
#include "metadata/table_properties.h"
#include "table/maintenance/cleanup/moving_table.h"

#define MOST_RERUNS 20
#define FIRST_WAIT_MS 20
#define LONGEST_WAIT_MS 2000

/* A conflict with a table that has not changed would only happen again. Work on a table that was dropped
 * must not go to another that has taken its name, unless it was to create the table. */
static bool has_changed(const serac_table *table)
{
    const loaded_table *current;
    if (!table->catalog || table_in_transaction(table) ||
        catalog_load_table(table->catalog, table->name, &current, NULL) != SERAC_OK)
        return false;
    const table_metadata *read = table->version->metadata;
    bool changed =
        !read->metadata_location || (text_equal(current->metadata->uuid, read->uuid) &&
                                     !text_equal(current->metadata->metadata_location, read->metadata_location));
    loaded_table_release(current);
    return changed;
}

static bool allows_another(rerun *state, const serac_table *table)
{
    int64_t retries = 0;
    int64_t timeout_ms = 0;
    (void)table_property_integer(&table->metadata->properties, PROPERTY_COMMIT_NUM_RETRIES, &retries, NULL);
    (void)table_property_integer(&table->metadata->properties, PROPERTY_COMMIT_TOTAL_TIMEOUT_MS, &timeout_ms, NULL);
    if (state->count == 0)
        state->first_conflict_ms = clock_steady_ms();
    return retries > 0 && state->count < MOST_RERUNS && clock_steady_ms() - state->first_conflict_ms < timeout_ms;
}

static serac_status wait_for_turn(rerun *state, const serac_table *table, serac_error *error)
{
    if (state->count++ > 0) {
        uint32_t jitter;
        TRY(random_bytes(&jitter, sizeof jitter, error));
        TRY(context_sleep(table->context, jitter % MIN(FIRST_WAIT_MS << state->count, LONGEST_WAIT_MS), error));
    }
    return catalog_take_priority(table->catalog, table->name, &state->priority, error);
}

bool rerun_is_due(rerun *state, serac_table *const *tables, size_t count, serac_status *status, serac_error *error)
{
    const serac_table *contended = NULL;
    for (size_t i = 0; i < count && *status == SERAC_CONFLICT && !contended; i++)
        contended = has_changed(tables[i]) ? tables[i] : NULL;
    catalog_release_priority(&state->priority);
    if (!contended)
        return false;
    if (!allows_another(state, contended)) {
        if (state->count > 0)
            (void)error_prefix(error, *status, "each of %d attempts met a conflict", state->count + 1);
        return false;
    }
    *status = wait_for_turn(state, contended, error);
    return *status == SERAC_OK;
}

serac_status table_rerun_on_conflict(serac_table *table, table_work *work, void *argument, serac_error *error)
{
    rerun again = {0};
    serac_status status;
    do {
        status = again.count > 0 ? table_refresh(table, error) : SERAC_OK;
        if (status == SERAC_OK)
            status = blame_expiry(table, work(argument, error), error);
    } while (rerun_is_due(&again, &table, 1, &status, error));
    return status;
}
