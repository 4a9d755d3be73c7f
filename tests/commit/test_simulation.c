/* Writers whose transactions overlap in a seeded order, against a model that makes each one at the moment of its
 * commit. They agree exactly when the commits are serializable. The catalog lets rivals in just before a swap and loses
 * replies, and snapshots expire meanwhile. SERAC_SOAK multiplies the seeds; a failure names its own. */
#include "support/unit.h"

#include <stdio.h>
#include <stdlib.h>

#include "commit/ledger.h"
#include "scan/plan.h"
#include "table/maintenance/check.h"
#include "table/maintenance/expire.h"

static const char *validation_off = "";
#define VALIDATION_IS_ON(name) (strcmp(name, validation_off) != 0)
#include "commit/validation.c" /* NOLINT(bugprone-suspicious-include) */

/* The commit loop, with writers that neither queue nor sleep, as if each were on a machine of its own. */
static serac_status unreliable_commit(serac_catalog *catalog, table_commit *commits, size_t count, serac_error *error);
#define catalog_commit unreliable_commit
#define catalog_lock(catalog, name, lock, error) ((void)(lock), SERAC_OK)
#define catalog_unlock(lock) (void)(lock)
#define context_sleep(...) SERAC_OK
#include "commit/retry.c" /* NOLINT(bugprone-suspicious-include) */
#undef catalog_commit

#define WRITERS 3
#define TURNS 50
#define MOST_OPERATIONS 2
#define PARTITION_WIDTH 4

typedef enum operation_kind {
    APPEND,
    INCREMENT,
    DELETE_ONE,
    DELETE_PARTITION,
    DELETE_BY_EQUALITY,
    REPLACE_PARTITION,
    COMPACT,
} operation_kind;

static const operation_kind choices[] = {APPEND,     APPEND,          APPEND,  INCREMENT,          INCREMENT,
                                         INCREMENT,  DELETE_ONE,      COMPACT, DELETE_BY_EQUALITY, REPLACE_PARTITION,
                                         DELETE_ONE, DELETE_PARTITION};

typedef struct operation {
    operation_kind kind;
    int id;
} operation;

typedef struct writer {
    serac_table *table;
    operation pending[MOST_OPERATIONS];
    size_t pending_count;
    bool is_committing;
    bool has_landed;
} writer;

typedef struct simulation {
    uint64_t random;
    writer writers[WRITERS];
    balances model;
    int commits;
    int conflicts;
    int lost_replies;
    bool departed;      /* from the model */
    writer *committing; /* or NULL */
} simulation;

static simulation *running;

static size_t below(simulation *run, size_t limit)
{
    return (size_t)(random_next(&run->random) % limit);
}

static serac_status perform(serac_table *table, operation chosen, serac_error *error)
{
    char text[96];
    int id = chosen.id;
    int first = id - id % PARTITION_WIDTH;
    switch (chosen.kind) {
    case APPEND:
        snprintf(text, sizeof text, "%d=100 %d=100", id, id ^ 1);
        return ledger_append(table, text, error);
    case INCREMENT:
        snprintf(text, sizeof text, "%d=%" PRId64, id, ledger_read(table).amounts[id] + 1);
        return ledger_upsert(table, text, error);
    case DELETE_ONE:
        snprintf(text, sizeof text, "id = %d", id);
        return ledger_delete(table, text, error);
    case DELETE_PARTITION:
        snprintf(text, sizeof text, "id >= %d AND id < %d", first, first + PARTITION_WIDTH);
        return ledger_delete(table, text, error);
    case DELETE_BY_EQUALITY:
        return ledger_delete_by_equality(table, id, error);
    case REPLACE_PARTITION:
        snprintf(text, sizeof text, "%d=%" PRId64, id, ledger_read(table).amounts[id] + 1);
        return ledger_replace_partitions(table, text, ISOLATION_SERIALIZABLE, error);
    default:
        return ledger_compact(table, error);
    }
}

static void apply_to_model(balances *model, operation chosen)
{
    bool whole_partition = chosen.kind == DELETE_PARTITION || chosen.kind == REPLACE_PARTITION;
    for (int id = 0; id < LEDGER_IDS && chosen.kind != COMPACT; id++) {
        if (chosen.kind == APPEND) {
            model->rows[id] += id / 2 == chosen.id / 2;
            model->amounts[id] += id / 2 == chosen.id / 2 ? 100 : 0;
        } else if (id == chosen.id && (chosen.kind == INCREMENT || chosen.kind == REPLACE_PARTITION)) {
            model->rows[id] = 1;
            model->amounts[id]++;
        } else if (id == chosen.id || (whole_partition && id / PARTITION_WIDTH == chosen.id / PARTITION_WIDTH)) {
            model->rows[id] = 0;
            model->amounts[id] = 0;
        }
    }
}

/* An operation that finds nothing to do makes no snapshot, and takes its place in the order when it reads. */
static void start_transaction(simulation *run, writer *next)
{
    assert_ok(table_refresh(next->table, error));
    assert_ok(table_begin(next->table, error));
    next->pending_count = 0;
    for (size_t left = 1 + (below(run, 4) == 0); left > 0; left--) {
        operation chosen = {choices[below(run, COUNT_OF(choices))], (int)below(run, below(run, 3) ? 4 : LEDGER_IDS)};
        int64_t head = serac_table_snapshot_id(next->table, NULL);
        assert_ok(perform(next->table, chosen, error));
        if (head != serac_table_snapshot_id(next->table, NULL))
            next->pending[next->pending_count++] = chosen;
    }
}

static bool agrees_with_model(const simulation *run, serac_table *table)
{
    assert_ok(table_refresh(table, error));
    scan_plan plan;
    plan_options everything = {.snapshot = table->metadata->current_snapshot};
    if (scan_plan_build(table->io, table->metadata, &everything, &plan, NULL) != SERAC_OK)
        return false;
    scan_plan_free(&plan);
    balances found = ledger_read(table);
    return memcmp(&found, &run->model, sizeof found) == 0 &&
           (table->metadata->format_version < 3 || ledger_row_ids_differ(table));
}

static void commit_transaction(simulation *run, writer *next)
{
    writer *interrupted = run->committing;
    run->committing = next;
    next->is_committing = true;
    next->has_landed = false;
    serac_error error = {0};
    serac_status status = serac_table_commit(next->table, &error);
    next->is_committing = false;
    run->committing = interrupted;

    if (status != SERAC_OK && status != SERAC_CONFLICT && status != SERAC_COMMIT_UNKNOWN)
        fail_msg("%s", error.message);
    if (status != SERAC_COMMIT_UNKNOWN && next->pending_count)
        assert_int_equal(status == SERAC_OK, next->has_landed);
    run->conflicts += status == SERAC_CONFLICT;
    run->departed |= !agrees_with_model(run, next->table);
}

static serac_status unreliable_commit(serac_catalog *catalog, table_commit *commits, size_t count, serac_error *error)
{
    simulation *run = running;
    writer *next = run->committing;
    if (!next)
        return catalog_commit(catalog, commits, count, error);
    writer *rival = &run->writers[below(run, WRITERS)];
    if (table_in_transaction(rival->table) && !rival->is_committing)
        commit_transaction(run, rival);
    if (below(run, 20) == 0)
        return fail(error, SERAC_COMMIT_UNKNOWN, "the request was lost");

    TRY(catalog_commit(catalog, commits, count, error));
    assert_false(next->has_landed);
    next->has_landed = true;
    run->commits++;
    for (size_t i = 0; i < next->pending_count; i++)
        apply_to_model(&run->model, next->pending[i]);
    if (below(run, 5) != 0)
        return SERAC_OK;
    run->lost_replies++;
    loaded_table_release(commits->result);
    commits->result = NULL;
    if (below(run, 2) == 0)
        return fail(error, SERAC_COMMIT_UNKNOWN, "the reply was lost");
    return fail(error, SERAC_CONFLICT, "the request was sent again, and met itself");
}

static void expire_snapshots(serac_table *table)
{
    assert_ok(table_refresh(table, error));
    expire_options options = {{.has_older_than = true, .older_than_ms = INT64_MAX, .retain_last = 2}};
    assert_ok(table_expire_snapshots(table, &options, &(expire_result){0}, error));
}

static bool is_whole(serac_table *table)
{
    arena memory = {0};
    check_report report = {0};
    table_rollback(table);
    assert_ok(table_refresh(table, error));
    assert_ok(table_check(&memory, table, false, &report, error));
    arena_free(&memory);
    return report.problems.count == 0;
}

static bool simulate(ledger *books, uint64_t seed, simulation *run)
{
    *run = (simulation){seed};
    running = run;
    char name[96];
    snprintf(name, sizeof name, "t%" PRIu64 "%s", seed, validation_off);
    ledger_create(books, name, 2 + (int)(seed % 2), "truncate(4, id)", seed % 3 ? "merge-on-read" : "copy-on-write",
                  "serializable");
    char quoted[100];
    snprintf(quoted, sizeof quoted, "`%s`", name);
    for (size_t i = 0; i < WRITERS; i++)
        run->writers[i].table = ledger_open(books, quoted);
    for (int turn = 0; !run->departed && turn < TURNS; turn++) {
        writer *next = &run->writers[below(run, WRITERS)];
        if (table_in_transaction(next->table))
            commit_transaction(run, next);
        else if (below(run, 15) == 0)
            expire_snapshots(next->table);
        else
            start_transaction(run, next);
    }
    bool agrees = !run->departed && is_whole(run->writers[0].table);
    for (size_t i = 0; i < WRITERS; i++)
        serac_table_close(run->writers[i].table);
    return agrees;
}

static void overlapping_transactions_are_serializable(void **state)
{
    uint64_t seeds = 24 * strtoull(getenv("SERAC_SOAK") ? getenv("SERAC_SOAK") : "1", NULL, 10);
    ledger books = ledger_new();
    int commits = 0;
    int conflicts = 0;
    int lost_replies = 0;
    for (uint64_t seed = 0; seed < seeds; seed++) {
        simulation run;
        if (!simulate(&books, seed, &run))
            fail_msg("seed %" PRIu64 " departs from the model after %d commits", seed, run.commits);
        commits += run.commits;
        conflicts += run.conflicts;
        lost_replies += run.lost_replies;
    }
    assert_true(conflicts > 0 && lost_replies > 0 && commits > 2 * conflicts);
    ledger_free(&books);
}

/* "removed-files-exist" only names the rival sooner: removing a file that is not there fails in any case. The search
 * for each of the others starts at a seed that is known to need it. */
static void the_simulation_notices_each_missing_validation(void **state)
{
    static const uint64_t first_seeds[] = {0, 1, 11, 6, 43, 0, 76, 7};
    assert_int_equal(COUNT_OF(first_seeds), COUNT_OF(validations));
    ledger books = ledger_new();
    for (size_t i = 0; i < COUNT_OF(validations); i++) {
        validation_off = validations[i].name;
        if (strcmp(validation_off, "removed-files-exist") == 0)
            continue;
        simulation run;
        for (uint64_t seed = first_seeds[i]; simulate(&books, seed, &run); seed++) {
            if (seed == 300)
                fail_msg("no seed needs %s", validation_off);
        }
    }
    validation_off = "";
    ledger_free(&books);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(overlapping_transactions_are_serializable),
        cmocka_unit_test(the_simulation_notices_each_missing_validation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
